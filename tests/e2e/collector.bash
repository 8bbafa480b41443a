#!/bin/bash
# Runs the OpenTelemetry Collector that "make peer-tools" built. Load it after helpers and otlp.
# shellcheck disable=SC2034 # the tests use these variables

# Sets COLLECTOR_URL, at which nothing answers until start_collector. What arrives will be in collected.json.
configure_collector() {
    local port
    port=$(free_port)
    COLLECTOR_URL=http://127.0.0.1:$port
    cat >collector.yaml <<END
receivers:
  otlp: {protocols: {http: {endpoint: "127.0.0.1:$port"}}}
exporters:
  file: {path: collected.json, append: true}
service:
  pipelines:
    profiles: {receivers: [otlp], exporters: [file]}
END
}

collector_is_up_or_dead() {
    curl -q -s -o /dev/null "$COLLECTOR_URL" || ! kill -0 "$COLLECTOR_PID" 2>/dev/null
}

# Returns once it answers. It may be started again after stop_collector, and then adds to its file.
start_collector() {
    "$PEER_TOOLS/collector/otelcol" --config file:collector.yaml --feature-gates service.profilesSupport \
        >>collector.log 2>&1 3>&- &
    COLLECTOR_PID=$!
    CHILDREN="${CHILDREN:-} $COLLECTOR_PID"
    eventually collector_is_up_or_dead
    kill -0 "$COLLECTOR_PID" || fail "the Collector has ended: $(cat collector.log)"
}

# Returns once all that it accepted is in its file. Send it something first: it answers before it handles signals.
stop_collector() {
    kill -TERM "$COLLECTOR_PID"
    exits_with "$COLLECTOR_PID" 0
}
