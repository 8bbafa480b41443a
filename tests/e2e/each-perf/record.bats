#!/usr/bin/env bats
# perf-jvm record.
load ../helpers

PLAIN=("$JDK/bin/java" -cp "$FIXTURES/classes")

@test "a JVM behind a wrapper is recorded, in a folder with odd characters, and the summary names its hot method" {
    mkdir "it's a \"b\", c+d%2C"
    cd "it's a \"b\", c+d%2C"
    run perf-jvm record -o "my run" -- sh -c '"$@"; exit 5' sh "${PLAIN[@]}" "${CHAIN[@]}" 400
    equal "$status" 5
    [[ $output =~ perf-jvm:\ [0-9]+\ samples,\ (9[0-9]|100)\.[0-9]%\ named.*whole\ stacks.\ +self\ +total\ +method.[\ 0-9.,%]+Chain\.third ]]
    contains "$output" "perf-jvm flame -i 'my run'"
    lacks "$(without_stack_warnings <<<"$output")" warning
    equal "$(echo *)" "my run my run.jvm"
    perf-jvm fold -i "my run" --thread 'a-thread-*' | share_is Chain.outer "$CHAIN_FRAMES" 90
    contains "$(perf evlist -i "my run" -F)" "sample_freq=999"
}

@test "input, output and the user's JAVA_TOOL_OPTIONS pass through, and flags reach perf and the agent" {
    echo "spin 50" | JAVA_TOOL_OPTIONS="-Dmine='a b'" perf-jvm record -F 499 -e task-clock \
        --perf-arg --sample-cpu --perf-arg=-z --agent names=jvm -- "${PLAIN[@]}" -XshowSettings:properties -Xbatch Service >out 2>err
    equal "$(cat out)" "done spin 50"
    contains "$(cat err)" "mine = a b"
    [[ $(perf evlist -v) =~ task-clock.*\ 499,.*\|CPU ]]
    dump_has 'LService;steady()V'
}

@test "the earlier recording is kept with its folder, and a failure keeps both" {
    for class in Oldest Older Newest; do
        perf-jvm record -- "${PLAIN[@]}" Service "load $class 100" "exit 0"
    done
    run perf-jvm record --perf-arg --nonsense -- touch ran
    contains "$status:$output" "1:perf-jvm: perf record failed: "
    contains "$output" nonsense
    output=$(perf-jvm record -- no-such-command 2>&1) || status=$?
    equal "$status:$output" "127:perf-jvm: cannot run no-such-command: command not found"
    equal "$(echo *) $(the_dump | wc -l)" "perf.data perf.data.jvm perf.data.old perf.data.old.jvm 2"
    holds "$(perf-jvm fold | samples ';Newest.') > 10 && $(perf-jvm fold -i perf.data.old | samples ';Older.') > 10"
}

@test "Ctrl-C gives a complete recording" {
    # script gives it a terminal, so that the key reaches the whole foreground process group.
    printf -v line '%q ' exec env --default-signal=INT perf-jvm record -- "${PLAIN[@]}" Service "busy worker" "spin 200"
    touch screen
    code=0
    { eventually grep -q 'done spin' screen && printf '\3' && eventually grep -q flame screen; } |
        SHELL=/bin/bash script -qfec "$line" screen || code=$?
    equal "$code" 130
    fold
    equal "$(without_stack_warnings <messages)" ""
    holds "$(samples Service.steady <folded) > 50"
    perf report --header-only | grep '^# cmdline'
}

@test "SIGTERM is passed on to the command" {
    start_service perf-jvm record -- "${JAVA[@]}" Service "spin 100"
    kill "$SERVICE_PID"
    exits_with "$SERVICE_PID" 143
    contains "$(cat service.err)" "% named"
}

@test "-a records the whole system" {
    needs_root
    # Other tests may be running Chain too.
    # shellcheck disable=SC2016 # the inner shell expands them
    perf-jvm record -a -- sh -c 'echo $$ >pid && exec "$@"' sh "${PLAIN[@]}" "${CHAIN[@]}" 200
    perf-jvm fold --pid "$(cat pid)" --thread 'a-thread-*' | share_is Chain.outer "$CHAIN_FRAMES" 90
    contains "$(perf report --header-only | grep cmdline)" " -a"
}

@test "-p attaches, records, detaches and collects" {
    start_service "${JAVA[@]}" Service "busy a-worker-with-a-long-name"
    run perf-jvm record -p "$SERVICE_PID" -d 0.5
    equal "$status" 0
    [[ $output =~ method.[\ 0-9.,%]+Service\.steady ]]
    equal "$(the_dump | cut -d/ -f2)" perf.data.jvm
    lacks "$(cat "/proc/$SERVICE_PID/maps")" java-jit-
    finish_service
    perf-jvm fold --by-thread | share_is "java;a-worker-with-a-long-name;" Service.steady 90
}

@test "-p leaves an agent that was running, and stops on Ctrl-C" {
    start_service "${JAVA[@]}" "-agentpath:$AGENT=dir=theirs" Service "busy worker"
    perf-jvm record -p "$SERVICE_PID" 2>err 3>&- &
    CHILDREN=$!
    eventually grep -q Ctrl-C err
    tell "spin 200"
    kill -INT "$CHILDREN"
    wait "$CHILDREN"
    contains "$(cat "/proc/$SERVICE_PID/maps")" "$(the_dump "$PWD/theirs")"
    finish_service
    rm -r theirs
    holds "$(perf-jvm fold | samples Service.steady) > 50"
}

@test "-p on a container that exits meanwhile still has Java names and whole thread names" {
    needs_root
    start_service in_container "${JAVA[@]}" -cp /tmp/classes Service "busy inside-a-container"
    perf-jvm record -p "$(jvm_under "$SERVICE_PID")" 2>err 3>&- &
    CHILDREN=$!
    eventually grep -q Ctrl-C err
    tell "spin 200"
    finish_service
    wait "$CHILDREN"
    perf-jvm fold --by-thread | share_is "java;inside-a-container;" Service.steady 90
}

@test "no JVM, a Gradle build and no perf each get a message with the cure" {
    mkdir bin
    printf '#!/bin/sh\n' >bin/gradlew
    chmod +x bin/gradlew
    run perf-jvm record bin/gradlew build
    equal "$status" 0
    contains "$output" 'the command started no JVM'
    contains "$output" 'a Gradle daemon that is already running is missed, and a new one keeps the agent'
    run env PATH="$PWD/bin" "$BUILD/perf-jvm" record gradlew
    contains "$status:$output" "1:perf-jvm: perf is not installed; install linux-perf"
    contains "$output" 'without perf, "-e wall" still'
}

@test "without permission, the message names the sysctl" {
    needs_root
    holds "$(cat /proc/sys/kernel/perf_event_paranoid) >= 1"
    run setpriv --bounding-set=-perfmon,-sys_admin perf-jvm record -a true
    contains "$status:$output" '1:perf-jvm: perf may not record the whole system; run as root, or allow it with "sudo sysctl kernel.perf_event_paranoid=0"'
}

@test "wrong usage exits 2" {
    for flags in "" "-p 1 true" "-d 1 true" "-p 1 -d soon" "-F fast true" "--stacks lbr true" "--agent bogus true" "-o - true" "-o . true"; do
        # shellcheck disable=SC2086 # split on purpose
        run perf-jvm record $flags
        equal "$flags:$status" "$flags:2"
    done
}

@test "an unprivileged user records one phase, though perf renames the event" {
    needs_root
    [ "$(cat /proc/sys/kernel/perf_event_paranoid)" -le 2 ] || skip "this kernel lets only root record"
    run setpriv --bounding-set=-perfmon,-sys_admin,-syslog perf-jvm record \
        --agent start=enter:Watched.measure,stop=exit:Watched.measure -- "${PLAIN[@]}" Watched phases
    equal "$status" 0
    fold --thread main
    share_is "" Watched.work_ 90 <folded
    equal "$(samples Watched.warmUp <folded)" 0
}
