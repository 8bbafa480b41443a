#!/bin/bash
# For the tests that export OpenTelemetry profiles. Load it after helpers.

# The tests choose the receiver, and reach it directly.
unset "${!OTEL_@}" http_proxy https_proxy HTTPS_PROXY all_proxy ALL_PROXY

exported() { # VIEW FILE [EVENT]: see otlp-read.js
    node "$ROOT/tests/e2e/once/otlp-read.js" "$@"
}

# The stacks of one event in the file, of which there must be some, are those that fold gives with the flags.
exported_as_folded() { # FILE EVENT FLAG...
    fold --event "$2" --by-thread "${@:3}"
    holds "$(samples <folded) > 0" || return
    exported stacks "$1" "$2" >exported.folded || return
    diff <(LC_ALL=C sort folded) <(LC_ALL=C sort exported.folded) >exported.diff || fail "$(head -c 3000 exported.diff)"
}

# A port of 127.0.0.1 on which nothing listens. It is below those that the kernel hands out, so it stays free.
free_port() {
    node -e '(function attempt() {
        const port = 20000 + crypto.randomInt(12000), server = net.createServer();
        server.on("error", attempt).listen(port, "127.0.0.1", () => server.close(() => console.log(String(port))));
    })()'
}
