#!/usr/bin/env bats
# What distorts a profile is said, with its share and the cure, by record and by the readers.
load ../helpers

PLAIN=("$JDK/bin/java" -cp "$FIXTURES/classes" -Xmx256m)
UNPRIVILEGED=(setpriv "--bounding-set=-perfmon,-sys_admin,-syslog")

# Prints the number before the text, which record, whose output is in "log", and each reader must say alike.
said_by_all() { # TEXT
    local line reader
    line=$(grep -F -- "$1" log) || fail "record did not say: $1" "$(cat log)" || return
    for reader in fold flame pprof inject; do
        contains "$(perf-jvm $reader -o result 2>&1)" "$line" || return
    done
    sed -E 's/^perf-jvm: warning: ([0-9]*).*/\1/' <<<"$line"
}

needs_paranoid_kernel() {
    needs_root
    [ "$(cat /proc/sys/kernel/perf_event_paranoid)" -eq 2 ] || skip "needs kernel.perf_event_paranoid=2"
}

@test "interpreted frames with no name" {
    perf-jvm record --stacks fp -- "${PLAIN[@]}" Service "spin 300" "exit 0" 2>log
    share=$(said_by_all 'of the stacks hold an interpreted method that is only called "Interpreter"')
    fold
    expected="100 * $(samples 'Interpreter_[j]' <folded) / $(samples <folded)"
    holds "$share > 50 && $share - $expected < 2 && $expected - $share < 2"
    contains "$(cat log)" "--stacks dwarf"
    perf-jvm record -- "${PLAIN[@]}" Service "spin 1000" "exit 0" 2>log
    lacks "$(cat log)" warning
}

@test "stacks that are deeper than their copy or the kernel's limit, and the cure works" {
    perf-jvm record -- "${PLAIN[@]}" -Xint Chain 300 450 2>log
    holds "$(said_by_all "are truncated because they are deeper than perf's copy") > 30"
    cure=$(grep -oE -- '--perf-arg=--call-graph[^ ]*[0-9]' log)
    perf-jvm record "$cure" -- "${PLAIN[@]}" -Xint Chain 300 450 2>log
    lacks "$(cat log)" deeper
    perf-jvm fold --thread 'a-thread-*' | share_is Chain.outer 'java.lang.Thread.run_[j];' 95
    perf-jvm record --stacks fp -- "${PLAIN[@]}" Chain 300 450 2>log
    holds "$(said_by_all "are truncated at the kernel's limit") > 30"
}

@test "time in the kernel that an ordinary user may not see" {
    needs_paranoid_kernel
    "${UNPRIVILEGED[@]}" perf-jvm record -- dd if=/dev/urandom of=/dev/null bs=64 count=1M 2>log
    holds "$(said_by_all "of the CPU time was spent in the kernel") > 40"
    contains "$(cat log)" "kernel.perf_event_paranoid=1"
    "${UNPRIVILEGED[@]}" perf record -q -N -e cpu-clock -- dd if=/dev/urandom of=/dev/null bs=64 count=200K
    fold
    contains "$(cat messages)" "all time in the kernel, as in system calls, is left out"
}

@test "a recording with no samples says why, and suggests no flame graph" {
    needs_paranoid_kernel
    "${UNPRIVILEGED[@]}" perf-jvm record -e context-switches/period=1/ -- sleep 0.01 2>log
    said_by_all "perf.data has no samples: its event happens in the kernel, which perf did not look into"
    lacks "$(cat log)" "flame graph"
    perf-jvm record --agent start=enter:No.such -- "${PLAIN[@]}" Service "spin 50" "exit 0" 2>log
    said_by_all "perf.data has no samples: the program never reached the point of start="
    perf-jvm record -F 1 -- true 2>log
    said_by_all "perf.data has no samples: nothing that was recorded used a processor for long enough"
}

@test "with leader sampling, each event has the samples and weights that stock perf gives it" {
    needs_root
    # shellcheck disable=SC2016 # the inner shell expands them
    perf record -q -N -k1 -g -a -e '{cpu-clock,page-faults,context-switches}:S' -- sh -c 'echo $$ >pid && exec "$@"' sh \
        "${JAVA[@]}" "-agentpath:$AGENT=dir=.,quiet" "${CHAIN[@]}" 150
    perf script -G -F event,period >stock
    for event in cpu-clock page-faults context-switches; do
        fold --event $event --weight period
        holds "$(samples <folded) > 0"
        equal "$(samples <folded)" "$(awk -v event=$event '$2 ~ event { sum += $1 } END { printf "%.0f", sum }' stock)"
        equal "$(perf-jvm fold --event $event | samples)" "$(count $event <stock)"
    done
    perf-jvm fold --event cpu-clock --pid "$(cat pid)" | share_is Chain.outer "$CHAIN_FRAMES" 90
}
