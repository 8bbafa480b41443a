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

# Whether the packs account for all time of the thread "idle", from the first one's start.
covers_until() { # SECONDS_SINCE_1970
    local start
    start=$(pack_starts | sed -n 1p)
    holds "$(perf-jvm fold -i packs --event wall --thread idle | samples) / 1e9 >= $1 - $start - 0.1"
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

@test "a full disk delays the periods that were recorded, and loses no time of the agent's" {
    needs_root
    mkdir packs
    mount -t tmpfs -o size=24m none packs
    start_service "${JAVA[@]}" Service "busy worker" "idle 1"
    start_monitor -e cpu,wall
    eventually has_packs 1
    run dd if=/dev/zero of=packs/filler bs=64K
    sums=$(md5sum packs/*.jvmprof)
    has_lost() { ! cat /dev/zero >>packs/filler 2>/dev/null && has_said "No space left on device"; }
    eventually has_lost
    eventually has_said "are being lost"
    tell "load Meanwhile 50"
    rm packs/filler
    eventually has_said "are written again"
    tell "load Afterwards 600"
    asked=$EPOCHREALTIME
    stop_monitor
    equal "$(times_said "are being lost") $(times_said "monitoring JVM")" "1 1"
    covers_until "$asked"
    md5sum -c --quiet <<<"$sums"
    fold -i packs --event cpu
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

@test "a perf that dies is replaced within the period, and a follower too, whose agent is detached in any case" {
    start_service "${JAVA[@]}" Service "idle 1"
    start_monitor -e cpu,wall --every 1h
    is_sampling() { [ -s "$(echo packs/.monitor/jvm-*/round-1)" ]; }
    eventually is_sampling
    follower=$(pgrep -P "$MONITOR_PID")
    kill -9 "$(pgrep -P "$follower" -x perf)"
    eventually has_said "are being lost"
    eventually has_packs 1
    asked=$EPOCHREALTIME
    tell "load Afterwards 600"
    kill -TERM "$follower"
    is_back() { [ "$(times_said "monitoring JVM")" -eq 2 ]; }
    eventually is_back
    covers_until "$asked"
    fold -i packs --event cpu
    holds "$(samples ';Afterwards.' <folded) >= 3"

    kill -9 "$(pgrep -P "$MONITOR_PID")"
    eventually has_said "has broken off, and will start again"
    has_agent
    stop_monitor
    has_no_agent
    equal "$(left_in_home)" ""
    finish_undisturbed
}

@test "a perf that cannot start ends monitor if there is nothing else to record, and is used once it works" {
    mkdir broken
    printf '#!/bin/sh\n[ ! -e %q ] || exec %q "$@"\necho "WARNING: perf not found for kernel 9.9" >&2\nexit 2\n' \
        "$PWD/repaired" "$PERF" >broken/perf
    chmod +x broken/perf
    start_service "${JAVA[@]}" -XX:-PreserveFramePointer Service "idle 1"
    run timeout 60 perf-jvm monitor --dir packs -p "$SERVICE_PID" -e wall,cylces
    contains "$status:$output" "1:perf-jvm: perf record failed: "
    MONITOR_RUNNER=(env "PATH=$PWD/broken:$PATH")
    run timeout 60 "${MONITOR_RUNNER[@]}" perf-jvm monitor --dir packs -p "$SERVICE_PID"
    contains "$status:$output" "1:perf-jvm: perf record failed: WARNING: perf not found for kernel 9.9"

    start_monitor -e wall -F 99
    eventually has_packs 1
    touch repaired
    eventually has_said "have CPU samples again"
    tell "load Afterwards 300"
    asked=$EPOCHREALTIME
    stop_monitor
    equal "$(times_said warning)" 1
    covers_until "$asked"
    fold -i packs --event cpu
    share_is ";Afterwards." ";Service.main_" 90 <folded
    finish_undisturbed
}

@test "a failed attach is tried again, with no second signal to a JVM that has yet to handle the first" {
    start_service "${JAVA[@]}" Service
    mock_jattach 'echo out of order'
    # As a monitor leaves it that has sent the signal during a long pause.
    touch "/tmp/.attach_pid$SERVICE_PID"
    start_monitor -p "$SERVICE_PID"
    is_waiting() { grep -qs poll "/proc/$(pgrep -P "$MONITOR_PID")/wchan"; }
    eventually is_waiting
    [ ! -e "/tmp/.java_pid$SERVICE_PID" ]
    kill -QUIT "$SERVICE_PID"
    eventually has_said "is not monitored yet, and is tried again: jattach got no answer"
    rm mocks/jattach
    eventually has_begun_rounds 1
    stop_monitor
    equal "$(times_said warning) $(pack_count)" "1 $(pack_count "$SERVICE_PID")"
    has_packs 1
    finish_undisturbed
}

@test "a pack and its name are on the disk before its recording is deleted, and a killed packer's is packed again" {
    needs_root
    start_service "${JAVA[@]}" Service "idle 1"
    start_monitor -e wall
    eventually has_begun_rounds 1
    follower=$(pgrep -P "$MONITOR_PID")
    # Each packer is killed when it is about to give the pack its name.
    strace -qq -f -p "$follower" -o killing -e trace=/rename -e inject=/rename:signal=KILL:error=EIO 3>&- &
    killer=$!
    CHILDREN+=" $killer"
    eventually has_said "wait to be packed: its process has ended: Killed"
    kill "$killer"
    wait "$killer" || true
    strace -qq -f -y -p "$follower" -o calls -e trace=fsync,/rename,/unlink 3>&- &
    tracer=$!
    CHILDREN+=" $tracer"
    await_more_packs 3
    asked=$EPOCHREALTIME
    stop_monitor
    wait "$tracer"
    covers_until "$asked"
    steps=$(sed -nE 's|.*fsync\(.*/pack>.*|file|p; s|.*rename.*jvmprof.*|name|p; s|.*fsync\(.*/packs>.*|folder|p; s|.*unlink.*/round-.*|delete|p' calls | xargs)
    [[ "${steps#*delete} " =~ ^(\ file\ name\ folder\ delete)+\ $ ]] || fail "$steps"
}
