#!/usr/bin/env bats
# The collector must not be able to tell that the agent is there. Its own log is the truth.
# paired JDKs: 11 25
# bats file_tags=long
load ../helpers
load ../attaching
load ../bustle
load ../collectors

GC_LOG=-Xlog:gc:file=gc.log
[ "$JDK_VERSION" -ge 11 ] || GC_LOG=-Xloggc:gc.log

setup_file() {
    list_collectors "$JDK" >"$BATS_FILE_TMPDIR/collectors"
}

needs_live() {
    [ "$JDK_VERSION" -ge 11 ] || skip "not for this JDK"
}

# Each of these follows an allocation that found no room.
failed_allocations() {
    count 'Pause Full|Full GC|Allocation Stall|Out Of Memory|Degenerated' <gc.log
}

# --- A full heap

has_said() { # LINE TIMES
    [ "$(count "^$1\$" <service.out)" -ge "$2" ]
}

tell_glutton() { # full | empty
    local before
    before=$(count "^$1\$" <service.out)
    printf %s "${1:0:1}" >&"$SERVICE_INPUT"
    eventually has_said "$1" $((before + 1))
}

start_glutton() { # FLAG...
    rm -rf service.in out again gc.log*
    mkfifo service.in
    exec {SERVICE_INPUT}<>service.in
    : >service.out
    local flags=(-Xmx32m "$@")
    [[ $* != *UseZGC* || $JDK_VERSION -gt 11 ]] || flags+=(-Xmx80m) # it keeps 36 MB for itself
    # Else it collects a full heap without pause, and takes a minute to give up.
    [[ $* != *UseShenandoahGC ]] || flags+=(-XX:ShenandoahGCHeuristics=static -XX:ShenandoahMinFreeThreshold=0)
    "${JAVA[@]}" "$GC_LOG" "${flags[@]}" Glutton <service.in >service.out 2>service.err 3>&- &
    SERVICE_PID=$!
    eventually has_said ready 1
}

has_ticks() { # NUMBER
    [ "$(ticks)" -ge "$1" ]
}

ticks() {
    perf-jvm dump out/*/*.sidecar 2>/dev/null | count '^[0-9]+ tick '
}

survives_full_heap() { # FLAG...
    start_glutton "$@"
    perf-jvm attach "$SERVICE_PID" "dir=$PWD/out,quiet,$SAMPLERS" >/dev/null
    tell_glutton full
    # The sampler may have begun an object while there was room.
    eventually has_ticks $(($(ticks) + 2))
    local before
    before=$(failed_allocations)
    eventually has_ticks $(($(ticks) + 2))
    perf-jvm detach "$SERVICE_PID" >/dev/null
    eventually samplers_are 0
    perf-jvm attach "$SERVICE_PID" "dir=$PWD/again,quiet,$SAMPLERS" >/dev/null
    equal "$(sampler_threads) samplers, $(failed_allocations) failed" "0 samplers, $before failed"
    holds "$before > 0"

    tell_glutton empty
    eventually samplers_are 1
    perf-jvm detach "$SERVICE_PID" >/dev/null
    printf q >&"$SERVICE_INPUT"
    exits_with "$SERVICE_PID" 7
    SERVICE_PID=
    equal "$(paste -sd' ' service.out)" "ready full empty"
    equal "$(grep -v 'warning: Option UseConcMarkSweepGC' service.err || true)" ""
    contains "$(perf-jvm dump again/*/*.sidecar)" " tick "
}

@test "no object is made in a full heap, and the samplers of an attach wait for room, with each collector" {
    while read -r -a flags; do
        echo "with ${flags[*]}, after $SECONDS s"
        survives_full_heap "${flags[@]}"
    done <"$BATS_FILE_TMPDIR/collectors"
}

@test "the first attach makes no object in a full heap, and the readers say why samples are missing" {
    start_glutton -XX:+UseG1GC -XX:+StartAttachListener
    tell_glutton full
    before=$(failed_allocations)
    start_recorder perf.data -F 49 -e "$SAMPLERS"
    equal "$(failed_allocations)" "$before"
    tell_glutton empty
    eventually samplers_are 1
    stop_recorder "$RECORDER"
    fold --event wall
    contains "$(cat messages)" "the heap of JVM $SERVICE_PID was nearly full"
    contains "$(cat folded)" ";Glutton.enter_[j];[lock "
}

@test "the attach listener is not started in a full heap where an OutOfMemoryError has consequences" {
    start_glutton -XX:+UseSerialGC -XX:OnOutOfMemoryError=true
    tell_glutton full
    before=$(failed_allocations)
    refuses_attach "still has a full heap"
    equal "$(failed_allocations)" "$before"
    tell_glutton empty
    perf-jvm attach "$SERVICE_PID" "dir=$PWD/out,quiet"
    has_agent
}

# --- live

# Prints the number of pauses, and the mean of the megabytes in use after them.
summarize_pauses() {
    sed -n 's/.*Pause .*->\([0-9]*\)M.*/\1/p' gc.log | awk '{ sum += $1 } END { print NR, sum / NR }'
}

record_buffers() { # EVENT FLAG...
    rm -f gc.log
    perf-jvm record -F 49 -e "$1" -- "${JAVA[@]}" -Xms256m "$GC_LOG" "${@:2}" Heap 'buffers 480' hold 'buffers 480' \
        'exit 0' >output 2>record.log || fail "$(cat output record.log)"
}

@test "with live, G1 frees large arrays as it does with alloc alone, and a leak of them is found" {
    needs_live
    record_buffers alloc -XX:+UseG1GC
    read -r plain_pauses plain_used < <(summarize_pauses)
    record_buffers live -XX:+UseG1GC
    read -r pauses used < <(summarize_pauses)
    holds "$plain_pauses >= 5 && $pauses <= 1.2 * $plain_pauses && $used <= 1.2 * $plain_used"
    equal "$(failed_allocations)" 0
    # Of 60 that are kept, the last few have met no collection. Each is sampled with a chance of 86%.
    fold --event live
    holds "$(samples ';Heap.hoard_' <folded) >= 35 * 2 ^ 20 && $(samples ';Heap.hoard_' <folded) <= 70 * 2 ^ 20"
    holds "$(samples ';Heap.buffer_' <folded) <= 3 * 2 ^ 20"
}

@test "a large array counts as live while it is locked, and after a full collection, and no longer once it is dead" {
    needs_live
    start_service "${JAVA[@]}" -XX:+UseG1GC Heap
    start_recorder kept.data -F 49 -e live,alloc=16K
    first=$RECORDER
    start_recorder dropped.data -F 49 -e live,alloc=16K
    tell 'flood 64' # the thread's next distance is drawn from the new interval
    tell 'buffers 64'
    tell hold
    tell collect
    stop_recorder "$first"
    tell drop
    tell collect
    stop_recorder "$RECORDER"
    fold -i kept.data --event live --weight samples
    equal "$(samples ';Heap.hoard_' <folded)" 4
    fold -i dropped.data --event live --weight samples
    equal "$(samples ';Heap.hoard_' <folded)" 1
}

@test "with generational ZGC live is off, alloc goes on, and both the agent and the readers say why" {
    [ "$JDK_VERSION" -ge 21 ] || skip "not for this JDK"
    flags=(-XX:+UseZGC)
    [ "$JDK_VERSION" -ge 24 ] || flags+=(-XX:+ZGenerational)
    start_service "${JAVA[@]}" "${flags[@]}" "-agentpath:$AGENT=live" Heap
    contains "$(warnings)" "live would make generational ZGC keep garbage"
    start_recorder perf.data -F 49 -e live,alloc=64K
    tell 'cache 32'
    holds "$(jattach "$SERVICE_PID" threaddump | sed -n 's/^JNI global refs: .*, weak refs: //p') < 50"
    stop_recorder "$RECORDER"
    run perf-jvm fold --event live
    contains "$output" "live was off in JVM $SERVICE_PID, because it uses generational ZGC"
    lacks "$output" GC.run
    fold --event alloc
    holds "$(samples ';Heap.cache_' <folded) >= 24 * 2 ^ 20"
}
