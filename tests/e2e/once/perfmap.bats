#!/usr/bin/env bats
# The perfmap option, and the agent's memory over a long run.
# bats file_tags=long
load ../helpers

teardown() {
    stop_children
    rm -f "${map:-}"
}

start_without_agent() {
    start_service "${JAVA[@]}" Service "spin 50"
    map=/tmp/perf-$SERVICE_PID.map
}

@test "perf names Java code from the map alone, which is current after each load" {
    start_service "${JAVA[@]}" "-agentpath:$AGENT=perfmap" -Xbatch Service
    map=/tmp/perf-$SERVICE_PID.map
    start_perf "$SERVICE_PID"
    tell "load Mapped 200"
    stop_perf
    holds "$(leaves perf.data | count '\sMapped\.(run|work)\(\).*\.map$') >= 10"
    equal "$(grep -cvE '^[0-9a-f]+ [0-9a-f]+ .' "$map" || true)" 0
}

@test "a second attach adds the map, with the code from before" {
    start_without_agent
    perf-jvm attach "$SERVICE_PID"
    perf-jvm attach "$SERVICE_PID" perfmap
    contains "$(cat "$map")" "Service.steady()"
}

@test "no two live lines of the map overlap, though addresses are reused" {
    "${JAVA[@]}" -XX:ReservedCodeCacheSize=4m "-agentpath:$AGENT=perfmap" Churn 1500 1
    pid=$(the_dump | sed -E 's/.*jit-([0-9]+).dump/\1/')
    map=/tmp/perf-$pid.map
    holds "$(count '^0+ 0+ C[0-9]' <"$map") > 100"
    sort "$map" | perl -ane '$start = hex $F[0]; die "overlap: $_" if $start < $end; $end = $start + hex $F[1]'
}

@test "the map is never written through a link, nor into a FIFO" {
    start_without_agent
    echo precious >target
    for make in "ln -s $PWD/target" "ln target" mkfifo; do
        rm -f "$map"
        $make "$map"
        perf-jvm attach "$SERVICE_PID" perfmap
        perf-jvm detach "$SERVICE_PID"
    done
    equal "$(cat target)" precious
    equal "$(warnings | count 'no perf map is kept')" 3
    finish_service
}

@test "the map is never written into another user's file" {
    needs_root
    start_without_agent
    echo precious >"$map"
    chown 65534 "$map"
    perf-jvm attach "$SERVICE_PID" perfmap
    equal "$(cat "$map")" precious
    contains "$(warnings)" "no perf map is kept"
}

@test "the agent's heap follows live code: it is flat between 2,000 and 20,000 classes" {
    for classes in 2000 20000; do
        "${JAVA[@]}" -XX:ReservedCodeCacheSize=4m -XX:TieredStopAtLevel=1 -Xbatch -XX:-UseOnStackReplacement \
            -XX:Tier3InvocationThreshold=20 -XX:Tier3MinInvocationThreshold=20 -XX:Tier0InvokeNotifyFreqLog=3 \
            "-agentpath:$BUILD/libperf-jvmti-heap.so=dir=$classes,quiet" Churn $classes 1 2>$classes.log
        holds "$(names_in "$(the_dump $classes)" | count '^C[0-9]+\.work') >= 0.9 * $classes"
    done
    cat 2000.log 20000.log
    holds "$(awk '$1 == "heap" { print $2 }' 20000.log) <= 1.5 * $(awk '$1 == "heap" { print $2 }' 2000.log)"
}
