#!/usr/bin/env bats
# What "otlp -o" writes.
load ../helpers
load ../otlp

# A shell, and under it a JVM with compiled code and then one that throws.
setup_file() {
    enter "$BATS_FILE_TMPDIR"
    date +%s%N >began
    # shellcheck disable=SC2016 # the inner shell expands it
    perf-jvm record -e wall=10ms,alloc=16K,cpu-clock -- bash -c "$(printf '%q ' "${JAVA[@]}" "${CHAIN[@]}" 300)"'
        "$@" & echo $! >service.pid; wait; for ((i = 0; i < 20000; i++)); do :; done' \
        bash "${JAVA[@]}" Service "throw 20000" "exit 0" >/dev/null 2>log
    date +%s%N >ended
    perf-jvm otlp -o all.pb 2>>log
}

setup() {
    enter "$BATS_FILE_TMPDIR"
}

@test "cpu, wall and alloc have fold's stacks, threads and counts" {
    for event in cpu-clock wall alloc; do
        exported_as_folded all.pb $event
    done
}

@test "so have lock, lock-holder and live, each under a type of its own" {
    enter "$BATS_TEST_TMPDIR"
    # shellcheck disable=SC2016 # the inner shell expands them
    perf-jvm record -e wall=10ms,lock,live,alloc=16K -- bash -ec '
        trap "touch stop; wait" EXIT
        "$@" Waits locks &
        while [ ! -e ready ]; do sleep 0.05; done
        "$@" Heap "leak 8" collect "sites 8" collect "exit 0"' bash "${JAVA[@]}" >/dev/null
    perf-jvm otlp -o all.pb
    for event in lock lock-holder live; do
        exported_as_folded all.pb $event
    done
    equal "$(exported profiles all.pb | awk '$2 ~ /^l/ { print $2, $3 }' | LC_ALL=C sort -u | paste -sd,)" \
        "live inuse_space/bytes,lock delay/nanoseconds,lock-holder caused_delay/nanoseconds"
}

@test "the first profile is a JVM's, of record's first event, and each has its types and its time" {
    exported profiles all.pb >profile-list
    pid=$(cat service.pid)
    contains "$(exported resources all.pb | head -1)" '"service.name":"Chain"'
    equal "$(head -1 profile-list | cut -d' ' -f2)" wall
    contains "$(cat profile-list)" "Service/$pid wall wall/nanoseconds wall/nanoseconds "
    contains "$(cat profile-list)" "Service/$pid alloc alloc_space/bytes alloc_space/bytes "
    equal "$(count "^Service/$pid cpu-clock " <profile-list)" 1
    read -r _ _ type period_type period total start duration < <(grep "^Service/$pid cpu-clock " profile-list)
    equal "$type $period_type" "samples/count cpu/nanoseconds"
    fold --event cpu-clock --by-process --weight period
    equal "$period" $(($(samples "Service ($pid);" <folded) / total))
    holds "$start > $(cat began) && $duration > 0 && $start + $duration < $(cat ended)"
}

@test "a location has its frame type, and its inlined frames with files and lines" {
    exported lines all.pb cpu-clock >locations
    grep -q "^jvm, Chain.third Chain.java:$(line_of third), Chain.second .*, Chain.outer Chain.java:$(line_of outer)$" locations
    contains "$(cat locations)" "native, JavaMain "
    contains "$(exported lines all.pb alloc)" "none, [new "
}

@test "each process is a resource, and a thread has its id and name" {
    pid=$(cat service.pid)
    exported resources all.pb >resource-list
    contains "$(cat resource-list)" "{\"service.name\":\"Service\",\"process.pid\":$pid,\"process.executable.name\":\"java\",\"os.type\":\"linux\""
    contains "$(cat resource-list)" '{"service.name":"bash",'
    equal "$(count "\"Service\",\"process.pid\":$pid," <resource-list)" 1
    read -r process thread _ < <(exported threads all.pb cpu-clock | grep ' a-thread-with-a-long-name$')
    contains "$(perf script -G -F pid,tid,comm | tr -s ' ' | sort -u)" "a-thread-with-a $process/$thread"
}

@test "a pack gives the same stacks and resources, with the name of the recorded host" {
    perf-jvm pack 2>/dev/null
    perf-jvm otlp -i profile.jvmprof -o packed.pb
    for event in cpu-clock wall alloc; do
        exported_as_folded packed.pb $event
    done
    equal "$(exported resources packed.pb | sort)" "$(exported resources all.pb | sort)"
    contains "$(exported resources packed.pb | head -1)" "\"host.name\":\"$(uname -n)\""
}

@test "--label goes over OTEL_SERVICE_NAME, and that over OTEL_RESOURCE_ATTRIBUTES" {
    export OTEL_RESOURCE_ATTRIBUTES=' service.name = list , zone=a%2Cb,tier=list,'
    attributes() {
        perf-jvm otlp -o labels.pb --pid Service "$@" 2>/dev/null
        exported resources labels.pb
    }
    contains "$(attributes)" '"service.name":"list"'
    contains "$(OTEL_SERVICE_NAME=' shop ' attributes)" '"service.name":"shop"'
    got=$(OTEL_SERVICE_NAME=shop attributes --label 'service.name = flag' --label tier=x=1,2 --label os.type= --label $'bad=\xff')
    contains "$got" '"service.name":"flag"'
    contains "$got" '"zone":"a,b","tier":"x=1,2","bad":"�"'
    lacks "$got" os.type
}

@test "the readers' flags work as for fold" {
    flags=(--pid Chain --java-only --no-inline --signatures --lines --weight period --include 'Chain.*')
    perf-jvm otlp -o - --event CPU "${flags[@]}" >filtered.pb
    exported_as_folded filtered.pb cpu-clock "${flags[@]}"
    equal "$(exported profiles filtered.pb | cut -d' ' -f2,3)" "cpu-clock cpu/nanoseconds"
    perf-jvm otlp -o threads.pb --by-thread --event cpu
    contains "$(exported stacks threads.pb)" "java;a-thread-with-a-long-name;a-thread-with-a-long-name;"
}

@test "flags that match nothing give a warning and no profile" {
    run perf-jvm otlp -o none.pb --thread nobody
    contains "$status:$output" "0:"
    contains "$output" "warning: no sample of perf.data matches the flags"
    exported profiles none.pb >profile-list
    equal "$(cat profile-list)" ""
}

@test "wrong usage names its cause" {
    refuses() { # MESSAGE FLAG...
        run perf-jvm otlp "${@:2}"
        contains "$status:$output" "2:perf-jvm: $1"
    }
    refuses "name a file with -o, or a receiver with --endpoint"
    OTEL_EXPORTER_OTLP_ENDPOINT=' ' refuses "name a file with -o, or a receiver with --endpoint"
    refuses '--label takes KEY=VALUE, not "shop"' -o x.pb --label shop
    refuses '--retry-for takes a number of seconds, not "1m"' -o x.pb --retry-for 1m
    OTEL_RESOURCE_ATTRIBUTES=a=1,b refuses "OTEL_RESOURCE_ATTRIBUTES: entry 2 is not KEY=VALUE" -o x.pb
    run perf-jvm otlp -o perf.data
    contains "$status:$output" "1:perf-jvm: perf.data is an input"
}
