#!/usr/bin/env bats
# What monitor keeps on a JVM's file system, and the JVMs that it must leave alone.
# bats file_tags=long
load ../helpers
load ../monitoring
load ../disk

packs_name() { # CLASS: it runs until they do
    tell "load $1 100"
    perf-jvm fold -i packs 2>/dev/null | grep -F ";$1.work" >/dev/null
}

@test "monitor keeps under 8 MB in a large JVM's file system, and names all its code" {
    needs_root
    start_on_own_disk 256m
    tell "hoard Many 300"
    watch_disk
    start_monitor -p "$SERVICE_PID" -F 499
    eventually has_hoarded packs/.monitor Many 300
    tell "pad 12"
    eventually packs_name Late
    stayed_under_8_mb
    stop_monitor
    lacks "$(cat monitor.log)" warning
    equal "$(bytes_used)" 0
    finish_service
}

@test "monitor says when the agent stops writing and why, and the agent goes on by itself once there is room" {
    needs_root
    start_on_own_disk 32m
    start_monitor -p "$SERVICE_PID"
    eventually has_said "monitoring JVM"
    head -c 26M /dev/zero >"$DISK/filler"
    tell "hoard Missed 30"
    eventually has_said "its file system is nearly full"
    head -c 1M /dev/zero >"$DISK/upload"
    rm "$DISK/filler"
    eventually has_said "is writing again"
    equal "$(hoarded_in packs/.monitor Missed)" 30
    stop_monitor
    equal "$(times_said "has stopped writing")" 1
    finish_service
}

# This JDK ignores the flag, so it is found among the arguments. The unit tests read one from the JVM's table of flags.
@test "a JVM that awaits a CRaC checkpoint is left alone by monitor, and record leaves nothing open in it" {
    echo -XX:CRaCCheckpointTo=image >flags
    start_service "${JAVA[@]}" -XX:+IgnoreUnrecognizedVMOptions @flags Service
    open_files() { find "/proc/$SERVICE_PID/fd" -type l ! -lname 'socket:*' ! -lname '/sys/*' -printf '%l\n' | sort; }
    before=$(open_files)
    needs_isolation
    run timeout 60 perf-jvm monitor --dir packs -p "$SERVICE_PID"
    contains "$status:$output" "1:"
    contains "$output" "is not monitored: it runs with -XX:CRaCCheckpointTo"
    lacks "$(cat "/proc/$SERVICE_PID/maps")" libperf-jvmti

    run perf-jvm record -p "$SERVICE_PID" -d 0.2 -e all
    contains "$status:$output" "0:perf-jvm: warning: JVM $SERVICE_PID runs with -XX:CRaCCheckpointTo"
    equal "$(open_files)" "$before"
    # CRIU puts a deleted file into the checkpoint if it has 1 MB at most.
    deleted=$(grep -F '(deleted)' "/proc/$SERVICE_PID/maps")
    equal "$(grep -v /libperf-jvmti- <<<"$deleted" || true)" ""
    [ "$(id -u)" -ne 0 ] || holds "$(stat -Lc %s "/proc/$SERVICE_PID/map_files/${deleted%% *}") < 2^20"
    finish_service
}
