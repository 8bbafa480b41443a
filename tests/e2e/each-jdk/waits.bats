#!/usr/bin/env bats
# wall, lock and lock-holder, on a program that times itself.
# paired JDKs: 8 25
# shellcheck disable=SC2034 # the helpers use these variables

load ../helpers
load ../attaching

[ "$JDK_VERSION" -lt 21 ] || JAVA+=(-XX:+EnableDynamicAgentLoading)

play() { # SCENE EVENTS [JVM FLAG...]: starts the program under "perf-jvm record"
    perf-jvm record -e "$2" -- "${JAVA[@]}" "${@:3}" Waits "$1" >measured 2>record.log 3>&- &
    RECORDER=$!
    CHILDREN=$RECORDER
    eventually test -e ready
}

play_unwatched() { # SCENE
    "${JAVA[@]}" -Xcheck:jni Waits "$1" >measured 2>&1 3>&- &
    JVM=$!
    CHILDREN=$JVM
    eventually test -e ready
}

teardown() {
    touch stop
    stop_children
}

listing() {
    perf-jvm dump perf.data.jvm/java-jit-*/*.sidecar 2>/dev/null || true
}

has_entries() { # COUNT PATTERN
    [ "$(listing | count "$2")" -ge "$1" ] || { sleep 0.3 && false; }
}

end_after() { # COUNT PATTERN: once the sidecar's listing has so many such lines
    eventually has_entries "$@"
    touch stop
    exits_with "$RECORDER" 0
}

end_after_seconds() {
    sleep "$1"
    touch stop
    exits_with "$RECORDER" 0
}

measured() { # PATTERN: the sum of the program's totals whose keys match
    awk -v "pattern=^$1\$" '$1 ~ pattern { sum += $2 } END { printf "%.0f\n", sum }' measured
}

of_thread() { # NAME
    grep -F "java;$1;" folded || true
}

is_near() { # ACTUAL EXPECTED TOLERANCE
    holds "$2 > 0 && $1 - $2 <= $3 && $2 - $1 <= $3"
}

# Each thread that timed its life. One whose life is short may differ by what it does before and after its own timing.
lives_add_up() {
    local name life
    holds "$(count '\.life ' <measured) > 0"
    while read -r name life; do
        is_near "$(of_thread "$name" | samples)" "$life" "0.03 * $life"
    done < <(sed -n 's/\.life / /p' measured)
}

SAFEPOINT_LOG=(-Xlog:safepoint:file=safepoints)
[ "$JDK_VERSION" -ge 11 ] || SAFEPOINT_LOG=(-XX:+PrintGCApplicationStoppedTime -Xloggc:safepoints)

# The busy thread's pauses are those of the JVM's log, less what it may have spent on its way to them.
pauses_match() {
    local stopped paused slack
    stopped=$(sed -nE 's/.*were stopped: ([0-9.]+) seconds.*/\1e9/p; s/.*Total: ([0-9]+) ns.*/\1/p' safepoints | samples)
    slack=$(sed -nE 's/.*threads took: ([0-9.]+) seconds.*/\1e9/p; s/.*Reaching safepoint: ([0-9]+) ns.*/\1/p' safepoints | samples)
    paused=$(of_thread busy | samples ';[JVM pause] ')
    holds "$stopped > 0.05 * $(measured busy.life)"
    # A thread that is still waiting for a CPU when the next pause begins goes on waiting for that.
    holds "$paused <= 1.02 * $stopped && $paused >= 0.75 * ($stopped - $slack - $(measured busy.queued))"
}

# Within 2 points. On a loaded machine the sampler waits for a CPU too, and its ticks are less than random.
shares_match() { # THREADS METHOD...
    local tolerance method
    tolerance="0.02 * $(measured "$1.life") + 0.5 * $(measured "$1.queued")"
    for method in "${@:2}"; do
        is_near "$(samples ";Waits.${method}_[j]" <folded)" "$(measured "$method")" "$tolerance"
    done
}

@test "each kind of wait has its share, its mark and its line, and each thread's time adds up to its life" {
    play shares wall=20ms
    end_after 9000 ' stack=[0-9]+$'
    fold --by-thread
    shares_match 'worker-.*' nap idle poll call blink
    lives_add_up
    share_is ';Waits.nap_[j]' ';[sleeping] ' 95 <folded
    share_is ';Waits.idle_[j]' ';[waiting] ' 95 <folded
    share_is ';Waits.poll_[j]' ';[waiting] ' 95 <folded
    share_is ';Waits.call_[j]' ';[in native] ' 90 <folded
    fold --lines
    share_is ';[sleeping] ' ";Waits.nap:$(line_of waits-nap)_[j];java.lang.Thread.sleep" 95 <folded
}

@test "running time is perf's, under the same frames as the waits, and native code that computes is no wait" {
    play mixed wall=10ms
    end_after_seconds 3
    fold --by-thread
    shares_match mixed compute squeeze nap
    lives_add_up
    share_is ';Waits.squeeze_[j]' ';java.util.zip.Deflater.deflate' 90 <folded
    holds "$(samples '[in native]' < <(of_thread mixed)) <= 0.02 * $(measured mixed.life)"
    holds "$(samples '[truncated]' < <(of_thread mixed)) <= 0.05 * $(measured mixed.life)"
    # With one root, a flame graph has one tower.
    equal "$(of_thread mixed | grep -E 'Waits\.(compute|squeeze|nap)_' | grep -vF '[truncated]' | cut -d';' -f3 | sort -u)" \
        'java.lang.Thread.run_[j]'
    lacks "$(cat folded)" '_[i]'
}

@test "with more busy threads than cores, the rest of their time is spent waiting for a CPU" {
    play crowd wall
    end_after_seconds 3
    fold --by-thread
    lives_add_up
    local life
    life=$(measured 'busy-.*life')
    is_near "$(grep '^java;busy-' folded | samples ';[waiting for a CPU] ')" "$(measured 'busy-.*queued')" "0.02 * $life"
    holds "$(measured 'busy-.*queued') > 0.5 * $life"
}

@test "a collection is a pause for a thread that has work, not for one that sleeps through it, and is a span" {
    play collections wall -XX:+UseSerialGC -Xms256m "${SAFEPOINT_LOG[@]}"
    end_after 6 '^  from='
    fold --by-thread
    lives_add_up
    pauses_match
    share_is 'java;sleeper;' ';[sleeping] ' 90 <folded
    fold --event cpu --during gc --by-thread
    share_is 'java;' 'java;VM Thread;' 80 <folded
}

@test "a safepoint that is not the collector's is a pause too" {
    play dumps wall "${SAFEPOINT_LOG[@]}"
    end_after_seconds 2
    fold --by-thread
    lives_add_up
    pauses_match
}

@test "threads that live for less than an interval are accounted for, and have stacks" {
    play brief wall
    end_after 100 ' ended$'
    fold --by-thread
    is_near "$(of_thread brief | samples)" "$(measured brief.life)" "0.05 * $(measured brief.life)"
    # Up to JDK 15 each look takes a safepoint, and those are rationed.
    share_is 'java;brief;' ';Waits.nap_[j]' $((JDK_VERSION < 16 ? 1 : 60)) <folded
}

# A lock has no holder while the next one waits for a CPU, which on a loaded machine is long.
holder_is() { # MARK METHOD WORK THREAD
    local right=";Waits.$2_[j];Waits.$3_[j]"
    share_is "$1" "$right" "95 * $(measured "$2.held") / $(measured "$4.life")" <folded
    grep -vE '\[(no single holder|not sampled)\]' folded | share_is "$1" "$right" 97
}

@test "lock has the waits for monitors and for locks, by class, and no others; lock-holder has their cause" {
    play locks lock,wall=20ms
    end_after 3000 ' locked-out '
    fold --event wall --by-thread
    shares_match '(poster|auditor)-.*' post audit
    fold --by-thread --lines
    share_is ";Waits.post:" ";Waits.post:$(line_of waits-post)_[j];[lock Waits\$Ledger] " 95 <folded
    share_is ';Waits.audit:' ';[lock java.util.concurrent.locks.ReentrantLock] ' 95 <folded
    local waited
    waited=$(samples <folded)
    holds "$(grep -E '^java;(poster|auditor)-' folded | samples) >= 0.99 * $waited"
    fold --event lock-holder --by-thread
    is_near "$(samples <folded)" "$waited" "0.03 * $waited"
    # shellcheck disable=SC2016 # the class's name
    holder_is '[lock Waits$Ledger]' post slowQuery poster-0
    holder_is 'ReentrantLock] ' audit crunch auditor-0
    lacks "$(grep -F Waits.slowQuery folded)" 'java;auditor'
}

@test "threads that were blocked before the attach are covered, with their locks and holders, and cost no bytes" {
    play_unwatched stuck
    start_recorder perf.data -e lock --stacks fp
    eventually has_entries 5 ' tick '
    touch notify
    eventually has_entries 4 ' locked-out .* class=[1-9]'
    eventually has_entries 25 ' tick '
    stop_recorder "$RECORDER"
    fold --by-thread
    # shellcheck disable=SC2016 # the class's name
    share_is 'java;blocked;' ';Waits.enter_[j];[lock Waits$Ledger] ' 100 <folded
    share_is 'java;reader;' ';[lock java.util.concurrent.locks.ReentrantReadWriteLock] ' 100 <folded
    share_is 'java;stamper;' ';[lock java.util.concurrent.locks.StampedLock] ' 100 <folded
    share_is 'java;notified;' ';[lock int[]] ' 100 <folded
    fold --event lock-holder --by-thread
    share_is 'Ledger] ' 'java;hoarder;' 100 <folded
    share_is 'ReadWriteLock] ' ';Waits.hoard_[j];Waits.nap_[j];' 100 <folded
    share_is 'StampedLock] ' ';[no single holder];' 100 <folded
    share_is 'int[]] ' 'java;notifier;' 90 <folded
    fold --event wall --by-thread
    share_is 'java;deep;' 'java;deep;[truncated];Waits.descend_[j];' 99 <folded
    is_near "$(of_thread hoarder | samples)" "$(of_thread main | samples)" "0.03 * $(of_thread main | samples)"
    local hoarder
    hoarder=$(listing | sed -n 's/.* tid=\([0-9]*\) name=hoarder$/\1/p' | sort -u)
    holds "$(listing | count "^  tid=$hoarder ") <= 2"
    touch stop
    exits_with "$JVM" 0
    # JDK 8's launcher draws that warning by itself.
    equal "$(grep -v 'required to from CallStaticObjectMethod$' measured)" ""
}

@test "a pinned virtual thread has its own stack, also as a lock's holder" {
    [ "$JDK_VERSION" -ge 21 ] || skip "not for this JDK"
    play virtual lock -Xcheck:jni
    end_after 25 ' tick '
    fold --event wall
    share_is '.lockAndSleep_[j];Waits.nap' 'java;[virtual thread];' 100 <folded
    holds "$(samples '.lockAndSleep_[j];Waits.nap' <folded) > 500000000"
    fold --event lock-holder
    share_is 'ReentrantLock] ' '.lockAndSleep_[j];' 90 <folded
    share_is 'ReentrantLock] ' 'java;[virtual thread];' 90 <folded
}

@test "the sampler slows itself to under 5% of a core and 1% of the time, says so, and ends at the detach" {
    play_unwatched dear
    start_recorder perf.data -e wall=1ms --stacks fp
    eventually has_entries 2 ' notice '
    local sampler ticks first last
    sampler=$(listing | sed -n 's/.* tid=\([0-9]*\) name=perf-jvm sampler$/\1/p')
    eventually has_entries 3 ' notice '
    read -r ticks _ <"/proc/$JVM/task/$sampler/schedstat"
    stop_recorder "$RECORDER"
    read -r first last < <(listing | sed -n 's/.* sampling time=\([0-9]*\) .*/\1/p' | paste -sd' ')
    # It may be in debt for one tick, and has an allowance for the first.
    holds "$ticks <= 0.05 * ($last - $first) + 150000000"
    contains "$(cat perf.data.log)" "slowed itself"
    fold --by-thread
    holds "$(of_thread dear | samples ';[JVM pause] ') <= 0.01 * $(of_thread dear | samples) + 200 * 100000000"
    eventually test ! -e "/proc/$JVM/task/$sampler"
}
