#!/usr/bin/env bats
# "otlp --endpoint" with a real OpenTelemetry Collector, which writes what it has understood as JSON.
load ../../helpers
load ../../otlp
load ../../collector

setup_file() {
    enter "$BATS_FILE_TMPDIR"
    perf-jvm record -e cpu-clock,wall=10ms,alloc=16K -- "${JAVA[@]}" "${CHAIN[@]}" 300
}

setup() {
    enter "$BATS_TEST_TMPDIR"
    RECORDING=$BATS_FILE_TMPDIR/perf.data
    export OTEL_EXPORTER_OTLP_TIMEOUT=170000
    configure_collector
}

@test "the Collector exports fold's stacks and totals, and all else that was sent" {
    start_collector
    OTEL_SERVICE_NAME=shop perf-jvm otlp -i "$RECORDING" --endpoint "$COLLECTOR_URL/" --label zone=é -o sent.pb
    stop_collector
    for event in cpu-clock wall alloc; do
        exported_as_folded collected.json $event -i "$RECORDING"
    done
    for view in lines threads profiles resources; do
        exported $view sent.pb >sent
        exported $view collected.json >collected
        diff sent collected
    done
    contains "$(cat collected)" '"service.name":"shop"'
    contains "$(cat collected)" '"zone":"é"'
    contains "$(exported lines collected.json)" "jvm, Chain.third Chain.java:$(line_of third), Chain.second "
}

@test "a Collector that is down at first gets everything, once" {
    perf-jvm otlp -i "$RECORDING" --endpoint "$COLLECTOR_URL" --retry-for 600 2>log 3>&- &
    sender=$!
    CHILDREN="${CHILDREN:-} $sender"
    eventually grep -q 'gave no answer: .*; trying again' log
    start_collector
    exits_with "$sender" 0
    stop_collector
    for event in cpu-clock wall alloc; do
        exported_as_folded collected.json $event -i "$RECORDING"
    done
}

@test "the Collector's refusals are passed on, and it takes a file that curl posts" {
    start_collector
    run perf-jvm otlp -i "$RECORDING" --endpoint "$COLLECTOR_URL/wrong"
    contains "$status:$output" "1:"
    contains "$output" "answered 404: 404 page not found; check the path"
    perf-jvm otlp -i "$RECORDING" -o file.pb
    curl -q -sS --fail -H 'Content-Type: application/x-protobuf' --data-binary @file.pb \
        "$COLLECTOR_URL/v1development/profiles"
    stop_collector
    exported_as_folded collected.json cpu-clock -i "$RECORDING"
}
