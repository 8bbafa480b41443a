#!/usr/bin/env bats
# jfr, with the JDK's own "jfr" and its parser.
load ../helpers
load ../jfr

setup_file() {
    [ -x "$JDK/bin/jfr" ] || skip "not for this JDK"
    enter "$BATS_FILE_TMPDIR"
    record_every_event
    compile_reader JdkReader
    perf-jvm jfr 2>jfr.log
    read_with JdkReader profile.jfr
    cp parsed whole
}

setup() {
    enter "$BATS_FILE_TMPDIR"
    cp whole parsed
}

jfr() {
    "$JDK/bin/jfr" "${BRIEFLY[@]/#/-J}" "$@"
}

convert() { # FLAG...
    perf-jvm jfr -o other.jfr "$@" 2>messages
    read_with JdkReader other.jfr
}

events_read() {
    cut -f1 parsed | grep -vxE 'frame-type|state' | sort -u | paste -sd' '
}

@test "every event has the processes, threads, frames, lines and totals that fold gives" {
    for event in cpu wall lock alloc live; do
        same_lines "$(folded_of --event $event)" "$(read_of $event)"
    done
    contains "$(read_of cpu)" '<img src=x onerror=alert(1)>.two'
    contains "$(read_of alloc)" ";Heap.tiny(int):$(line_of heap-tiny)_[j];[new Heap\$Small] "
    contains "$(cat jfr.log)" "the event lock-holder is left out, because JFR has no type for it; --event lock-holder"
    contains "$(cat jfr.log)" "perf-jvm: wrote profile.jfr"
}

@test "jfr summary counts each CPU sample, and jfr print shows units, lock classes and lines" {
    equal "$(jfr summary profile.jfr | awk '$1 == "jdk.ExecutionSample" { print $2 }')" "$(folded_of --event cpu | samples)"
    jfr print --events JavaMonitorEnter,ThreadPark,ObjectAllocationSample profile.jfr >printed
    monitors=$(sed -n '/^jdk.JavaMonitorEnter/,/^}/p' printed)
    contains "$monitors" "monitorClass = Waits\$Ledger"
    contains "$monitors" "Waits.post(Waits\$Ledger) line: "
    lacks "$monitors" ReentrantLock
    contains "$(grep parkedClass printed)" "= java.util.concurrent.locks.ReentrantLock"
    holds "$(count '^  duration = [0-9.,]+ ms$' <printed) > 0 && $(count '^  weight = [0-9.,]+ [kM]B$' <printed) > 0"
}

@test "frames say how they ran, and wall clock samples whether the thread did" {
    for type in Interpreted 'C1 compiled' Inlined Native C++; do
        holds "$(read_of frame-type | samples "$type ") > 0" || fail "$type"
    done
    waits=$(folded_of --event wall | grep -E ';\[(sleeping|waiting|in native|lock .*|JVM pause)\] [0-9]+$' | samples)
    equal "$(read_of state | samples STATE_SLEEPING)" "$waits"
    equal "$(read_of state | samples STATE_RUNNABLE)" $(($(read_of wall | samples) - waits))
}

@test "an event is dated by the clock, so that --time finds it again" {
    perf-jvm jfr --event alloc -o alloc.jfr 2>/dev/null
    TZ=UTC jfr print --json --stack-depth 1 --events ObjectAllocationSample alloc.jfr >printed
    middle=$(sed -nE 's/.*"startTime": "([^"]*)".*/\1/p' printed | sed -n 10p)
    equal "$(folded_of --event alloc --weight samples --time ",$middle" | samples)" 10
}

@test "the collector's pauses are those of the JVM's own log" {
    perf-jvm record -o gc.data -e cpu,wall -- "${JAVA[@]}" -XX:+UseSerialGC -Xmn128m -verbose:gc \
        Heap collect collect collect "exit 0" >gc.log 2>/dev/null
    perf-jvm jfr -i gc.data -o gc.jfr 2>/dev/null
    equal "$(count System.gc <gc.log)" 3
    equal "$(jfr print --events GCPhasePause gc.jfr | count 'name = "GC pause in Heap \([0-9]+\)"')" 3
}

@test "small chunks hold the same, also through a pipe" {
    perf-jvm jfr --chunk-size 16K -o - 2>/dev/null | cat >chunks.jfr
    holds "$(jfr summary chunks.jfr | awk '$1 == "Chunks:" { print $2 }') >= 10"
    read_with JdkReader chunks.jfr
    same_lines "$(cat whole)" "$(cat parsed)"
}

@test "the filters apply to every event, and --pid to the pauses" {
    flags=(--pid Waits --thread 'auditor-*' --exclude '*.nap' --time 20%-90% --java-only --no-inline)
    convert "${flags[@]}"
    for event in cpu wall lock; do
        same_lines "$(folded_of --event $event "${flags[@]}")" "$(read_of $event)"
    done
    contains "$(grep ^pause whole)" "GC pause in Heap"
    lacks "$(cat parsed)" "GC pause in Heap"
}

@test "a glob is reported only if it fits a frame of no event" {
    convert --include '[new char[]]' --include no.Such.method
    equal "$(events_read)" "alloc live pause"
    equal "$(grep -o 'no frame fits [^;]*' messages)" 'no frame fits --include "no.Such.method"'
}

@test "--event writes one event alone, also one that JFR has no type for" {
    convert --event live
    equal "$(events_read)" live
    convert --event lock-holder
    equal "$(events_read)" wall
    same_lines "$(folded_of --event lock-holder)" "$(read_of wall)"
    perf-jvm record -o faults.data -e page-faults/period=20/ -- "${JAVA[@]}" -version 2>/dev/null
    convert -i faults.data
    same_lines "$(folded_of -i faults.data)" "$(read_of cpu)"
}

@test "--by-process and --by-thread become the stack's root" {
    convert --event lock --by-process --by-thread
    same_lines "$(folded_of --event lock | sed -E 's/^[^;]*;[^;]*;/&&/')" "$(read_of lock)"
}

@test "a pack gives the same as its recording, and merged recordings give their sum" {
    perf-jvm pack 2>/dev/null
    convert -i profile.jvmprof
    same_lines "$(cat whole)" "$(cat parsed)"
    perf-jvm record -o later.data -e alloc -- "${JAVA[@]}" Heap "sites 4" "exit 0" >/dev/null 2>&1
    convert -i later.data -i profile.jvmprof
    for event in cpu lock alloc; do
        same_lines "$(folded_of --event $event -i later.data -i perf.data)" "$(read_of $event)"
    done
}

@test "flags that match nothing give a file with no events, and a warning" {
    convert --pid 1
    equal "$(cat parsed)" ""
    contains "$(cat messages)" "no sample of perf.data matches the flags"
}

@test "a bad size, a missing event and a full disk are errors" {
    for size in 0K 12 -1M 1025M 99999999999999999999K; do
        run perf-jvm jfr --chunk-size "$size"
        contains "$status:$output" "2:perf-jvm: --chunk-size takes a size from 1K to 1024M"
    done
    run perf-jvm jfr --event cache-misses -o missing.jfr
    contains "$status:$output" '1:perf-jvm: perf.data has no event "cache-misses"'
    [ ! -e missing.jfr ]
    run perf-jvm jfr -o /dev/full
    equal "$status" 1
    contains "$output" "No space left on device"
}
