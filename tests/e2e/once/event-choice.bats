#!/usr/bin/env bats
# The events of "record -e", and how the readers choose among them and count them.
load ../helpers
load ../attaching

PLAIN=("$JDK/bin/java" -cp "$FIXTURES/classes" -Xmx256m)
WORK=(Service "spin 300" "throw 200000" "run sleep 0.5" "exit 0")

setup_file() {
    enter "$BATS_FILE_TMPDIR"
    perf-jvm record -e ' Wall = 10ms , ALLOC=16K' -e lock -- "${PLAIN[@]}" "${WORK[@]}" 2>log
    perf-jvm record -o cpu.data -e cpu,page-faults/period=10,name=faults/ -- "${PLAIN[@]}" Service "spin 100" "exit 0"
}

setup() {
    enter "$BATS_FILE_TMPDIR"
}

fact() { # RECORDING NAME
    tr '\0' '\n' <"$(echo "$1".jvm/record-*/names)" | grep -a -A1 -m1 -- "$2\$" | tail -1
}

@test "perf's events stand beside cpu, and alone they bring no other" {
    [[ $(perf evlist -i cpu.data | grep -v dummy | paste -sd' ') =~ (cycles|cpu-clock).*\ faults$ ]]
    perf-jvm record -o alone.data -e page-faults -- "${PLAIN[@]}" -version
    equal "$(perf evlist -i alone.data | grep -v dummy)" page-faults
    run perf-jvm fold -i alone.data --event cpu
    contains "$status:$output" '1:perf-jvm: alone.data has no event "cpu"; it has samples of page-faults; record cpu with'
}

@test "a slip in the list is wrong usage" {
    for list in wall=soon lock=1ms lock-holder ","; do
        run perf-jvm record -o slip.data -e "$list" true
        contains "$status:$output" "2:perf-jvm: -e: "
    done
}

@test "the names file has the events, and the period of the samples" {
    equal "$(fact perf.data events)" wall,alloc,lock
    read -r from until rest <<<"$(fact cpu.data sampled)"
    equal "$rest" ""
    read -r first last < <(perf script -i cpu.data --ns -G -F comm,time | awk '$1 == "java" { print $2 + 0 }' OFMT=%.9f |
        sort -n | sed -n '1p;$p' | paste -sd' ')
    holds "$from / 1e9 <= $first && $first < $last && $last <= $until / 1e9"
}

@test "start= and stop= cut the agent's samples too" {
    perf-jvm record -o gated.data -e wall=10ms --agent start=enter:Spin.repeat,stop=exit:Spin.repeat -- \
        "${PLAIN[@]}" Service "spin 100" "run sleep 0.5" "spin 100" "exit 0"
    read -r -a edges <<<"$(fact gated.data sampled)"
    equal "${#edges[@]}" 4
    holds "${edges[2]} - ${edges[1]} >= 500e6"
    fold -i gated.data --thread main
    open=$((edges[1] - edges[0] + edges[3] - edges[2]))
    holds "$(samples <folded) >= 100e6 && $(samples <folded) <= 1.03 * $open"
}

@test "a reader takes the first event that was named, and names the others" {
    fold
    contains "$(cat messages)" "using the event wall; choose among "
    contains "$(cat messages)" alloc
    diff folded <(perf-jvm fold --event WALL)
    fold --event cpu
    holds "$(samples Service.steady <folded) >= 100 && $(samples <folded) < 1e6"
    lacks "$(cat folded)" '[waiting]'
}

@test "the agent's events count their weight, unless samples are asked for" {
    for event in wall alloc; do
        equal "$(total --event $event)" "$(total --event $event --weight period)"
        holds "$(total --event $event) > 1000 * $(total --event $event --weight samples)"
    done
    equal "$(total --event cpu)" "$(total --event cpu --weight samples)"
    holds "$(total --event cpu --weight period) > 1000 * $(total --event cpu)"
    fold --event wall --thread main
    holds "$(samples waitFor <folded) >= 50e6" # the child may have slept most of its time before that is called
}

@test "the filters divide each event" {
    for event in wall alloc; do
        whole=$(total --event $event)
        main=$(total --event $event --thread main)
        holds "$main > 0"
        equal "$main" "$(perf-jvm fold --event $event --by-thread | samples 'java;main;')"
        equal "$(($(total --event $event --time 0%-40%) + $(total --event $event --time 40%-100%)))" "$whole"
        fold --event $event --pid 1
        contains "$(cat folded messages)" "no sample of perf.data matches the flags"
    done
}

@test "an event with no samples gives an empty result, and one that was not recorded an error" {
    start_service "${PLAIN[@]}" Service
    perf-jvm record -o idle.data -e lock -p "$SERVICE_PID" -d 0.3 2>idle.log
    finish_undisturbed
    contains "$(cat idle.log)" "perf-jvm: lock: no samples"
    fold -i idle.data
    equal "$(cat folded)" ""
    contains "$(cat messages)" "idle.data has no samples of lock"
    fold -i idle.data --event wall
    contains "$(cat folded)" Service.main
    equal "$(count 'no samples' <messages)" 0
    run perf-jvm fold -i idle.data --event live
    contains "$status:$output" '1:perf-jvm: idle.data has no event "live"'
    contains "$output" 'record live with "perf-jvm record -e live"'
}

@test "the summary has each event's total, the first rows of its report, and where most of it is from" {
    contains "$(cat log)" "perf-jvm: $(total --event cpu) samples"
    contains "$(cat log)" "perf-jvm: wall: $(awk "BEGIN { printf \"%.3f\", $(total --event wall) / 1e9 }") s"
    contains "$(cat log)" "perf-jvm: alloc: $(awk "BEGIN { printf \"%.1f\", $(total --event alloc) / 2^20 }") MB"
    [[ $(grep -A5 '^perf-jvm: alloc: ' log) =~ %\ is\ from\ Watched[^\ ]+\ \[new\ .+\]$ ]]
    for event in cpu wall alloc; do
        contains "$(cat log)" "$(perf-jvm report --event $event 2>/dev/null | sed -n 3,4p)"
    done
}

@test "pprof has each event's type and unit, and the same total as fold" {
    for type in wall:nanoseconds alloc:bytes; do
        perf-jvm pprof --event "${type%:*}"
        raw=$(go tool pprof -raw profile.pb.gz)
        contains "$raw" "/${type#*:}[dflt]"
        equal "$(awk '/^ +[0-9]+ +[0-9]+: / { sum += $2 } END { printf "%.0f", sum }' <<<"$raw")" "$(total --event "${type%:*}")"
    done
    perf-jvm pprof --event wall --weight samples
    contains "$(go tool pprof -raw profile.pb.gz)" "samples/count[dflt]"
}

@test "the page shows times and sizes, and reads its base for the same event" {
    perf-jvm flame -o wall.html
    perf-jvm flame --event alloc -o alloc.html
    perf-jvm flame --weight samples -o samples.html
    perf-jvm flame -i cpu.data --base perf.data -o cpu.html 2>messages
    lacks "$(cat messages)" "using the event wall"
    WALL=$(total) ALLOC=$(total --event alloc) SAMPLES=$(total --weight samples) node "$ROOT/tests/browser/units.test.js"
    run perf-jvm flame --base cpu.data
    contains "$status:$output" '1:perf-jvm: cpu.data has no event "wall"'
}
