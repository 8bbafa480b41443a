#!/usr/bin/env bats
# perf-jvm record with each real perf, old and new.
load ../helpers

PLAIN=("$JDK/bin/java" -cp "$FIXTURES/classes" -Xmx256m)

# Thread.run is entered once, and so is interpreted: its name shows that such frames are named too.
WHOLE=';thread_native_entry;'
OUTERMOST=';call_stub;java.lang.Thread.run_[j];'

has_whole_named_stacks() { # THREAD FRAMES
    fold --thread "$1"
    share_is "" "$2" 80 <folded
    share_is "$2" "$WHOLE" 95 <folded
    share_is "$2" "$OUTERMOST" 95 <folded
    holds "100 * $(samples '[truncated]' <folded) <= 5 * $(samples <folded)"
    holds "100 * $(samples '[unknown]' <folded) <= $(samples <folded)"
}

@test "a command's JVM has whole, named stacks, and keeps its own flags" {
    run perf-jvm record -- "${PLAIN[@]}" -XX:+PrintCommandLineFlags "${CHAIN[@]}" 500
    equal "$status" 0
    contains "$output" "-XX:MaxHeapSize="
    lacks "$output" PreserveFramePointer
    has_whole_named_stacks 'a-thread-with-a-long-name' "$CHAIN_FRAMES"
}

@test "a running JVM has whole, named stacks, and the agent leaves it" {
    start_service "${PLAIN[@]}" Service "busy worker" "spin 300"
    record_while_running worker 500
    lacks "$(cat "/proc/$SERVICE_PID/maps")" java-jit-
    finish_service
    has_whole_named_stacks worker Service.steady
}

@test "-d ends the recording of a running JVM by itself" {
    start_service "${PLAIN[@]}" Service "busy worker"
    run perf-jvm record -p "$SERVICE_PID" -d 1
    equal "$status" 0
    [[ $output =~ method.[\ 0-9.,%]+Service\.steady ]]
    finish_service
}

@test "--stacks fp gives whole stacks of a command's JVM" {
    perf-jvm record --stacks fp -- "${PLAIN[@]}" "${CHAIN[@]}" 500
    fold --thread 'a-thread-with-a-long-name'
    share_is "" "$CHAIN_FRAMES" 80 <folded
    share_is "$CHAIN_FRAMES" "$WHOLE" 95 <folded
    share_is "$CHAIN_FRAMES" ";call_stub;" 95 <folded
}

@test "start= and stop= leave the phase between them alone, with whole, named stacks" {
    for stacks in dwarf fp; do
        timeout -k 5 180 perf-jvm record --stacks "$stacks" -F 999 \
            --agent start=enter:Watched.measure,stop=exit:Watched.measure -- "${PLAIN[@]}" Watched phases >noted
        fold --thread main
        share_is "" Watched.work_ 90 <folded
        share_is Watched.work_ ";JavaMain;" 95 <folded
        read -r called returned <noted
        all=$(samples <folded)
        fold --thread main --time "$(as_seconds "$called"),$(as_seconds "$returned")"
        equal "$(samples <folded)" "$all"
    done
}

as_seconds() { # NANOSECONDS
    printf '%d.%09d' $(($1 / 1000000000)) $(($1 % 1000000000))
}
