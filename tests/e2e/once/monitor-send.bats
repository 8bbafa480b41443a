#!/usr/bin/env bats
# "monitor --endpoint", against a receiver that answers as each test tells it to.
# bats file_tags=long
load ../helpers
load ../otlp
load ../monitoring

setup_file() {
    enter "$BATS_FILE_TMPDIR"
    needs_isolation
    # With "-e wall", each pack of an idle JVM has samples.
    start_service "${JAVA[@]}" Service
}

teardown_file() {
    stop_children
}

setup() {
    enter "$BATS_TEST_TMPDIR"
    unset SERVICE_PID # or the test's end would be the JVM's
    export OTEL_EXPORTER_OTLP_TIMEOUT=170000
}

# The last answer is also that for the next 500 requests.
start_receiver() { # ANSWER...: see otlp-receiver.js
    local answers=("$@")
    while [ ${#answers[@]} -lt $(($# + 500)) ]; do answers+=("${answers[-1]}"); done
    node "$ROOT/tests/e2e/once/otlp-receiver.js" "${answers[@]}" 3>&- &
    CHILDREN="${CHILDREN:-} $!"
    eventually test -e url
    URL=$(cat url)
}

time_of() { # REQUEST: in milliseconds
    sed -n 's/^at //p' "request-$1"
}

requests_from() { # REQUEST: a checksum for it and each later one
    local number
    for ((number = $1; ; number++)); do
        [ -e "request-$number" ] || break
        cksum <"request-$number.pb"
    done
}

# The same for what "otlp" makes of each pack that has samples, oldest first.
packs_as_requests() {
    local pack
    for pack in packs/*.jvmprof; do
        perf-jvm otlp -i "$pack" -o expected.pb 2>otlp.log
        if grep -qF perf_jvm.event expected.pb; then cksum <expected.pb; fi
    done
}

has_nothing_unsent() {
    [ -z "$(ls packs/.monitor/unsent)" ]
}

has_no_process() { # NAMES
    ! pgrep -x "$1" >/dev/null
}

# SIGTERM leaves only a few seconds for sending, so on a slow machine the next monitor has to do the rest.
send_the_rest() {
    start_monitor --match nobody --endpoint "$URL"
    eventually has_nothing_unsent
    stop_monitor
}

@test "Retry-After is waited for, only a pack that is refused for its content is not sent again, and secrets stay out of messages" {
    start_receiver '{"status": 429, "headers": {"Retry-After": "2"}, "message": "{request}"}' \
        '{"status": 400, "message": "too old"}'{,} '{"status": 401, "text": "{request}"}' {}
    OTEL_EXPORTER_OTLP_HEADERS='X-Key=Token hunter1' start_monitor -e wall --endpoint "${URL/\/\////me:hunter2@}?key=hunter3"
    eventually has_said "answered 401"
    eventually test -e request-5
    stop_monitor
    holds "$(time_of 2) - $(time_of 1) >= 2000"
    cmp request-1.pb request-2.pb
    equal "$(times_said "answered 429")" 1
    equal "$(times_said "answered 400: too old")" 1
    contains "$(cat request-5)" "x-key: Token hunter1"
    contains "$(cat monitor.log)" "X-Key ***"
    lacks "$(cat monitor.log)" hunter
    lacks "$(cat monitor.log)" "$(printf me:hunter2 | base64)"

    send_the_rest
    # A request that SIGTERM broke off is sent again.
    expected=$(packs_as_requests)
    equal "$(requests_from 2 | uniq)" "$expected"
    equal "$(requests_from 2 | head -3)" "$(head -3 <<<"$expected")"
    cmp request-4.pb request-5.pb
}

@test "packs wait out a receiver that hangs, SIGKILL and a Retry-After, with no secret on a command line or on disk" {
    start_receiver '{"act": "hang"}' '{"status": 503, "headers": {"Retry-After": "3000"}}' {}
    OTEL_EXPORTER_OTLP_HEADERS=X-Key=hunter1 OTEL_EXPORTER_OTLP_TIMEOUT=0 \
        start_monitor -e wall --endpoint="${URL/\/\////me:hunter2@}?key=hunter3"
    eventually test -e request-1
    contains "$(cat request-1)" hunter3
    await_more_packs 1
    commands=$(ps -e -ww -o args=)
    contains "$commands" "--endpoint=x"
    contains "$commands" $'\ncurl '
    contains "$commands" "perf record"
    lacks "$commands" hunter
    equal "$(grep -rls hunter packs || true)" ""
    lacks "$(perf-jvm otlp -i packs -o - | strings)" hunter

    kill -9 "$MONITOR_PID"
    eventually has_no_process 'curl|perf|perf-jvm'

    start_monitor --match nobody --endpoint "$URL"
    eventually has_said "answered 503; packs wait in packs until they can be sent"
    stop_monitor
    equal "$(requests_from 3)" ""
    contains "$(cat monitor.log)" "packs that have not been sent: "

    send_the_rest
    lacks "$(cat monitor.log)" "not been sent"
    cmp request-1.pb request-3.pb
    equal "$(requests_from 3)" "$(packs_as_requests)"
}

@test "a pack is sent again after a server's error, answers that are no receiver's, and the death of curl or its parent" {
    start_receiver '{"status": 500}' '{"status": 400, "text": "plain HTTP to an HTTPS port"}' {} \
        '{"act": "hang"}' '{"text": " <html>Log in"}' {} '{"act": "hang"}' {}
    start_monitor -e wall --endpoint "$URL"
    eventually test -e request-4
    kill -9 "$(pgrep -x curl)"
    eventually test -e request-7
    kill -9 $(($(ps -o ppid= -p "$(pgrep -x curl)")))
    eventually test -e request-8
    stop_monitor
    for failed in 1 2 4 5 7; do cmp "request-$failed.pb" "request-$((failed + 1)).pb"; done
    contains "$(cat monitor.log)" "curl was killed"
}
