#!/usr/bin/env bats
# A fault at the side costs only that part, and odd surroundings cost nothing.
load ../helpers

@test "a full /tmp costs the perf map alone" {
    mkdir small
    # Only the map is on the full disk: the test's own files may be under /tmp.
    start_service in_mount_namespace "mount -t tmpfs -o size=4k none small && : >small/map && : >/tmp/perf-\$\$.map &&
        mount --bind small/map /tmp/perf-\$\$.map" "${JAVA[@]}" "-agentpath:$AGENT=dir=out,perfmap" Service "spin 50"
    map=/tmp/perf-$SERVICE_PID.map
    start_perf "$SERVICE_PID"
    tell "load Later 300"
    stop_perf
    finish_service
    rm "$map"
    fold --thread main
    share_is "" ";Later." 50 <folded
    equal "$(warnings)" "perf-jvm: cannot write to $map and leave room on its file system: No space left on device; the perf map lacks some code"
}

@test "an inlined method that JVMTI cannot name is marked, and the frames around it are kept" {
    NAMELESS=second record -- "${JAVA[@]}" "-agentpath:$FIXTURES/libmeddler.so=$AGENT,dir=out,quiet" "${CHAIN[@]}" 300 2>log
    equal "$(cat log)" ""
    fold --thread 'a-thread-*'
    share_is "" "${CHAIN_FRAMES/Chain.second/[unknown].method}" 80 <folded
}

@test "the agent does not print into a file that has got descriptor 2" {
    "${JAVA[@]}" OwnFiles <&- >&- 2>&- 3>&- &
    SERVICE_PID=$!
    eventually test -e own-2
    contains "$(readlink "/proc/$SERVICE_PID/fd/2")" "$PWD/own-"
    jattach "$SERVICE_PID" load "$AGENT" true dir=attached
    contains "$(perf-jvm dump --check "$(the_dump attached)")" valid
    equal "$(cat own-*)" ""
    stop_children

    rm own-*
    "${JAVA[@]}" "-agentpath:$AGENT=dir=started,events=ClassLoad+ThreadStart+DataDumpRequest,log" OwnFiles <&- >&- 2>&- 3>&- &
    SERVICE_PID=$!
    eventually test -e own-2
    jattach "$SERVICE_PID" load "$AGENT" true dir=elsewhere
    equal "$(cat own-*)" ""
}

@test "in a time namespace that is ahead or behind, stock perf names the samples" {
    needs_root
    [ -e /proc/self/ns/time ] || skip "needs time namespaces"
    for offset in 100000 -5; do
        rm -rf out
        record -- unshare --time --monotonic $offset --fork "${JAVA[@]}" "-agentpath:$AGENT=dir=out,quiet,events=VMInit" \
            Service "spin 200" "exit 0"
        inject
        all_is_named
        times=$(perf script -F time --ns | tr -d ' :')
        read -r started _ < <(perf-jvm events -i out)
        holds "$(head -1 <<<"$times") < $started && $started < $(tail -1 <<<"$times")"
    done
}
