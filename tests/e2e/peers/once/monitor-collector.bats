#!/usr/bin/env bats
# Two monitors, as on two hosts, send to one OpenTelemetry Collector, which is down for a while.
load ../../helpers
load ../../otlp
load ../../collector
load ../../monitoring

HOSTS=(east west)

# Starts a JVM and its monitor in the folder of that name, and leaves their pids there.
start_host() { # NAME FLAG...
    mkdir "$1"
    cd "$1" || return
    OTEL_SERVICE_NAME=errands-$1 "${JAVA[@]}" Errands 600000 >errands.out 2>&1 3>&- &
    echo $! >jvm.pid
    CHILDREN="${CHILDREN:-} $!"
    eventually grep -q ready errands.out
    start_monitor -p "$(cat jvm.pid)" --endpoint "$COLLECTOR_URL" --label "host.name=$1" "${@:2}"
    echo "$MONITOR_PID" >monitor.pid
    cd ..
}

on_each_host() { # COMMAND...
    local host
    for host in "${HOSTS[@]}"; do
        cd "$host" || return
        "$@"
        cd ..
    done
}

has_nothing_unsent() {
    [ -z "$(ls packs/.monitor/unsent)" ]
}

has_exported() { # HOST
    grep -qs "errands-$1" collected.json
}

# SIGTERM leaves only a few seconds for sending, so it comes when nothing is left.
wind_down() {
    kill "$(cat jvm.pid)"
    eventually has_said "has exited"
    eventually has_nothing_unsent
    MONITOR_PID=$(cat monitor.pid)
    stop_monitor
}

exported_name() { # EVENT: "cpu" goes by the name of perf's event
    if [ "$1" = cpu ]; then exported profiles west.json | awk '{ print $2; exit }'; else echo "$1"; fi
}

setup_file() {
    enter "$BATS_FILE_TMPDIR"
    export OTEL_EXPORTER_OTLP_TIMEOUT=170000
    configure_collector
    start_collector
    # With a glob beside -p, a monitor outlives its JVM, and can send all its packs however slow the machine is.
    start_host east --match nobody -e all --label deployment.environment.name=test
    OTEL_RESOURCE_ATTRIBUTES=cloud.region=é start_host west --match nobody
    for host in "${HOSTS[@]}"; do eventually has_exported "$host"; done

    stop_collector
    on_each_host eventually has_said "packs wait in packs until they can be sent"
    on_each_host await_more_packs 3
    start_collector
    on_each_host eventually has_said "takes packs again"
    on_each_host await_more_packs 1
    on_each_host wind_down
    stop_collector
    for host in "${HOSTS[@]}"; do grep -F "errands-$host" collected.json >"$host.json"; done
}

teardown_file() {
    stop_children
}

setup() {
    enter "$BATS_FILE_TMPDIR"
    CHILDREN=
}

@test "the Collector exports the stacks and totals of each host's packs" {
    for event in cpu wall lock lock-holder alloc; do
        exported_as_folded east.json "$(exported_name $event)" -i east/packs
    done
    exported_as_folded west.json "$(exported_name cpu)" -i west/packs
    contains "$(cat exported.folded)" ';Errands.compute_['
    equal "$(exported profiles west.json | cut -d' ' -f2 | sort -u)" "$(exported_name cpu)"
}

@test "their sum is that of both folders" {
    exported_as_folded collected.json "$(exported_name cpu)" -i east/packs -i west/packs
}

@test "each pack arrives once, in order, with its own times and totals" {
    for host in "${HOSTS[@]}"; do
        for pack in "$host"/packs/*.jvmprof; do
            perf-jvm otlp -i "$pack" -o pack.pb 2>otlp.log
            exported profiles pack.pb
        done >expected
        holds "$(count . <expected) >= 4"
        diff expected <(exported profiles "$host.json")
    done
}

@test "each JVM is one resource, with the standard attributes and its monitor's labels" {
    version=$(sed -n 's/^JAVA_VERSION="\(.*\)"/\1/p' "$JDK/release")
    for host in "${HOSTS[@]}"; do
        exported resources "$host.json" | sort -u >"$host.resource"
        equal "$(count . <"$host.resource")" 1
        for attribute in "\"host.name\":\"$host\"" "\"service.name\":\"errands-$host\"" '"os.type":"linux"' \
            "\"process.pid\":$(cat "$host/jvm.pid")" "\"process.owner\":\"$(id -un)\"" \
            "\"process.runtime.version\":\"$version\"" '"process.creation.time":"2'; do
            contains "$(cat "$host.resource")" "$attribute"
        done
    done
    contains "$(cat east.resource)" '"deployment.environment.name":"test"'
    lacks "$(cat east.resource)" cloud.region
    contains "$(cat west.resource)" '"cloud.region":"é"'
    lacks "$(cat west.resource)" deployment
}

@test "each monitor tells of the outage once, and of its end" {
    for host in "${HOSTS[@]}"; do
        equal "$(count 'packs wait in' <"$host/monitor.log")" 1
        equal "$(count 'takes packs again' <"$host/monitor.log")" 1
        lacks "$(cat "$host/monitor.log")" "not been sent"
    done
}
