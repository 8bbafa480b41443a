#!/usr/bin/env bats
# record where perf is not installed, not allowed or broken.
# shellcheck disable=SC2034 # the helpers use these variables
load ../helpers
load ../attaching

PLAIN=("$JDK/bin/java" -cp "$FIXTURES/classes" -Xmx256m)
NOBODY=(setpriv --reuid 65534 --regid 65534 --clear-groups)
WITHOUT='recording without CPU samples, so all running time is one mark, [running], because'

# "perf-jvm" becomes one whose PATH has jattach alone.
setup() {
    enter "$BATS_TEST_TMPDIR"
    mkdir bare tool
    ln -s "$(command -v jattach)" bare
    printf '#!/bin/bash\nPATH=%q exec %q "$@"\n' "$PWD/bare" "$BUILD/perf-jvm" >tool/perf-jvm
    chmod +x tool/perf-jvm
    PATH=$PWD/tool:$PATH
}

teardown() {
    stop_children
    [ -z "${PUBLIC:-}" ] || rm -r "$PUBLIC"
}

make_public() {
    PUBLIC=$(mktemp -d /tmp/perf-jvm-test.XXXXXX)
    cp -r "$FIXTURES/classes" "$BUILD/perf-jvm" "$AGENT" bare "$PUBLIC"
    chmod 777 "$PUBLIC"
}

# Whether the recording, as far as it goes, has time in which the service waited for its input.
shows_service_waiting() { # [FLAG...]
    perf-jvm fold --event wall "$@" 2>/dev/null | grep -E 'Service\.main.*;\[in native\] [0-9]+$' >/dev/null
}

jvms_in() { # RECORDING: the pid of each, by stock perf
    perf script -i "$1" --show-mmap-events | sed -nE 's|.*/jit-([0-9]+)\.dump$|\1|p'
}

@test "a command is recorded with one message, and leaves a file that stock perf opens" {
    run perf-jvm record -e all -- "${PLAIN[@]}" Service "spin 400" "run /bin/sleep 0.4" "exit 3"
    equal "$status" 3
    equal "$(count 'perf is not installed' <<<"$output")" 1
    contains "$output" "$WITHOUT perf is not installed; install linux-perf"
    contains "$output" "perf-jvm: wall: "
    lacks "$output" "has no samples"
    lacks "$output" "0 samples"
    lacks "$output" "started no JVM"
    lacks "$output" unwind
    lacks "$output" PreserveFramePointer

    fold --thread main
    equal "$(count 'no samples' <messages)" 0
    holds "$(samples '[running]' <folded) >= 300e6 && $(grep -F waitFor folded | samples '[waiting]') >= 200e6"
    run perf-jvm fold --event cpu
    contains "$status:$output" '1:perf-jvm: perf.data has no event "cpu"'

    equal "$(perf evlist)" dummy
    contains "$(perf report --header-only)" "reference time: $(date +%Y-)"
    equal "$(jvms_in perf.data)" "$(the_dump perf.data.jvm | sed -E 's/.*jit-([0-9]+).dump/\1/')"
    contains "$(tr '\0' ' ' <"$(echo perf.data.jvm/record-*/names)")" "no_perf perf is not installed"
}

@test "every JVM of a command is found, also one that lives for a moment, and none from before" {
    perf-jvm record -e wall -- "${PLAIN[@]}" -version
    rm perf.data
    stale=$(the_dump perf.data.jvm)
    # shellcheck disable=SC2016 # the inner shell expands them
    perf-jvm record -e wall=10ms -- /bin/sh -c '"$@" -version; "$@" Service "run $* Service exit" "exit 0"' sh "${PLAIN[@]}"
    pids=$(jvms_in perf.data)
    equal "$(sort -u <<<"$pids" | count .)" 3
    [ -f "$stale" ]
    lacks "$(perf script --show-mmap-events)" "$stale"
    for pid in $(tail -2 <<<"$pids"); do
        fold --pid "$pid"
        holds "$(samples <folded) > 0"
    done
}

@test "a JVM is found in the folder of dir=, and the recording stands on its own" {
    perf-jvm record --agent "wall,dir=$PWD/theirs" -- "${PLAIN[@]}" Service "run /bin/sleep 0.3" "exit 0"
    rm -r theirs
    fold
    holds "$(samples waitFor <folded) >= 100e6"
}

@test "the finished recording and its names are on the disk before it replaces the unfinished one" {
    strace -qq -y -o calls -e trace=fsync,/rename perf-jvm record -e wall /bin/true
    steps=$(sed -nE 's|.*fsync\(.*/names>.*|names|p; s|.*fsync\(.*\.finished>.*|file|p; s|.*finished", .*"perf.data".*|replace|p' calls)
    equal "$(xargs <<<"$steps")" "names file replace"
    contains "$(tail -3 calls)" "<$PWD>)"
}

@test "a command that starts no JVM is said to" {
    run perf-jvm record -e wall /bin/true
    contains "$status:$output" "0:perf-jvm: $WITHOUT"
    contains "$output" "the command started no JVM"
    lacks "$output" "used a processor"
}

@test "a running JVM is recorded until it exits, and a killed recorder leaves what it had" {
    start_service "${PLAIN[@]}" Service
    start_recorder killed -e wall
    eventually shows_service_waiting -i killed
    kill_recorder "$RECORDER"
    shows_service_waiting -i killed
    fold -i killed
    contains "$(cat messages)" 'killed is unfinished'
    lacks "$(cat messages)" "no samples"
    lacks "$(cat messages)" "stack copies"

    start_recorder perf.data -e wall
    eventually shows_service_waiting
    finish_undisturbed
    exits_with "$RECORDER" 0
    shows_service_waiting
    equal "$(left_in_home)" ""
}

@test "a JVM in a container is recorded" {
    needs_root
    start_service in_container "$JDK/bin/java" -cp /tmp/classes -Xmx256m Service
    JVM=$(jvm_under "$SERVICE_PID")
    start_recorder perf.data -e wall
    eventually shows_service_waiting
    stop_recorder "$RECORDER"
    has_no_agent
    finish_service
    shows_service_waiting --thread main --pid "$JVM"
}

@test "an ordinary user records a command and a running JVM, and root records that user's" {
    needs_root
    make_public
    theirs=("${NOBODY[@]}" env "HOME=$PUBLIC" "PATH=$PUBLIC/bare")
    java=("$JDK/bin/java" -cp "$PUBLIC/classes" -Xmx256m)
    "${theirs[@]}" "$PUBLIC/perf-jvm" record -o "$PUBLIC/command" -e wall -- "${java[@]}" Service "run /bin/sleep 0.3" "exit 0"
    fold -i "$PUBLIC/command"
    holds "$(samples waitFor <folded) >= 100e6"

    start_service "${theirs[@]}" "${java[@]}" Service
    "${theirs[@]}" "$PUBLIC/perf-jvm" record -o "$PUBLIC/running" -e wall -p "$SERVICE_PID" -d 0.5
    shows_service_waiting -i "$PUBLIC/running"
    perf-jvm record -e wall -p "$SERVICE_PID" -d 0.5
    shows_service_waiting
    finish_undisturbed
}

@test "where perf may not record, the message names the sysctl" {
    needs_root
    holds "$(cat /proc/sys/kernel/perf_event_paranoid) >= 1"
    run setpriv --bounding-set=-perfmon,-sys_admin "$BUILD/perf-jvm" record -a -e lock -- "${PLAIN[@]}" -version
    contains "$status:$output" "0:perf-jvm: $WITHOUT perf may not record the whole system; run as root, or allow it"
    contains "$output" "perf-jvm: lock: "
}

@test "a perf that only complains is done without, unless the complaint may be about the user's flags" {
    printf '#!/bin/sh\necho "WARNING: perf not found for kernel 9.9" >&2\nexit 2\n' >bare/perf
    chmod +x bare/perf
    run perf-jvm record -e wall -- "${PLAIN[@]}" Service "run /bin/sleep 0.3" "exit 0"
    contains "$status:$output" "0:perf-jvm: $WITHOUT perf record failed: WARNING: perf not found for kernel 9.9"
    fold
    holds "$(samples waitFor <folded) >= 100e6"
    run perf-jvm record -- "${PLAIN[@]}" -version
    contains "$status:$output" '1:perf-jvm: perf record failed: WARNING: perf not found for kernel 9.9; without perf, "-e wall"'
    run "$BUILD/perf-jvm" record -e wall,cylces -- "${PLAIN[@]}" -version
    contains "$status:$output" "1:perf-jvm: perf record failed: "
}

@test "CPU samples alone are refused, with a word on what works" {
    for events in cpu page-faults; do
        run perf-jvm record -e "$events" -- "${PLAIN[@]}" -version
        contains "$status:$output" "1:perf-jvm: perf is not installed"
        contains "$output" '"-e wall"'
    done
    equal "$(find . -name 'perf.data*')" ""
}
