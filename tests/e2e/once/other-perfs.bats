#!/usr/bin/env bats
# perf as it may be installed. Each is a script in front of the real one; tests/e2e/peers has real older builds.
load ../helpers

PLAIN=("$JDK/bin/java" -cp "$FIXTURES/classes" -Xmx256m)

# Puts a perf on PATH that first runs these lines. REAL is the real one.
mock_perf() {
    mkdir -p bin
    # shellcheck disable=SC2016 # the mock expands it
    printf '#!/bin/bash\nREAL=%q\n%s\nexec "$REAL" "$@"\n' "$PERF" "$(cat)" >bin/perf
    chmod +x bin/perf
    PATH=$PWD/bin:$PATH
}

mock_perf_without() { # FLAG...
    mock_perf <<END
for argument; do
    for flag in $*; do
        [[ \$argument != \$flag* ]] || { echo "  Error: unknown option \\\`\${argument#--}'" >&2 && exit 129; }
    done
done
END
}

records_one_phase() {
    perf-jvm record --agent start=enter:Watched.measure,stop=exit:Watched.measure -- "${PLAIN[@]}" Watched phases 2>err
    equal "$(count 'perf says|cannot switch' <err)" 0
    fold --thread main
    share_is "" Watched.work_ 90 <folded
    equal "$(samples Watched.warmUp <folded)" 0
}

@test "one like 5.4, with no zstd, --control or --synth, records a command, a running JVM and a phase" {
    mock_perf_without -z --compression-level --control --synth
    perf-jvm record --perf-arg -z -- "${PLAIN[@]}" "${CHAIN[@]}" 200
    perf-jvm fold --thread 'a-thread-*' | share_is Chain.outer "$CHAIN_FRAMES" 90
    records_one_phase
    start_service "${PLAIN[@]}" Service "busy worker"
    record_while_running worker 400
    perf-jvm fold --thread worker | share_is "" Service.steady 90
    finish_service
}

@test "one like 5.10, which answers only a bare enable or disable, records a phase" {
    mock_perf <<'END'
for argument; do
    shift
    if [[ $argument =~ ^--control=fd:([0-9]+),([0-9]+)$ ]]; then
        exec {known}< <(trap '' INT && exec grep --line-buffered -xE 'enable|disable' <&"${BASH_REMATCH[1]}" 2>&-)
        argument=--control=fd:$known,${BASH_REMATCH[2]}
    fi
    set -- "$@" "$argument"
done
END
    records_one_phase
}

@test "one that is too old, or is not there for this kernel, is refused with the cause, and the command is not run" {
    mock_perf_without -k
    run perf-jvm record touch ran
    contains "$status:$output" "1:perf-jvm: perf record failed: Error: unknown option"
    contains "$output" "perf-jvm needs perf 5.4 or later"
    mock_perf <<<'echo "WARNING: perf not found for kernel 6.8.0" >&2; exit 2'
    run perf-jvm record touch ran
    equal "$status:${output%%; without perf, *}" "1:perf-jvm: perf record failed: WARNING: perf not found for kernel 6.8.0"
    equal "$(echo perf.data* ran*)" "perf.data* ran*"
}

@test "its warnings are passed on, and its usual lines are not" {
    mock_perf <<<'echo "WARNING: --off-cpu is being ignored" >&2'
    run perf-jvm record -- "${PLAIN[@]}" -version
    equal "$(grep 'perf says' <<<"$output")" "perf-jvm: perf says: WARNING: --off-cpu is being ignored"
}

@test "Ctrl-C works while perf hangs at its start, and at its end" {
    mock_perf <<<'touch started; exec sleep 600'
    perf-jvm record touch ran 2>err 3>&- &
    CHILDREN=$!
    eventually test -e started
    kill -INT "$CHILDREN"
    exits_with "$CHILDREN" 1
    equal "$(cat err) $(echo perf.data* ran*)" "perf-jvm: interrupted before the recording began perf.data* ran*"

    # shellcheck disable=SC2016 # the mock expands it
    mock_perf <<<'trap "touch asked" INT; "$REAL" "$@"; while :; do sleep 0.1; done'
    perf-jvm record -- "${PLAIN[@]}" "${CHAIN[@]}" 200 2>err 3>&- &
    CHILDREN=$!
    eventually test -e asked
    kill -INT "$CHILDREN"
    exits_with "$CHILDREN" 1
    contains "$(cat err)" "interrupted while perf was ending"
    perf-jvm fold --thread 'a-thread-*' | share_is Chain.outer "$CHAIN_FRAMES" 90
}

@test "if it dies, the command runs on, and what it had sent is finished" {
    mock_perf <<<'echo $$ >perf.pid'
    start_service perf-jvm record -- "${PLAIN[@]}" Service "spin 300"
    has_samples() { [ "$(perf-jvm fold 2>/dev/null | samples Service.steady)" -ge 100 ]; }
    eventually has_samples
    kill -9 "$(cat perf.pid)"
    tell "spin 10"
    finish_service
    contains "$(cat service.err)" "perf record failed: its exit code is 137"
    fold
    equal "$(without_stack_warnings <messages)" ""
    has_samples
}

@test "on a machine with many processors the rate is lowered, and that is said" {
    cc -shared -fPIC -x c - -o many.so <<<'int __sched_cpucount(void) { return 32; }'
    run env LD_PRELOAD="$PWD/many.so" perf-jvm record true
    contains "$output" "sampling at 249 Hz, not 999, because stacks are copied on 32 processors"
    contains "$(perf evlist -F)" sample_freq=249
    run env LD_PRELOAD="$PWD/many.so" perf-jvm record --stacks fp true
    lacks "$output" "sampling at"
    contains "$(perf evlist -F)" sample_freq=999
}
