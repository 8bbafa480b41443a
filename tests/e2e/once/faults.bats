#!/usr/bin/env bats
# In each fault the program keeps its output and exit code, the agent warns once at most, and the dump stays whole.
# bats file_tags=long
load ../helpers

warned_once() { # PART OF THE MESSAGE
    equal "$(warnings | wc -l)" 1
    contains "$(warnings)" "$1"
}

start_on_tmpfs() { # MOUNT OPTIONS, [AGENT OPTIONS], [SHELL COMMAND TO RUN FIRST]
    mkdir disk
    start_service in_mount_namespace "mount -t tmpfs -o $1 none disk && ${3:-true}" \
        "${JAVA[@]}" "-agentpath:$AGENT=dir=disk,${2:-}" -Xbatch Service "spin 50"
}

start_recorded() { # AGENT OPTIONS, [COMMAND TO RUN THE JVM UNDER...]
    start_service record -- "${@:2}" "${JAVA[@]}" "-agentpath:$AGENT=$1" Service "spin 100"
}

perf_accepts_the_dump() {
    contains "$(perf-jvm dump --check "$(the_dump)")" valid
    inject
    holds "$(leaves | count jitted-) > 0"
}

@test "a read-only folder" {
    start_on_tmpfs ro
    finish_service
    warned_once "Read-only file system; the agent is off"
}

@test "a folder that cannot be created" {
    touch file
    start_service "${JAVA[@]}" "-agentpath:$AGENT=dir=file/below" Service "spin 50"
    finish_service
    warned_once "cannot create file/below: Not a directory"
}

@test "a folder mounted noexec" {
    start_on_tmpfs noexec
    contains "$(perf-jvm dump --check "$(the_dump "/proc/$SERVICE_PID/root$PWD/disk")")" valid
    finish_service
    warned_once "perf will not see the marker"
    contains "$(warnings)" "dir="
}

@test "a disk that is full from the start is left with no empty dump" {
    start_on_tmpfs size=4k "" "head -c 4096 /dev/zero >disk/filler"
    equal "$(ls "/proc/$SERVICE_PID/root$PWD/disk")" filler
    finish_service
    warned_once "No space left on device; the agent is off"
}

@test "a disk that fills" {
    start_on_tmpfs size=500k
    start_perf "$SERVICE_PID"
    tell "spin 100"
    tell churn
    eventually grep -q 'No space' service.err
    stop_perf
    cp -r "/proc/$SERVICE_PID/root$PWD/disk" .
    finish_service
    warned_once "No space left on device"
    perf_accepts_the_dump
}

@test "ulimit -f is reached" {
    start_recorded dir=. prlimit --fsize=300000
    finish_service
    warned_once "has reached the file size limit (ulimit -f); no more code is written"
    perf_accepts_the_dump
}

@test "ulimit -f 0 does not kill the JVM before it has its signal handlers" {
    # Standard error is a file here, so the warning itself is over the limit.
    output=$(prlimit --fsize=0 "${JAVA[@]}" -XX:-UsePerfData "-agentpath:$AGENT" Service "spin 1" 2>stderr </dev/null)
    equal "$output" "done spin 1"
    equal "$(the_dump)" ""
}

@test "maxsize= is reached" {
    start_recorded dir=out,maxsize=300K
    finish_service
    warned_once "have reached maxsize=307200; no more code is written"
    holds "$(cat out/*/* | wc -c) <= 307200"
    perf_accepts_the_dump
}

@test "Runtime.halt, and exit, while the compilers are busy" {
    for ending in halt exit; do
        mkdir "$BATS_TEST_TMPDIR/$ending"
        enter "$BATS_TEST_TMPDIR/$ending"
        start_recorded dir=.
        tell churn
        tell "spin 100"
        finish_service $ending
        equal "$(warnings)" ""
        perf_accepts_the_dump
    done
}

@test "kill -9 loses no record but the one being written" {
    start_service "${JAVA[@]}" "-agentpath:$AGENT" Service churn
    start_perf "$SERVICE_PID"
    tell "spin 200"
    eventually dump_has 'Service.steady()'
    before=$(names_in "$(the_dump)" 2>/dev/null)
    contains "$before" 'Service.steady()'
    stop_perf
    kill -9 "$SERVICE_PID"
    exits_with "$SERVICE_PID" 137
    equal "$(names_in "$(the_dump)" | head -n "$(wc -l <<<"$before")")" "$before"
    inject
    all_is_named
}

@test "child processes inherit no descriptor" {
    start_service "${JAVA[@]}" "-agentpath:$AGENT=perfmap" Service "run ls -l /proc/self/fd"
    rm "/tmp/perf-$SERVICE_PID.map"
    contains "$(cat service.out)" "0 -> pipe"
    equal "$(count 'java-jit|\.map' <service.out)" 0
    # Java closes descriptors in its own children; native code that forks relies on the flag.
    flagged=0
    while read -r fd; do
        holds "$(($(awk '/^flags/ { print $2 }' "/proc/$SERVICE_PID/fdinfo/$fd") & 02000000)) > 0"
        flagged=$((flagged + 1))
    done < <(find "/proc/$SERVICE_PID/fd" \( -lname '*java-jit*' -o -lname '*.map*' \) -printf '%f\n')
    equal "$flagged" 3
}
