#!/usr/bin/env bats
# Attach and detach, on every JDK.
# paired JDKs: 8 21
load ../helpers

start_plain() {
    start_service "${JAVA[@]}" -XX:CompileCommand=quiet '-XX:CompileCommand=dontinline,*.steady' "$@" Service "spin 100"
}

holds_no_files() {
    lacks "$(ls -l "/proc/$SERVICE_PID/fd")$(cat "/proc/$SERVICE_PID/maps")" java-jit-
}

@test "attach before perf starts names old code and new" {
    start_plain
    folder=$(perf-jvm attach "$SERVICE_PID")
    equal "$folder/jit-$SERVICE_PID.dump" "$(the_dump "$PWD")"
    start_perf "$SERVICE_PID"
    tell "spin 100"
    tell "load Later 150"
    stop_perf
    inject # while the JVM runs
    holds "$(leaves | count '\sService\.steady\(\)') >= 10 && $(leaves | count '\sLater\.') >= 10"
    all_is_named
    finish_service
}

@test "attach while perf runs names the samples from then on, and detach leaves nothing open" {
    start_plain
    start_perf "$SERVICE_PID"
    perf-jvm attach "$SERVICE_PID" dir=first
    tell "spin 200"
    stop_perf
    equal "$(perf-jvm detach "$SERVICE_PID")" "$(dirname "$(the_dump "$PWD/first")")"
    holds_no_files
    contains "$(perf-jvm dump "$(the_dump first)" | tail -1)" " close "
    inject
    holds "$(leaves | count '\sService\.steady\(\)') >= 50"

    size=$(cat first/*/* | wc -c)
    tell "load Between 50"
    perf-jvm attach "$SERVICE_PID" dir=second
    contains "$(names_in "$(the_dump second)")" "Between.work()"
    equal "$(cat first/*/* | wc -c)" "$size"
    finish_service
}

@test "jattach and jcmd load the agent, and attaching again with another copy is harmless" {
    start_plain
    cp "$AGENT" copy.so
    jattach "$SERVICE_PID" load "$AGENT" true "dir=$PWD/out,quiet"
    jattach "$SERVICE_PID" load "$PWD/copy.so" true "dir=$PWD/other"
    contains "$(warnings)" "already running, with its jitdump in $PWD/out/"
    jattach "$SERVICE_PID" load "$PWD/copy.so" true detach
    holds_no_files
    if [ "$JDK_VERSION" -ge 9 ]; then
        contains "$("$JDK/bin/jcmd" "$SERVICE_PID" JVMTI.agent_load "$AGENT" "\"dir=$PWD/jcmd,quiet\"")" "return code: 0"
        contains "$(names_in "$(the_dump jcmd)")" "Service.steady()"
    fi
    finish_service
    contains "$(perf-jvm dump --check "$(the_dump out)")" valid
    [ ! -e other ]
}

@test "naming the agent twice at start-up, and a copy too, gives one dump" {
    cp "$AGENT" copy.so
    JAVA_TOOL_OPTIONS=-agentpath:$AGENT start_plain "-agentpath:$AGENT" "-agentpath:$PWD/copy.so"
    finish_service
    equal "$(the_dump | wc -l) $(warnings)" "1 "
    contains "$(perf-jvm dump --check "$(the_dump)")" valid
}

@test "a failed attach leaves the JVM as it was" {
    start_plain
    run jattach "$SERVICE_PID" load "$AGENT" true bogus
    contains "$(warnings)" 'unknown option "bogus"'
    run perf-jvm attach "$SERVICE_PID" dir=/proc/nowhere
    equal "$status" 1
    contains "$output" "cannot write its files (No such file or directory); name a folder with dir=PATH"
    holds_no_files
    tell "load After 50"
    finish_service
}

@test "200 cycles of attach and detach during heavy compilation do no harm, and leave no memory" {
    start_plain -XX:ReservedCodeCacheSize=16m
    tell churn
    descriptors=$(find "/proc/$SERVICE_PID/fd" -lname '*' ! -lname '*.class' ! -lname 'socket:*' | wc -l)
    more=(events=ClassLoad+GarbageCollectionStart unwind)
    for cycle in $(seq 200); do
        jattach "$SERVICE_PID" load "$BUILD/libperf-jvmti-heap.so" true "dir=$PWD/out,quiet,${more[cycle % 10]:-}" >/dev/null
        jattach "$SERVICE_PID" load "$BUILD/libperf-jvmti-heap.so" true detach >/dev/null
        perf-jvm dump --check out/*/jit-*.dump >/dev/null || fail "cycle $cycle"
        rm -r out
    done
    holds "$(find "/proc/$SERVICE_PID/fd" ! -lname '*.class' ! -lname 'socket:*' | wc -l) <= $descriptors + 3"
    finish_service
    equal "$(warnings)" ""
    equal "$(awk '$1 == "heap" { print ($2 > 10000), $3 }' service.err)" "1 0"
}

@test "the agent is clean under -Xcheck:jni with each collector" {
    for collector in G1 Z Shenandoah; do
        flags=(-XX:+UnlockExperimentalVMOptions "-XX:+Use${collector}GC")
        if ! "${JAVA[@]}" "${flags[@]}" -version 2>/dev/null; then
            holds "$JDK_VERSION < 17" # later ones have all three
            continue
        fi
        # JDK 8's launcher draws warnings of its own.
        without=$("${JAVA[@]}" "${flags[@]}" -Xcheck:jni Churn 1 1 | sed 's/loaded 1/loaded 210/')
        run "${JAVA[@]}" "${flags[@]}" -Xcheck:jni "-agentpath:$AGENT=dir=$collector,quiet" Churn 210 3
        equal "$status:$output" "0:$without"
        contains "$(perf-jvm dump --check "$(the_dump $collector)")" valid
        holds "$(names_in "$(the_dump $collector)" | count '^C[0-9]+\.work') >= 20"
    done
}

@test "after the disk has filled and freed up, the code that was missed is written" {
    start_on_full_disk "${JAVA[@]}" "-agentpath:$AGENT=dir=disk" -Xbatch Service
    for class in Fill{1..6} Missed; do tell "load $class 20"; done
    eventually grep -q 'No space left on device; new code goes unnamed until writing works again' service.err
    contains "$(perf-jvm dump --check "$(the_dump "$DISK")")" valid
    lacks "$(names_in "$(the_dump "$DISK")")" Missed.work

    rm "$DISK/filler"
    is_recovered() {
        tell "load Fresh$RANDOM 20"
        names_in "$(the_dump "$DISK")" | grep -F Missed.work >/dev/null
    }
    eventually is_recovered
    contains "$(perf-jvm dump --check "$(the_dump "$DISK")")" valid
    finish_service
    equal "$(warnings | wc -l)" 1
}

@test "flags are the JVM's own, not words on its command line" {
    echo +DisableAttachMechanism >flags
    start_plain -XX:-UsePerfData -XX:Flags=flags
    run perf-jvm attach "$SERVICE_PID"
    contains "$status:$output" "1:perf-jvm: JVM $SERVICE_PID has attach disabled"
    finish_service

    start_plain -XX:-UsePerfData -Dnote=-XX:+DisableAttachMechanism -Dother=-XX:-PreserveFramePointer
    perf-jvm record -p "$SERVICE_PID" -d 0.1
    equal "$(perf-jvm dump perf.data.jvm/*/*.sidecar | count '^[0-9]+ frames ')" 0
    finish_service
    equal "$(warnings)" ""

    start_plain -XX:-PreserveFramePointer -Dnote=-XX:+PreserveFramePointer
    perf-jvm record -p "$SERVICE_PID" -d 0.1
    holds "$(perf-jvm dump perf.data.jvm/*/*.sidecar | count '^[0-9]+ frames ') > 0"
    finish_service
}
