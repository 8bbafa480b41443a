#!/usr/bin/env bats
# The agent leaves room on its file system and under a memory limit, and keeps little of what recorders have copied.
# bats file_tags=long
load ../helpers
load ../attaching
load ../disk

setup() {
    needs_root
    enter "$BATS_TEST_TMPDIR"
}

teardown() {
    stop_children
    [ -z "${GROUP:-}" ] || rmdir "$GROUP"
}

has_no_gap() { # RECORDING
    lacks "$(cat "$1.log")" "agent in JVM"
    equal "$(perf-jvm dump "$1".jvm/*/jvm-*.sidecar | count '^[0-9]+ gap ')" 0
    is_valid "$1.jvm"
}

@test "a large JVM's code passes through under 8 MB, to a first recorder, a later one, and then to the user" {
    start_on_own_disk 256m
    tell "hoard ManyBefore 250"
    watch_disk
    start_recorder first
    first=$RECORDER
    tell "hoard ManyBetween 50"
    start_recorder second -e cpu,wall
    tell "hoard ManyAfter 100"
    tell "load Hot 400"
    tell "nap 300"
    stop_recorder "$first"
    stayed_under_8_mb
    perf-jvm attach "$SERVICE_PID"
    tell "load Last 400"
    stop_recorder "$RECORDER"
    perf-jvm detach "$SERVICE_PID"
    cp -r "$DISK/.debug" theirs
    finish_undisturbed
    holds "$(du -sm theirs | cut -f1) > 12"
    for folder in first.jvm second.jvm theirs; do
        equal "$(hoarded_in $folder 'Many[A-Za-z]+')" 400
    done
    is_valid theirs
    for name in first second; do
        has_no_gap $name
        names_class $name Hot
    done
    names_class second Last
    fold -i second --event wall
    contains "$(cat folded)" "Service.obey"
}

@test "a recorder that is stopped or killed holds up neither the JVM nor another recorder, and the stopped one recovers" {
    start_on_own_disk 256m
    watch_disk
    start_recorder killed
    killed=$RECORDER
    start_recorder stopped
    stopped=$RECORDER
    start_recorder steady
    tell "load Early 400"
    tell "hoard Marker 1"
    eventually has_hoarded stopped.jvm Marker 1
    kill_recorder "$killed"
    kill -STOP "$stopped"
    tell "hoard Meanwhile 200"
    eventually has_hoarded steady.jvm Meanwhile 200
    kill -CONT "$stopped"
    eventually eval "perf-jvm dump stopped.jvm/*/jvm-*.sidecar | grep -E '^[0-9]+ gap ' >/dev/null"
    eventually eval "perf-jvm dump stopped.jvm/*/jvm-*.sidecar | grep -F 'state=running' >/dev/null"
    tell "load Late 400"
    stop_recorder "$stopped"
    stop_recorder "$RECORDER"
    stayed_under_8_mb
    equal "$(bytes_used)" 0
    finish_undisturbed
    equal "$(count 'could not wait for its files to be copied' <stopped.log)" 1
    is_valid stopped.jvm
    has_no_gap steady
    equal "$(hoarded_in stopped.jvm Meanwhile)" 200
    for name in stopped steady; do
        names_class $name Early
        names_class $name Late
    done
}

@test "after its only recorder is killed, the agent's files stay small" {
    start_on_own_disk 256m
    watch_disk
    start_recorder killed
    kill_recorder "$RECORDER"
    tell "hoard Unread 250"
    has_grown() { [ "$(du -sm --apparent-size "$DISK" | cut -f1)" -gt 8 ]; }
    eventually has_grown
    stayed_under_8_mb
    run perf-jvm dump --check "$(the_dump "$DISK")"
    contains "$status:$output" "1:"
    contains "$output" "a recorder has taken its records"
    finish_undisturbed
}

@test "when the copy of trimmed files finds no room, what it has stays readable, and nothing stays in the JVM" {
    start_on_own_disk 256m
    mkdir small
    (in_mount_namespace "mount -t tmpfs -o size=8m none small" sh -c \
        "perf-jvm record -o small/r -p $SERVICE_PID --stacks fp -F 499; echo code \$?; cp -r small/* .") >log 2>&1 3>&- &
    job=$!
    eventually grep -q Ctrl-C log
    tell "load Early 400"
    tell "hoard Many 300"
    wait $job
    contains "$(cat log)" "No space left on device"
    contains "$(cat log)" "code 1"
    has_no_agent
    equal "$(bytes_used)" 0
    finish_undisturbed
    names_class r Early
}

@test "whatever maxsize= says, a quarter of a small file system stays free, and record says why the agent stopped" {
    start_on_own_disk 8m "-agentpath:$AGENT=quiet,maxsize=1G"
    start_recorder perf.data
    tell "hoard Many 200"
    eventually grep -q "has stopped writing to .*: its file system is nearly full" perf.data.log
    stop_recorder "$RECORDER"
    holds "$(bytes_used) > 5.5 * 2^20 && $(bytes_used) <= 6.02 * 2^20"
    finish_service
    equal "$(warnings | wc -l)" 1
    contains "$(warnings)" "and leave room on its file system"
}

@test "files in memory take a 16th of the JVM's memory limit at most" {
    own=$(sed -n 's/^[0-9]*:memory://p' /proc/self/cgroup)
    if [ -n "$own" ]; then
        group=/sys/fs/cgroup/memory$own/perf-jvm-$$ limit=memory.limit_in_bytes
    else
        group=/sys/fs/cgroup/perf-jvm-$$ limit=memory.max
    fi
    mkdir "$group" || skip "needs a control group of its own"
    GROUP=$group
    echo $((160 << 20)) >"$GROUP/$limit" || skip "needs the memory controller"
    SETUP="echo \$\$ >$GROUP/cgroup.procs" start_on_own_disk 1g -Xmx32m -XX:+UseSerialGC "-agentpath:$AGENT=quiet,interpreter"
    tell "hoard Many 300"
    eventually grep -q "and leave room under the memory limit" service.err
    holds "$(bytes_used) > 9.5 * 2^20 && $(bytes_used) <= 10.1 * 2^20"
    finish_service
}
