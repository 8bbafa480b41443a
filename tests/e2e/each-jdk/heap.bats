#!/usr/bin/env bats
# The events alloc and live, against the bytes that the JVM itself has counted.
# paired JDKs: 8 11 25
# bats file_tags=long

load ../helpers
load ../attaching

# Each site gets some 2,000 samples, so chance accounts for about 2%.
INTERVAL=64K
HEAP=("${JAVA[@]}" -XX:+UnlockExperimentalVMOptions)
[ "$JDK_VERSION" -lt 21 ] || HEAP+=(-XX:+EnableDynamicAgentLoading)
# A concurrent collector with which live works.
CONCURRENT=Z
[ "$JDK_VERSION" -lt 24 ] || CONCURRENT=Shenandoah

needs_sampling() {
    [ "$JDK_VERSION" -ge 11 ] || skip "not for this JDK"
}

record_heap() { # EVENTS JAVA_FLAG COMMAND...
    perf-jvm record -F 49 -e "$1" -- "${HEAP[@]}" "$2" Heap "${@:3}" 'exit 0' >output 2>record.log ||
        fail "$(cat output record.log)"
}

bytes_at() { # SITE
    samples ";Heap.$1_[j];" <folded
}

weighs_right() { # PERCENT SITE...
    local site truth
    for site in "${@:2}"; do
        truth=$(sed -n "s/^$site //p" allocated)
        holds "$truth > 0 && ($(bytes_at "$site") / $truth - 1) ^ 2 <= ($1 / 100) ^ 2" || fail "at $site" || return
    done
}

leak_stands_out() {
    holds "$(bytes_at leak) >= 0.9 * $(samples <folded)"
    weighs_right 20 leak
}

has_written_survivors() { # RECORDING MEGABYTES, of the objects that Heap.leak and Heap.cache make
    perf-jvm dump "$1".jvm/*/*.sidecar 2>/dev/null | awk -F= -v least="$2" '
        /^  kept .* size=10[23][0-9] / { bytes += $NF }
        END { exit bytes < least * 2 ^ 20 }'
}

weak_references() {
    jattach "$SERVICE_PID" threaddump | sed -n 's/^JNI global refs: .*, weak refs: //p'
}

@test "objects from 32 bytes to 4 MB weigh what they took, with each collector" {
    needs_sampling
    for collector in G1 Parallel Z; do
        record_heap alloc=$INTERVAL -XX:+Use${collector}GC 'sites 128'
        fold --event alloc
        weighs_right 10 tiny medium large huge || fail "with $collector"
    done
    # shellcheck disable=SC2016 # the name of a class
    share_is ';Heap.tiny_[j];' ';Heap.tiny_[j];[new Heap$Small] ' 99 <folded
    share_is ';Heap.large_[j];' ';Heap.large_[j];[new byte[]] ' 99 <folded
    share_is ';Heap.huge_[j];' ';Heap.huge_[j];[new java.lang.String[]] ' 99 <folded
    fold --event alloc --lines
    # shellcheck disable=SC2016
    share_is '[new Heap$Small]' "Heap.tiny:$(line_of heap-tiny)_[j];[new" 99 <folded
}

@test "short-lived threads, and large objects among small ones, weigh what they took" {
    needs_sampling
    start_service "${HEAP[@]}" -XX:+UseG1GC "-agentpath:$AGENT=quiet,alloc=128K" Heap 'mix 300' forget
    start_recorder perf.data -F 49 -e alloc=128K
    tell 'mix 1400' # large objects come out some 4% low, which leaves less room for chance
    tell 'threads 1200'
    stop_recorder "$RECORDER"
    finish_undisturbed
    fold --event alloc
    # JDK 11 does not sample the rest of a TLAB once an object has found no room in it.
    weighs_right "$((JDK_VERSION > 11 ? 10 : 25))" tiny medium large brief
}

@test "threads that allocate little are not charged for an attach or for collections" {
    needs_sampling
    start_service "${HEAP[@]}" -XX:+UseG1GC Heap 'tricklers 100' round collect
    start_recorder perf.data -F 49 -e alloc
    for _ in 1 2 3 4 5 6; do
        tell round
        tell collect
    done
    tell 'flood 32'
    stop_recorder "$RECORDER"
    fold --event alloc
    # They took 0.6 MB, which is one sample or so.
    holds "$(bytes_at medium) > 0 && $(bytes_at trickle) < 5 * 2 ^ 20"
}

@test "a leak stands out from garbage and from a cache that was emptied, on attach and under -Xcheck:jni" {
    needs_sampling
    for collector in G1 "$CONCURRENT"; do
        start_service "${HEAP[@]}" "-XX:+Use${collector}GC" -Xcheck:jni Heap
        start_recorder "$collector.data" -F 49 -e live,alloc=$INTERVAL
        tell 'cache 32'
        tell 'flood 4'
        tell collect
        eventually has_written_survivors "$collector.data" 20
        tell evict
        tell 'leak 24'
        tell collect
        stop_recorder "$RECORDER"
        has_no_agent
        holds "$(weak_references) < 50" # the leak alone had some 400
        finish_undisturbed
        fold -i "$collector.data" --event live
        leak_stands_out || fail "with $collector"
        fold -i "$collector.data" --event alloc
        holds "$(bytes_at leak) < 0.1 * $(samples <folded)"
    done
}

@test "what was live is known after the JVM is killed, and references keep no class loaded" {
    needs_sampling
    start_service "${HEAP[@]}" -XX:+UseG1GC "-agentpath:$AGENT=quiet,live,alloc=$INTERVAL" Heap
    tell unload
    tell 'leak 24'
    start_recorder perf.data -F 49 -e live
    tell collect
    tell 'flood 1'
    eventually has_written_survivors perf.data 17
    kill -9 "$SERVICE_PID"
    exits_with "$RECORDER" 0
    fold --event live
    holds "$(bytes_at leak) >= 0.9 * $(samples <folded) && $(bytes_at leak) >= 17 * 2 ^ 20"
}

@test "live forces no collection, and says how to ask for one" {
    needs_sampling
    start_service "${HEAP[@]}" -XX:+UseSerialGC -Xms256m -Xmn200m -Xlog:gc:file=gc.log Heap
    start_recorder perf.data -F 49 -e live
    tell 'cache 16'
    stop_recorder "$RECORDER"
    run perf-jvm fold --event live
    contains "$output" "run \"jcmd $SERVICE_PID GC.run\""
    lacks "$output" Heap.cache
    lacks "$(cat gc.log)" Pause
}

@test "a flood raises the interval, and the weights follow" {
    needs_sampling
    record_heap alloc=4K -XX:+UseParallelGC 'flood 2000' 'flood 2000'
    fold --event alloc
    contains "$(cat messages)" "allocated so fast that the agent took a sample only every"
    weighs_right 10 medium
}

@test "a long interval leaves no thread unseen by the next recording" {
    needs_sampling
    start_service "${HEAP[@]}" -XX:+UseG1GC Heap
    start_recorder first.data -F 49 -e alloc=1G
    tell 'flood 64'
    stop_recorder "$RECORDER"
    start_recorder perf.data -F 49 -e alloc=$INTERVAL
    tell 'cache 32'
    stop_recorder "$RECORDER"
    fold --event alloc
    holds "$(bytes_at cache) >= 24 * 2 ^ 20"
}

@test "a virtual thread's allocations have its own stack" {
    [ "$JDK_VERSION" -ge 21 ] || skip "not for this JDK"
    start_service "${HEAP[@]}" Heap virtual
    start_recorder perf.data -F 49 -e alloc=$INTERVAL
    tell virtual
    stop_recorder "$RECORDER"
    fold --event alloc
    holds "$(bytes_at medium) > 0.8 * 50 * 2 ^ 20"
    share_is ';Heap.medium_[j];' '[virtual thread];' 100 <folded
    share_is ';Heap.medium_[j];' ';Heap.onVirtualThread_[j];' 100 <folded
    lacks "$(grep -F Heap.medium folded)" ForkJoin
}

@test "the capability is held only while it is wanted, and another agent's is respected" {
    needs_sampling
    start_service "${HEAP[@]}" "-agentpath:$AGENT=quiet" Heap
    start_recorder first.data -F 49 -e alloc
    lacks "$(jattach "$SERVICE_PID" load "$FIXTURES/libheapsampler.so" true 2>&1)" "return code: 0"
    stop_recorder "$RECORDER"
    contains "$(jattach "$SERVICE_PID" load "$FIXTURES/libheapsampler.so" true 2>&1)" "return code: 0"
    start_recorder second.data -F 49 -e live
    tell 'flood 64'
    stop_recorder "$RECORDER"
    run perf-jvm fold -i second.data --event alloc
    contains "$output" "were not sampled, because another agent was doing that"
    lacks "$output" Heap.medium
    run "${HEAP[@]}" "-agentpath:$FIXTURES/libheapsampler.so" "-agentpath:$AGENT=alloc" Heap 'flood 1' 'exit 7'
    contains "$status:$output" "7:"
    contains "$output" "perf-jvm: another agent samples allocations"
}

@test "JDK 8 goes on without, and says so" {
    [ "$JDK_VERSION" -lt 11 ] || skip "not for this JDK"
    run "${HEAP[@]}" "-agentpath:$AGENT=live" Heap 'flood 1' 'exit 7'
    equal "$status" 7
    contains "$output" "perf-jvm: alloc and live need JDK 11 or later"
    record_heap alloc -XX:+UseG1GC 'flood 64'
    run perf-jvm fold --event alloc
    contains "$output" "cannot sample allocations; that needs JDK 11 or later"
}
