#!/usr/bin/env bats
# The agent under musl, and scripts/check-agent on libraries that would not load everywhere.
# bats file_tags=long
load ../helpers

ENTRY_POINTS='void Agent_OnLoad(void) {} void Agent_OnAttach(void) {} void Agent_OnUnload(void) {}'

# Of a library with the entry points and this source, for each processor.
check_says() { # STATUS:OUTPUT SOURCE [FLAG...]
    local processor
    for processor in x86_64 aarch64; do
        "$processor-linux-gnu-gcc" -w -D_GNU_SOURCE -shared -fPIC -x c - -o made.so "${@:3}" <<<"$ENTRY_POINTS $2"
        run "$ROOT/scripts/check-agent" made.so
        equal "$status:${output%%;*}" "$1"
    done
}

@test "a musl program resolves every symbol of the agent, and a second copy hands over to the first" {
    musl-gcc -D_GNU_SOURCE -I"$JDK/include" -I"$JDK/include/linux" "$ROOT/tests/fixtures/agent_host.c" -o host
    contains "$(readelf -l host)" /ld-musl-
    cp "$AGENT" first.so
    cp "$AGENT" second.so
    run ./host ./first.so ./second.so
    equal "$status:$output" "0:./first.so asks for the JVM
./first.so returns 3
./first.so asks for the JVM
./second.so returns 3"
}

@test "the check passes the agent, and a library that needs only what is old" {
    "$ROOT/scripts/check-agent" "$AGENT"
    check_says 0: 'int getpid(); __attribute__((used)) static void f(void) { getpid(); }'
}

@test "the check names a symbol that glibc 2.17 or musl lacks, another library, and an export" {
    check_says '1:made.so: needs GLIBC_2.25, for getrandom' \
        'long getrandom(); __attribute__((used)) static void f(void) { getrandom(0, 0, 0); }'
    check_says '1:made.so: needs backtrace, which musl lacks' \
        'int backtrace(); __attribute__((used)) static void f(void) { backtrace(0, 0); }'
    check_says "1:made.so: needs libm.so.6, which a JVM's system may not have" '' -Wl,--no-as-needed -lm
    check_says '1:made.so: exports "Agent_OnAttach Agent_OnLoad Agent_OnUnload f", not "Agent_OnAttach Agent_OnLoad Agent_OnUnload"' \
        'void f(void) {}'
}
