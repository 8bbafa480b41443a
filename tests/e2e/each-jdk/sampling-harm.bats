#!/usr/bin/env bats
# With every sampler on, a full disk, redefinition and the JVM's end leave the program's output and exit code alone.
# paired JDKs: 8 21
# bats file_tags=long
load ../helpers
load ../attaching
load ../bustle

# The code log and the samplers may each say it.
warned_only_of() { # PART OF THE MESSAGE
    contains "$(warnings)" "$1"
    equal "$(warnings | grep -vF "$1")$(warnings | sort | uniq -d)" ""
}

is_valid() { # SIDECAR
    contains "$(perf-jvm dump --check "$1")" valid
}

@test "after the disk has filled and freed up, samples have whole stacks again" {
    start_on_full_disk "${JAVA[@]}" "-agentpath:$AGENT=dir=disk,$SAMPLERS" Bustle
    eventually grep -q 'No space left on device' service.err
    tell "spin 200"
    is_valid "$DISK"/*/*.sidecar

    rm "$DISK/filler"
    record_bustle
    is_valid "$DISK"/*/*.sidecar
    finish_service
    warned_only_of "No space left on device"
}

@test "the samples keep to maxsize=" {
    # It must leave room for the JVM's stubs, which take 430 KB on JDK 8, and more from JDK 21.
    limit=$((JDK_VERSION < 21 ? 480000 : 800000))
    start_service "${JAVA[@]}" -Xint "-agentpath:$AGENT=dir=out,maxsize=$limit,$SAMPLERS" Bustle
    eventually grep -q 'no more samples are taken' service.err
    tell "spin 300"
    finish_service
    warned_only_of maxsize=
    holds "$(cat out/*/* | wc -c) <= $limit"
    has_sampled out/*/*.sidecar
    is_valid out/*/*.sidecar
}

@test "exit, halt and SIGTERM in the midst of sampling" {
    for ending in exit halt exit halt signal; do
        rm -rf out
        start_service "${JAVA[@]}" "-agentpath:$AGENT=dir=out,quiet,$SAMPLERS" Bustle
        eventually has_sampled out/*/*.sidecar
        if [ $ending = signal ]; then
            kill "$SERVICE_PID"
            exits_with "$SERVICE_PID" 143
            SERVICE_PID=
        else
            finish_service $ending
        fi
        equal "$(cat service.err)" ""
        is_valid out/*/*.sidecar
    done
}

@test "a later attach does not write to a thread that has ended since the last detach" {
    start_service env "LD_PRELOAD=$FIXTURES/libquarantine.so" "${JAVA[@]}" Service outlive
    for _ in 1 2 3; do
        perf-jvm attach "$SERVICE_PID" "dir=$PWD/out,quiet,$SAMPLERS" >/dev/null
        eventually samplers_are 1
        perf-jvm detach "$SERVICE_PID" >/dev/null
        tell outlive
    done
    finish_service
    [[ $(tail -1 service.err) =~ ^0\ written\ to,\ of\ [1-9][0-9]*\ freed$ ]] || fail "$(cat service.err)"
}

# A JVM dies only if one thread frees a table of method ids while another reads it, so the test counts each freeing.
@test "stacks in a class that is being redefined make the JVM free no table of ids, from start-up and after an attach" {
    local options=wall=2ms,lock watcher=$FIXTURES/libidtablewatcher.so
    [ "$JDK_VERSION" -lt 11 ] || options+=,alloc
    local command=(env "LD_PRELOAD=$watcher" "${JAVA[@]}" "-agentpath:$watcher" "-javaagent:$FIXTURES/redefiner.jar")
    start_service "${command[@]}" "-agentpath:$AGENT=dir=out,quiet,$options" Editions
    tell "redefine 60"
    finish_service
    has_sampled out/*/*.sidecar
    # From JDK 23 it frees them at a safepoint, which is safe.
    [ "$JDK_VERSION" -ge 23 ] || equal "$(cat service.err)" "0 tables freed"

    # With no option, ids are still made for the events about compiled code.
    start_service "${command[@]}" -XX:Tier3InvocationThreshold=2 -XX:Tier0InvokeNotifyFreqLog=0 \
        "-agentpath:$AGENT=dir=plain,quiet" Editions
    tell "redefine 150"
    finish_service
    [ "$JDK_VERSION" -ge 23 ] || equal "$(cat service.err)" "0 tables freed"

    start_service "${command[@]}" Editions
    tell "redefine 20"
    start_recorder perf.data -F 49 -e "$options"
    tell "redefine 60"
    stop_recorder "$RECORDER"
    finish_service
    [ "$JDK_VERSION" -ge 23 ] || equal "$(cat service.err)" "0 tables freed"
    fold --event wall
    share_is ';Edition.third_[j]' ';Edition.run_[j];Edition.first_[j];Edition.second_[j];Edition.third_[j]' 95 <folded
}

@test "a thread that waits in a replaced method has that method's name and its old line" {
    start_service "${JAVA[@]}" "-javaagent:$FIXTURES/redefiner.jar" Editions
    tell linger
    start_recorder perf.data -F 49 -e wall=5ms
    tell "nap 200"
    stop_recorder "$RECORDER"
    fold --event wall --thread lingerer --lines
    line=$(line_of edition-nap)
    share_is ';[waiting]' ";Edition.second:$((line - 6))_[j];Edition.third:${line}_[j];" 99 <folded
    fold --event wall --thread edition --lines
    share_is LockSupport.park ";Edition.third:$((line + 100))_[j];" 99 <folded
}

# Native Memory Tracking ends a JVM that frees a block which it has not allocated itself.
@test "the JVM frees the table of ids that the agent has made, when it unloads the class" {
    start_service "${JAVA[@]}" -XX:NativeMemoryTracking=summary -Xcheck:jni "-agentpath:$AGENT=dir=out,quiet" \
        "-javaagent:$FIXTURES/redefiner.jar" Editions
    tell unload
    finish_undisturbed
}
