#!/usr/bin/env bats
# perf 5.10 to 6.12 stops sleeping when a thread ends that was there at its start.
load ../helpers
load ../attaching

is_stopped() { # PID
    grep -q '^State:.T' "/proc/$1/status"
}

@test "a perf that polls without pause is kept stopped, loses no sample, and ends with its recorder" {
    needs_root
    start_service "${JAVA[@]}" Service outlive
    start_recorder perf.data -e context-switches/period=1/
    perf=$(pgrep -P "$RECORDER")
    main=$(dirname "$(grep -lx java "/proc/$SERVICE_PID/task"/*/comm | sort -V | sed -n 2p)")
    switches() { eventually grep -q pipe "$main/wchan" && awk '/ctxt_switches/ { sum += $2 } END { print sum }' "$main/status"; }
    before=$(switches)
    tell outlive
    eventually is_stopped "$perf"
    tell "nap 500"
    after=$(switches)
    eventually is_stopped "$perf"
    stop_recorder "$RECORDER"
    fold --weight samples --thread main
    equal "$(samples <folded)" $((after - before))

    start_recorder killed.data
    perf=$(pgrep -P "$RECORDER")
    tell outlive
    eventually is_stopped "$perf"
    kill -9 "$RECORDER"
    has_gone() { ! grep -qs '^State:.[^Z]' "/proc/$perf/status"; }
    eventually has_gone
}
