#!/usr/bin/env bats
# "otlp --endpoint", against a receiver that answers as each test tells it to.
load ../helpers
load ../otlp

setup_file() {
    enter "$BATS_FILE_TMPDIR"
    # shellcheck disable=SC2016 # the inner shell expands it
    record bash -c 'for ((i = 0; i < 20000; i++)); do :; done'
    perf-jvm otlp -o expected.pb
}

setup() {
    enter "$BATS_TEST_TMPDIR"
    EXPECTED=$BATS_FILE_TMPDIR/expected.pb
    OTLP=(perf-jvm otlp -i "$BATS_FILE_TMPDIR/perf.data")
    # Only the test of the timeout may run into it, however slow the machine is.
    export OTEL_EXPORTER_OTLP_TIMEOUT=170000
}

start_receiver() { # ANSWER...: see otlp-receiver.js
    node "$ROOT/tests/e2e/once/otlp-receiver.js" "$@" 3>&- &
    CHILDREN="${CHILDREN:-} $!"
    eventually test -e url
    URL=$(cat url)
    FULL_URL=$URL/v1development/profiles
}

send() { # FLAG...
    run "${OTLP[@]}" --endpoint "$URL" "$@"
}

ends_with() { # STATUS PART
    equal "$status" "$1" || fail "$output" || return
    contains "$output" "$2"
}

requests() {
    find . -name 'request-*.pb' | count .
}

pause_before() { # REQUEST: the milliseconds since the one before it
    echo $(($(sed -n 's/^at //p' "request-$1") - $(sed -n 's/^at //p' "request-$(($1 - 1))")))
}

make_certificate() { # NAME
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 -subj "/CN=$1" \
        -addext subjectAltName=IP:127.0.0.1 -keyout "$1.key" -out "$1.pem" 2>/dev/null
}

has_ended() { # PID
    ! grep -qs '^State:.[^Z]' "/proc/$1/status"
}

@test "the request is the file, gzipped unless that is switched off" {
    start_receiver {} {}
    send -o both.pb
    ends_with 0 "perf-jvm: sent 1 profile to $FULL_URL"
    cmp "$EXPECTED" request-1.pb
    cmp "$EXPECTED" both.pb
    equal "$(head -1 request-1)" "POST /v1development/profiles"
    contains "$(cat request-1)" $'content-type: application/x-protobuf\ncontent-encoding: gzip\n'
    contains "$(cat request-1)" "user-agent: $(perf-jvm --version | tr ' ' /)"
    OTEL_EXPORTER_OTLP_COMPRESSION=None send
    cmp "$EXPECTED" request-2.pb
    lacks "$(cat request-2)" content-encoding
}

@test "the endpoint comes from the flag, else the variable for profiles, else the general one" {
    start_receiver {} {} {}
    export OTEL_EXPORTER_OTLP_ENDPOINT=$URL/general/
    "${OTLP[@]}"
    export OTEL_EXPORTER_OTLP_PROFILES_ENDPOINT=$URL/as/it/is
    "${OTLP[@]}"
    "${OTLP[@]}" --endpoint " ${URL^^}/v1development/profiles/?a[1]={b} "
    equal "$(head -qn1 request-[123] | paste -sd' ')" \
        "POST /general/v1development/profiles POST /as/it/is POST /v1development/profiles?a[1]={b}"
}

@test "nothing is sent with -o alone, or when there are no samples" {
    start_receiver
    OTEL_EXPORTER_OTLP_ENDPOINT=$URL "${OTLP[@]}" -o only.pb
    send --thread nobody
    ends_with 0 "sent nothing"
    equal "$(requests)" 0
}

@test "headers and credentials arrive as they were given, and ~/.curlrc has no say" {
    start_receiver {} {}
    echo 'header = "X-From-Curlrc: 1"' >.curlrc
    export OTEL_EXPORTER_OTLP_HEADERS='Authorization = Bearer%20a.b==, X-Odd="q\n%2C%",X-Empty='
    send
    contains "$(cat request-1)" $'authorization: Bearer a.b==\nx-odd: "q\\n,%"\nx-empty: \n'
    lacks "$(cat request-1)" x-from-curlrc
    OTEL_EXPORTER_OTLP_PROFILES_HEADERS=X-Scope-OrgID=7 "${OTLP[@]}" --endpoint "${URL/\/\////me:p@ss%2F@}"
    contains "$(cat request-2)" "authorization: Basic $(printf me:p@ss/ | base64)"
    contains "$(cat request-2)" "x-scope-orgid: 7"
    lacks "$(cat request-2)" x-odd
}

@test "a lost connection and a 502 are followed by the same request, after growing pauses" {
    start_receiver '{"act": "disconnect"}' '{"status": 502, "text": "no upstream\n"}' {}
    send --retry-for 600
    ends_with 0 "$FULL_URL gave no answer: "
    contains "$output" "$FULL_URL answered 502: no upstream; trying again in "
    cmp "$EXPECTED" request-3.pb
    holds "$(pause_before 2) >= 500 && $(pause_before 3) >= 1000"
}

@test "Retry-After is waited for" {
    start_receiver '{"status": 429, "headers": {"Retry-After": "2"}}' {}
    send --retry-for 600
    ends_with 0 "sent 1 profile"
    holds "$(pause_before 2) >= 2000"
}

@test "a Retry-After date counts by the receiver's clock, and one beyond --retry-for ends the tries" {
    start_receiver '{"status": 503, "message": "busy",
        "headers": {"Date": "Sun, 06 Nov 1994 08:49:37 GMT", "Retry-After": "Sun, 06 Nov 1994 08:59:37 GMT"}}'
    send
    ends_with 1 "answered 503: busy; giving up, since it asks for a wait of 600 s"
    equal "$(requests)" 1
}

@test "only 429, 502, 503 and 504 are worth another try, and a redirect is not followed" {
    start_receiver '{"status": '{429,502,503,504}'}' '{"message": "why", "status": '{400,401,404,408,413,500}'}' \
        '{"status": 307, "headers": {"Location": "/elsewhere"}}'
    for code in 429 502 503 504; do
        send --retry-for 0
        ends_with 1 "answered $code; giving up"
    done
    for ending in "400: why" "401: why; check the credentials" "404: why; check the path" "408: why" "413: why; send less" \
        "500: why" "307; redirects are not followed"; do
        send
        ends_with 1 "$FULL_URL answered $ending"
    done
    equal "$(requests)" 11
}

@test "a partial success fails and is not sent again, and a warning is passed on" {
    start_receiver '{"partial": [1, "too old"]}' '{"partial": [0, "soon too old"]}' '{"partial": [0, ""]}'
    send
    ends_with 1 "perf-jvm: $FULL_URL rejected 1 of the profiles: too old"
    send
    ends_with 0 "perf-jvm: warning: $FULL_URL says: soon too old"
    send
    ends_with 0 "sent 1 profile"
    lacks "$output" "warning: $FULL_URL"
    equal "$(requests)" 3
}

@test "an answer that is no OTLP receiver's is pointed out" {
    start_receiver '{"text": "<html>Welcome"}' '{"megabytes": 5}'
    send
    ends_with 0 "warning: $FULL_URL answered 200, but not as an OTLP receiver does"
    send
    ends_with 1 "an answer that is too long"
}

@test "a receiver that hangs is left after the timeout" {
    start_receiver '{"act": "hang"}' '{"act": "hang"}' '{"act": "hang"}'
    OTEL_EXPORTER_OTLP_PROFILES_TIMEOUT=200 send --retry-for 0.3
    ends_with 1 "; giving up, since the time of --retry-for is over"
    [[ ${output,,} =~ gave\ no\ answer:\ .*time(d\ )?out ]] || fail "$output"
}

@test "TLS needs a certificate that is trusted" {
    make_certificate server
    start_receiver {}
    send
    ends_with 1 "name the authority's certificate in OTEL_EXPORTER_OTLP_CERTIFICATE"
    lacks "$output" "trying again"
    equal "$(requests)" 0
    OTEL_EXPORTER_OTLP_CERTIFICATE=server.pem send
    ends_with 0 "sent 1 profile to https://"
    cmp "$EXPECTED" request-1.pb
}

@test "a receiver that wants a client's certificate gets it" {
    make_certificate server
    make_certificate client
    start_receiver {}
    export OTEL_EXPORTER_OTLP_CERTIFICATE=server.pem
    send --retry-for 0
    ends_with 1 "gave no answer"
    cp client.pem 'my "own": client.pem'
    export OTEL_EXPORTER_OTLP_CLIENT_CERTIFICATE='my "own": client.pem'
    OTEL_EXPORTER_OTLP_CLIENT_KEY=server.key send --retry-for 0
    ends_with 1 "gave no answer"
    OTEL_EXPORTER_OTLP_CLIENT_KEY=client.key send
    ends_with 0 "sent 1 profile"
    equal "$(requests)" 1
}

@test "no secret is on a command line or in a file, and curl ends with a sender that is killed" {
    start_receiver '{"act": "hang"}'
    mkdir home
    HOME=$PWD/home TMPDIR=$PWD/home OTEL_EXPORTER_OTLP_HEADERS=X-Key=hunter1 OTEL_EXPORTER_OTLP_TIMEOUT=0 \
        env -C home "${OTLP[@]}" --endpoint="${URL/\/\////me:hunter2@}?key=hunter3" 2>log 3>&- &
    sender=$!
    CHILDREN+=" $sender"
    eventually test -e request-1
    contains "$(cat request-1)" hunter3
    curl=$(pgrep -P "$sender")
    commands=$(cat "/proc/$sender/cmdline" "/proc/$curl/cmdline" | tr '\0' ' ')
    contains "$commands" "--endpoint=x"
    contains "$commands" " curl "
    lacks "$commands" hunter
    equal "$(find "/proc/$curl/fd" -lname '/*' ! -lname '/memfd:*' ! -lname /dev/null -printf '%l\n' | grep -vF "$BATS_RUN_TMPDIR/" || true)" ""
    kill -9 "$sender"
    eventually has_ended "$curl"
    equal "$(ls -A home)" ""
}

@test "no secret is in a message, even if the receiver repeats it" {
    start_receiver '{"status": 503, "message": "{request}"}' '{"status": 401, "text": "{request}"}' '{"partial": [1, "{request}"]}'
    export OTEL_EXPORTER_OTLP_HEADERS='X-Key=Token hunter1' OTEL_EXPORTER_OTLP_ENDPOINT="${URL/\/\////me:hunter2@}?key=hunter3"
    for beginning in "answered 503" "answered 401" "rejected 1 of the profiles"; do
        run "${OTLP[@]}" --retry-for 0
        ends_with 1 "$FULL_URL $beginning: /v1development/profiles?*** "
        contains "$output" "X-Key ***"
        lacks "$output" hunter
        lacks "$output" "$(printf me:hunter2 | base64)"
    done
    run "${OTLP[@]}" "$OTEL_EXPORTER_OTLP_ENDPOINT"
    ends_with 2 "a receiver with --endpoint"
    lacks "$output" hunter
    run "${OTLP[@]}" --endpont="$OTEL_EXPORTER_OTLP_ENDPOINT"
    ends_with 2 "unknown flag --endpont"
    lacks "$output" hunter
    OTEL_EXPORTER_OTLP_HEADERS='Authorization: Basic hunter4==' run "${OTLP[@]}"
    ends_with 2 "write NAME=VALUE"
    lacks "$output" hunter
}

@test "without curl it says so" {
    start_receiver
    run env PATH="$BUILD" "${OTLP[@]}" --endpoint "$URL"
    ends_with 1 "sending needs the program curl"
}
