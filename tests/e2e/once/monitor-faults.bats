#!/usr/bin/env bats
# monitor goes on when JVMs, the disk or its own processes fail.
# bats file_tags=long
load ../helpers
load ../attaching
load ../monitoring

teardown() {
    stop_children
    ! mountpoint -q packs || umount -l packs
}

@test "a JVM that refuses, is stopped, exits or has another recorder is reported once, and the others go on" {
    start_another refusing "${JAVA[@]}" -XX:+DisableAttachMechanism Service
    refusing=$SERVICE_PID
    start_another stopped "${JAVA[@]}" Service
    stopped=$SERVICE_PID
    kill -STOP "$stopped"
    start_another hanging "${JAVA[@]}" Service
    hanging=$SERVICE_PID
    start_another killed "${JAVA[@]}" Service
    killed=$SERVICE_PID
    CHILDREN+=" $killed"
    start_service "${JAVA[@]}" Service
    start_monitor
    for pid in "$hanging" "$killed" "$SERVICE_PID"; do eventually has_said "monitoring JVM $pid "; done
    kill -STOP "$hanging"
    kill -9 "$killed"
    start_recorder other -e wall
    eventually has_said "is being recorded by someone else too"
    tell "load Shared 500"
    kill_recorder "$RECORDER"
    eventually has_said "JVM $stopped (Service) is stopped or frozen"
    kill -CONT "$stopped"
    await_more_packs 1 "$stopped"
    await_more_packs 1 "$SERVICE_PID"
    equal "$(find .debug/jit -name 'recorder-1')" ""
    kill -CONT "$hanging"
    stop_monitor

    equal "$(times_said "JVM $refusing ") $(times_said "has attach disabled") $(pack_count "$refusing")" "1 1 0"
    equal "$(times_said "JVM $stopped (Service) is stopped") $(times_said "JVM $hanging (Service) is stopped")" "1 1"
    equal "$(times_said "JVM $killed (Service) has exited") $(times_said "someone else") $(times_said warning)" "1 1 3"
    equal "$(left_in_home)$(cat ./*/service.err)$(cat ./*/service.out | grep -v '^done ' || true)" ""
    fold -i packs
    holds "$(samples ';Shared.' <folded) >= 3"
    finish_undisturbed
}

@test "an agent that is the user's keeps its files, and one that is detached is left alone" {
    start_service "${JAVA[@]}" "-agentpath:$AGENT=quiet" Service
    start_monitor
    eventually has_said "is someone else's"
    read -r inode _ < <(agents_sidecar)
    tell "pad 8"
    await_more_packs 1
    perf-jvm detach "$SERVICE_PID"
    eventually has_said "is monitored no more"
    stop_monitor
    read -r inode_after size < <(agents_sidecar)
    holds "$inode_after == $inode && $size > 8000000"
    equal "$(times_said "monitoring JVM") $(times_said warning)" "1 0"
    finish_undisturbed
}

@test "a full disk loses new packs only, and packs are written again once there is room" {
    needs_root
    mkdir packs
    mount -t tmpfs -o size=24m none packs
    start_service "${JAVA[@]}" Service "busy worker"
    start_monitor
    eventually has_packs 1
    run dd if=/dev/zero of=packs/filler bs=64K
    sums=$(md5sum packs/*.jvmprof)
    # What the lost rounds took is freed, and must be filled too.
    has_lost() { ! cat /dev/zero >>packs/filler 2>/dev/null && has_said "No space left on device"; }
    eventually has_lost
    tell "load Meanwhile 50"
    rm packs/filler
    eventually has_said "are written again"
    tell "load Afterwards 600"
    stop_monitor
    equal "$(times_said warning) $(times_said "monitoring JVM")" "1 1"
    md5sum -c --quiet <<<"$sums"
    fold -i packs
    lacks "-$(cat messages)" damaged
    holds "$(samples ';Afterwards.' <folded) >= 3"
    finish_undisturbed
}

@test "after SIGKILL the next start packs what was left, also of a JVM that has gone" {
    start_another gone "${JAVA[@]}" Service "busy left-behind"
    gone=$SERVICE_PID
    CHILDREN+=" $gone"
    start_service "${JAVA[@]}" Service
    start_monitor --every 1h -F 999
    has_samples() { [ "$(find packs/.monitor -name 'round-*' | wc -l)" -ge 2 ] && [ "$(perf-jvm fold -i "$(grep -l -- "-$gone" packs/.monitor/*/state | sed 's/state$/round-1/')" 2>/dev/null | samples Service.steady)" -gt 50 ]; }
    eventually has_samples
    state=$(grep -l -- "-$gone" packs/.monitor/*/state)
    touch now
    eventually test "$state" -nt now
    # shellcheck disable=SC2046 # split on purpose
    kill -9 $(descendants "$MONITOR_PID") "$MONITOR_PID" "$gone"
    exits_with "$MONITOR_PID" 137
    exits_with "$gone" 137
    rm -r "$(dirname "$(find .debug -name "jit-$gone.dump")")"
    has_agent

    start_monitor
    eventually has_said "monitoring JVM $SERVICE_PID"
    eventually has_said "packed the unfinished recording of Service-$gone"
    fold -i packs --pid "$gone" --thread left-behind
    share_is java Service.steady 90 <folded
    stop_monitor
    has_no_agent
    equal "$(left_in_home)" ""
    finish_undisturbed
}

@test "another user's JVM has its files renewed, and is left in order if the first process alone is killed" {
    needs_root
    public=$(mktemp -d /tmp/public.XXXXXX)
    cp -r "$FIXTURES/classes" "$public"
    chmod 777 "$public"
    enter "$public"
    start_service setpriv --reuid 65534 --regid 65534 --clear-groups "${JAVA[@]}" -cp classes Service
    start_monitor
    eventually has_begun_rounds 1
    await_renewal
    tell "load Last 600"
    kill -9 "$MONITOR_PID"
    is_clean() { ! compgen -G 'packs/.monitor/jvm-*' >/dev/null; }
    eventually is_clean
    has_no_agent
    equal "$(left_in_home)" ""
    fold -i packs
    holds "$(samples ';Last.' <folded) >= 3"
    finish_undisturbed
}

@test "a follower or a perf that dies is replaced" {
    start_service "${JAVA[@]}" Service
    start_monitor
    eventually has_begun_rounds 2
    follower=$(pgrep -P "$MONITOR_PID")
    kill -9 "$(pgrep -P "$follower" -x perf)"
    eventually has_said "are being lost"
    kill -9 "$follower"
    eventually has_said "has broken off, and will start again"
    is_back() { [ "$(times_said "monitoring JVM")" -eq 2 ]; }
    eventually is_back
    eventually has_begun_rounds 2
    tell "load Afterwards 600"
    stop_monitor
    fold -i packs
    holds "$(samples ';Afterwards.' <folded) >= 3"
    has_no_agent
    finish_undisturbed
}
