#!/usr/bin/env bats
# What perf-jvm record leaves: whole stacks with no copies, in files that stand on their own.
# bats file_tags=long
load ../helpers

PLAIN=("$JDK/bin/java" -cp "$FIXTURES/classes" -Xmx256m -XX:CompileCommand=quiet '-XX:CompileCommand=dontinline,*.steady')

# Folds a moved copy of the recording where there is no JDK, no debug file, no kernel symbol and no process.
# shellcheck disable=SC2016 # the inner shell expands them
folds_alike_elsewhere() { # FLAG...
    fold "$@"
    mkdir "else where"
    mv perf.data "else where/moved"
    mv perf.data.jvm "else where/moved.jvm"
    (in_mount_namespace "mount -t tmpfs none '$JDK' && mount -t tmpfs none /proc/1 &&
        mount --bind /dev/null /proc/kallsyms && mount -t tmpfs none /sys/kernel" \
        env HOME=/nowhere perf-jvm fold -i "else where/moved" "$@") >moved.folded 2>moved.messages
    diff folded moved.folded
    diff <(grep -F '% of the stacks ' messages) <(grep -F '% of the stacks ' moved.messages)
    equal "$(grep -vF '% of the stacks ' moved.messages | count 'missing|cannot|no symbols')" 0
}

@test "by default the JVM's flags are left alone, and the stacks are whole and named, with no copy kept" {
    run perf-jvm record -- "${PLAIN[@]}" -XX:+PrintFlagsFinal "${CHAIN[@]}" 400
    [[ $output =~ PreserveFramePointer\ +=\ false ]]
    contains "$(perf evlist -F)" sample_freq=999
    lacks "$(perf evlist -v)" STACK_USER
    fold --lines --thread 'a-thread-*'
    share_is Chain.outer "call_stub;java.lang.Thread.run:" 95 <folded
    holds "$(samples 'Interpreter_[j]' <folded) <= 0.02 * $(samples <folded)"
    holds "$(wc -c <perf.data) < 1000 * $(perf-jvm fold | samples) + 100000"
    equal "$(echo perf.data*)" "perf.data perf.data.jvm"
}

@test "finishing changes no stack: interpreted frames, lines and marks are as the copies give them" {
    mkdir bin
    printf '#!/bin/bash\ntrap "" INT\nexec "%s" "$@" > >(exec tee "%s/copies.data")\n' "$PERF" "$PWD" >bin/perf
    chmod +x bin/perf
    PATH=$PWD/bin:$PATH perf-jvm record -- "${PLAIN[@]}" -Xss8m Chain 200 3000
    fold --lines --by-thread --signatures
    perf-jvm fold -i copies.data --lines --by-thread --signatures >expected
    # The first samples are from before the exec, which only record's own snapshot describes.
    diff <(grep '^java;' expected) <(grep '^java;' folded)
    holds "$(samples '[truncated];' <folded) >= 20 && $(samples 'Chain.main(java.lang.String[]):' <folded) >= 1"
}

@test "stock perf reads it with whole stacks and interpreted methods, also after record -p" {
    perf-jvm record -- "${PLAIN[@]}" Service "spin 300" "exit 0"
    inject
    stock_stacks perf.jit.data | share_is "Service.steady()" "call_stub;Service.main(java.lang.String[]);Service.obey(" 95
    equal "$(perf script --time 0%-100% -G -F ip | wc -l)" "$(perf-jvm fold | samples)"
    start_service "${PLAIN[@]}" Service "busy worker"
    record_while_running worker 500
    finish_service
    inject
    stock_stacks perf.jit.data | share_is "worker;" "call_stub;java.lang.Thread.run();" 95
    contains "$(perf report -i perf.jit.data --stdio -g none)" "Service.steady()"
}

@test "a moved recording folds the same with no JDK, and no kernel symbols" {
    needs_root
    perf-jvm record -- "${PLAIN[@]}" Service "spin 200" "exit 0"
    folds_alike_elsewhere --lines --by-thread
    holds "$(samples ';JavaCalls::call_helper;' <folded) >= 100 && $(samples '_[k]' <folded) >= 5"
    equal "$(samples '[kernel]' <folded)" 0
    holds "$(cat "else where"/moved.jvm/record-*/* | wc -c) < 1000000"
}

@test "so does one of a container that has gone, and stock perf names its Java code" {
    needs_root
    start_service in_container "${PLAIN[@]}" -cp /tmp/classes Service "busy worker"
    container=$SERVICE_PID
    SERVICE_PID=$(jvm_under "$container") record_while_running worker 500
    finish_service
    inject
    stock_stacks perf.jit.data | share_is "worker;" "Service.steady()" 90
    folds_alike_elsewhere --by-thread
    share_is "java;worker;" "JavaCalls::call_helper;call_stub;java.lang.Thread.run_[j];" 95 <folded
}

@test "a dump from elsewhere, and a perf map's names, are kept too" {
    needs_root
    script='function hot(n) { let x = 1; while (n--) x = (x * 31 + n) % 1009; return x; }
        while (process.cpuUsage().user < 400000) hot(1e5)'
    # shellcheck disable=SC2016 # the inner shell expands them
    perf-jvm record --agent dir="$PWD/theirs" -- sh -c 'node --perf-basic-prof -e "$0" & echo $! >node.pid; wait; "$@"' \
        "$script" "${PLAIN[@]}" Service "spin 100" "exit 0"
    rm -r theirs "/tmp/perf-$(cat node.pid).map"
    fold
    holds "$(grep -E 'hot \[eval\]' folded | samples) >= 50 && $(samples Service.steady <folded) >= 50"
}

library_is_named() {
    fold
    grep -E 'unpacked|Java_Unpack' folded | share_is "" ";Unpack.crunch_[j];Java_Unpack_crunch" 90
    share_is Java_Unpack_crunch "Unpack.main_[j]" 95 <folded
}

@test "a library that is deleted or replaced has names and callers, also without root's way to it" {
    needs_root
    for rights in "" -sys_admin,-checkpoint_restore; do
        for fate in now replace exit; do
            echo "$rights $fate"
            setpriv ${rights:+"--bounding-set=$rights"} perf-jvm record -- "${PLAIN[@]}" Unpack "$FIXTURES/libgraph.so" $fate 400
            library_is_named
        done
    done
}

@test "so has one that was deleted before record -p" {
    needs_root
    for rights in "" -sys_admin,-checkpoint_restore; do
        : >out
        setpriv ${rights:+"--bounding-set=$rights"} "${PLAIN[@]}" Unpack "$FIXTURES/libgraph.so" now 600000 >out 3>&- &
        CHILDREN=$!
        eventually grep -q loaded out
        setpriv ${rights:+"--bounding-set=$rights"} perf-jvm record -p "$CHILDREN" -d 0.5 -F 999
        stop_children
        library_is_named
    done
}

@test "paths that are not ASCII, of the JVM's home and of its library" {
    mkdir café
    cp "$FIXTURES/libgraph.so" café
    cd café
    HOME=$PWD LC_ALL=C.UTF-8 "${PLAIN[@]}" Unpack libgraph.so exit 600000 >out 3>&- &
    CHILDREN=$!
    eventually grep -q loaded out
    perf-jvm record -p "$CHILDREN" -d 0.5 -F 999
    library_is_named
}

@test "without its names file, a recording says so, and names no interpreted frame" {
    perf-jvm record -- "${PLAIN[@]}" Service "spin 100" "exit 0"
    mv perf.data.jvm/record-* .
    fold
    contains "$(cat messages)" "interpreted frames are not named without it"
    share_is Service.steady "call_stub;Interpreter_[j];Interpreter_[j];" 95 <folded
    fold --jit-dir .
    share_is Service.steady "call_stub;Service.main_[j];Service.obey_[j];" 95 <folded
}

@test "a record that is killed leaves what it had, and the next commands say where" {
    start_service "${PLAIN[@]}" Service "busy worker"
    perf-jvm record -p "$SERVICE_PID" -F 999 2>err 3>&- &
    CHILDREN=$!
    # shellcheck disable=SC2317 # eventually calls it
    has_samples() { [ "$(perf-jvm fold 2>/dev/null | samples Service.steady)" -ge 100 ]; }
    eventually has_samples
    run perf-jvm record -p "$SERVICE_PID" -d 0.1
    equal "$status:$output" '1:perf-jvm: another "perf-jvm record" is writing perf.data; name another file with -o'
    kill -9 "$CHILDREN"
    exits_with "$CHILDREN" 137
    fold --thread worker
    contains "$(cat messages)" 'perf.data is unfinished: "perf-jvm record" was killed'
    run perf-jvm record -p "$SERVICE_PID" -d 0.1
    equal "$status" 0
    contains "$output" "what it had is now in perf.data.old"
    finish_service
    perf-jvm fold -i perf.data.old --thread worker | diff folded -
    share_is "" "call_stub;java.lang.Thread.run_[j];" 95 <folded
}

@test "a full disk ends the recording, not the command, and what there is stays readable" {
    mkdir disk
    start_service in_mount_namespace "mount -t tmpfs -o size=4m none disk" \
        perf-jvm record -o disk/perf.data --agent dir="$PWD/out" -- "${PLAIN[@]}" Service "spin 300"
    disk=/proc/$SERVICE_PID/root$PWD/disk
    has_samples() { [ "$(perf-jvm fold -i "$disk/perf.data" 2>/dev/null | samples Service.steady)" -ge 100 ]; }
    eventually has_samples
    run dd if=/dev/zero of="$disk/filler" bs=1M
    tell "spin 1000"
    exec {kept}<"$disk/perf.data"
    finish_service
    contains "$(cat service.err)" "No space left on device; the recording ends there"
    contains "$(cat service.err)" "disk/perf.data is left unfinished"
    holds "$(perf-jvm fold -i - <&"$kept" | samples Service.steady) >= 100"
}

@test "the folder of an agent that outlives its recording is never moved or deleted" {
    mkfifo go
    # shellcheck disable=SC2016 # the inner shell expands them
    start_service perf-jvm record -- sh -c 'exec 4<&0; "$@" <&4 & echo $! >daemon; read -r line <go' sh \
        "${PLAIN[@]}" Service "spin 200"
    CHILDREN=$(cat daemon)
    echo >go
    exits_with "$SERVICE_PID" 0
    dump=$(the_dump)
    perf-jvm record -- true
    holds "$(perf-jvm fold -i perf.data.old | samples Service.steady) >= 50"
    perf-jvm record -- true
    perf-jvm record -- true
    tell "load Later 200"
    contains "$(names_in "$dump")" "Later.work()"
    stop_children
    eventually test ! -e "/proc/$(cat daemon)/fd/0"
    perf-jvm record -- true
    perf-jvm record -- true
    equal "$(the_dump)" ""
}

@test "record -p succeeds again and again while threads come and go" {
    start_service "${PLAIN[@]}" Service "idle 200" "spawn 50" "busy worker"
    for _ in $(seq 10); do perf-jvm record -p "$SERVICE_PID" -d 0.05; done
    finish_service
}

@test "with too few descriptors for each thread, the whole system is sampled, and only the JVM is kept" {
    needs_root
    start_service "${PLAIN[@]}" Service "idle 200" "busy worker"
    sh -c 'while :; do :; done' 3>&- &
    CHILDREN=$!
    run prlimit --nofile=150 perf-jvm record -p "$SERVICE_PID" -d 0.5 -F 999
    contains "$status:$output" "0:perf-jvm: process $SERVICE_PID has too many threads"
    equal "$(perf script -F pid -G | sort -u | xargs)" "$SERVICE_PID"
    perf-jvm fold | share_is "" "call_stub;java.lang.Thread.run_[j];" 80
    holds "$(cat /proc/sys/kernel/perf_event_paranoid) >= 1"
    run prlimit --nofile=150 setpriv --bounding-set=-perfmon,-sys_admin perf-jvm record -p "$SERVICE_PID" -d 0.5
    contains "$status:$output" '"ulimit -Hn" is 150; raise that, or run as root'
    finish_service
}

@test "start= and stop= switch every event" {
    perf-jvm record -e cpu-clock,task-clock --agent start=enter:Watched.measure,stop=exit:Watched.measure -- \
        "${PLAIN[@]}" Watched phases
    for event in cpu-clock task-clock; do
        fold --event $event --thread main
        share_is "" Watched.work_ 90 <folded
        equal "$(samples Watched.warmUp <folded)" 0
    done
}

@test "arguments that need a file still work, and those that would split the recording are refused" {
    for argument in --threads --overwrite; do
        perf-jvm record --perf-arg $argument -- "${PLAIN[@]}" "${CHAIN[@]}" 200
        lacks "$(perf evlist -v)" STACK_USER
        perf-jvm fold --thread 'a-thread-*' | share_is Chain.outer "call_stub;" 95
    done
    lacks "$(perf report --header-only)" dwarf
    run perf-jvm record --perf-arg --switch-output=2s -- touch ran
    contains "$status:$output" "2:perf-jvm: --perf-arg --switch-output=2s cannot work"
    equal "$(echo perf.data* ran*)" "perf.data perf.data.jvm perf.data.old perf.data.old.jvm ran*"
}
