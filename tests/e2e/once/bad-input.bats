#!/usr/bin/env bats
# Each slip gets a message with its cause and cure, and whatever can still be named, is.
load ../helpers

PROGRAM=("${JAVA[@]}" "-agentpath:$AGENT=dir=.,quiet" "${CHAIN[@]}" 150)

warns() {
    contains "$(cat messages)" "$1"
}

is_named() {
    holds "$(samples 'Chain.outer_[j]' <folded) >= 20"
}

@test "no -k1" {
    perf record -q -N -g -e cpu-clock -- "${PROGRAM[@]}"
    fold
    warns 'was recorded without -k1, so samples cannot be matched to code by time'
    warns 'record with "perf record -k1"'
    is_named
}

@test "no agent" {
    record -- "${JAVA[@]}" "${CHAIN[@]}" 150
    fold
    warns "ran without the agent"
    holds "$(samples 'JavaCalls::call_helper;[unknown]' <folded) >= 20"
}

@test "no frame pointers: no caller is guessed" {
    record -- "${JAVA[@]}" -XX:-PreserveFramePointer "-agentpath:$AGENT" "${CHAIN[@]}" 150
    fold
    warns "does not keep frame pointers"
    share_is Chain.outer "java;[truncated];Chain.outer_[j]" 100 <folded
}

@test "hot code from before a late attach" {
    start_service "${JAVA[@]}" -Xbatch -XX:CompileCommand=quiet '-XX:CompileCommand=dontinline,*.steady' Service "spin 400"
    perf-jvm attach "$SERVICE_PID"
    start_perf "$SERVICE_PID"
    tell "spin 100"
    stop_perf
    fold
    warns "in code compiled before the agent was attached, whose lines and inlined frames are coarse"
}

@test "lost samples" {
    # perf is stopped for a while, with a buffer of one page.
    # shellcheck disable=SC2016 # the inner shell expands them
    record -m 1 -- sh -c 'spin() { perl -e "1 while (times)[0] < 0.3"; }; kill -STOP $PPID; spin; kill -CONT $PPID; spin' 2>/dev/null
    fold
    warns "because its buffers were full; record with a lower rate"
}

@test "a dump that cannot be read" {
    record -- "${PROGRAM[@]}"
    chmod 0 java-jit-*/*.dump
    unprivileged=()
    [ "$(id -u)" -ne 0 ] || unprivileged=(setpriv "--bounding-set=-dac_override,-dac_read_search")
    "${unprivileged[@]}" perf-jvm fold >folded 2>messages
    warns "Permission denied; its code is not named; run perf-jvm as the JVM's user or as root"
}

@test "perf was killed: the size field is 0" {
    start_service "${JAVA[@]}" "-agentpath:$AGENT" Service "busy worker"
    start_perf "$SERVICE_PID" -m 4
    has_grown() { [ "$(stat -c %s perf.data)" -gt 100000 ]; }
    eventually has_grown
    kill -9 "$PERF_PID"
    exits_with "$PERF_PID" 137
    fold
    warns "perf.data is cut: perf was killed"
    holds "$(samples 'Service.steady' <folded) >= 50"
    perf-jvm inject -o ours.data
    equal "$(perf script -i ours.data -G -F ip | wc -l)" "$(samples <folded)"
}

@test "a cut recording, dump or sidecar gives all that is whole" {
    # Otherwise one processor's mappings could all come after the other's samples.
    record --no-buffering -- "${PROGRAM[@]}"
    all=$(perf-jvm fold | samples)
    head -c "$(($(perf report --header-only | awk '/data size/ { print $NF }') * 9 / 10))" perf.data >cut.data
    fold -i cut.data
    warns "cut.data is cut"
    is_named
    holds "$(samples <folded) < $all"

    truncate -s -3 java-jit-*/*.sidecar
    truncate -s -20 java-jit-*/*.dump
    fold
    equal "$(count 'the file ends inside this record' <messages)" 2
    equal "$(samples <folded)" "$all"
    share_is Chain.outer "$CHAIN_FRAMES" 90 <folded
}

@test "files that are no recording, or one that is not supported" {
    refused() { # CONTENTS MESSAGE
        printf %b "$1" >input
        run perf-jvm fold -i input -o out
        contains "$status:$output" "1:perf-jvm: input $2"
        equal "$(echo out*)" "out*"
    }
    refused 'java;main 1\n' "is not a perf.data file"
    refused '' "is empty"
    refused '2ELIFREP\0\0\0\0\0\0\0\150' "was recorded in the other byte order"
    refused 'PERFILE3\150\0\0\0\0\0\0\0' "has a version of the perf.data format that is not supported"
    refused 'PERFILE2\150\0\0\0\0\0\0\0' "ends inside its header"
}

@test "a sidecar of a later version is named, and the dump is still used" {
    record -- "${PROGRAM[@]}"
    printf '\2' | dd of="$(echo java-jit-*/*.sidecar)" bs=1 seek=4 conv=notrunc status=none
    fold
    warns "sidecar version 2 is not supported; use a newer perf-jvm"
    is_named
}

@test "output never replaces an input, and a failure leaves no file" {
    record -- "${PROGRAM[@]}"
    ln -s perf.data link
    before=$(cat perf.data java-jit-*/* | cksum)
    for target in ./perf.data link java-jit-*/*; do
        for command in fold inject; do
            run perf-jvm $command -o "$target"
            contains "$status:$output" "1:perf-jvm: $target is an input"
        done
    done
    equal "$(cat perf.data java-jit-*/* | cksum)" "$before"

    echo earlier >out
    run bash -c 'trap "" XFSZ; ulimit -f 1; perf-jvm fold -o out'
    contains "$status:$output" "1:perf-jvm: cannot write to $PWD/out: File too large"
    run bash -c 'ulimit -f 1; perf-jvm inject -o out'
    holds "$status != 0"
    equal "$(cat out) $(find . -name '*.tmp')" "earlier "
}

@test "wrong flags exit 2 before anything is read" {
    for flags in "--time soon" "--time 5,1" "--pid -1" "--weight kilos" "--jit-dir nowhere" perf.data; do
        # shellcheck disable=SC2086 # split on purpose
        run perf-jvm fold $flags
        equal "$status" 2
    done
}

@test "slow work shows a progress line on a terminal, and only there" {
    record -- "${PROGRAM[@]}"
    # A pipe holds 16 pages, so the pause begins only once perf-jvm has begun to read. Bytes after the end do no harm.
    head -c $((32 * $(getconf PAGESIZE))) /dev/zero >padding
    slowly='{ cat perf.data padding; sleep 1.2; cat padding; } | perf-jvm fold -i - -o folded'
    contains "$(script -qec "$slowly" /dev/null)" "perf-jvm: receiving: "
    sh -c "$slowly" >messages 2>&1
    equal "$(without_frame_pointer_warnings <messages)" ""
}
