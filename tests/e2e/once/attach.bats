#!/usr/bin/env bats
# perf-jvm attach, with other users, containers, and processes that must be left alone.
load ../helpers

refuses() { # PID MESSAGE
    run perf-jvm attach "$1"
    equal "$status" 1
    contains "$output" "$2"
}

@test "a process that is no JVM is refused, and lives" {
    env --default-signal=QUIT sleep infinity 3>&- &
    CHILDREN=$!
    eventually grep -qx sleep "/proc/$CHILDREN/comm"
    refuses "$CHILDREN" "process $CHILDREN is not a JVM"
    run perf-jvm detach "$CHILDREN"
    equal "$status" 1
    sleep 0.1
    kill "$CHILDREN"
    exits_with "$CHILDREN" 143
    refuses "$CHILDREN" "there is no process $CHILDREN"
}

@test "a JVM with attach disabled is refused, and prints no thread dump" {
    echo -XX:+DisableAttachMechanism >flags
    start_service "${JAVA[@]}" -XX:VMOptionsFile=flags Service
    refuses "$SERVICE_PID" "has attach disabled"
    finish_service
    JAVA_TOOL_OPTIONS=-XX:+DisableAttachMechanism start_service "${JAVA[@]}" -XX:-UsePerfData Service
    refuses "$SERVICE_PID" "has attach disabled"
    finish_service
}

@test "a JVM run with -Xrs is attached through its socket, and refused without it" {
    start_service "${JAVA[@]}" -Xrs Service
    perf-jvm attach "$SERVICE_PID"
    rm "/tmp/.java_pid$SERVICE_PID"
    refuses "$SERVICE_PID" "does not handle SIGQUIT"
    finish_service
}

@test "a JVM that forbids dynamic agents, a stopped one and a thread id each get their message" {
    start_service "${JAVA[@]}" -XX:-EnableDynamicAgentLoading Service
    refuses "$SERVICE_PID" "runs with -XX:-EnableDynamicAgentLoading"
    refuses "$(find "/proc/$SERVICE_PID/task" -mindepth 1 -maxdepth 1 ! -name "$SERVICE_PID" -printf '%f\n' | head -1)" \
        "is a thread; its process is $SERVICE_PID"
    kill -STOP "$SERVICE_PID"
    eventually grep -q '^State:.T' "/proc/$SERVICE_PID/status"
    refuses "$SERVICE_PID" "is stopped"
    kill -CONT "$SERVICE_PID"
    finish_service
}

@test "a wrong option is refused before the JVM is touched, and detach with no agent does nothing" {
    start_service "${JAVA[@]}" Service
    run perf-jvm attach "$SERVICE_PID" maxsize=lots
    equal "$status" 2
    contains "$output" 'wrong option "maxsize=lots"'
    run perf-jvm detach "$SERVICE_PID"
    equal "$status:$output" "0:perf-jvm: no agent is running in JVM $SERVICE_PID"
    lacks "$(cat "/proc/$SERVICE_PID/maps")" libperf-jvmti
    finish_service
}

@test "another user's JVM, which can read neither the library nor its HOME" {
    needs_root
    home=$(mktemp -d /tmp/perf-jvm-test.XXXXXX)
    cp -r "$FIXTURES/classes" "$home"
    chown -R 65534 "$home"
    mkdir -m 700 private
    cp "$BUILD/perf-jvm" "$AGENT" private
    HOME=/proc start_service setpriv --reuid 65534 --regid 65534 --clear-groups "${JAVA[@]}" -cp "$home/classes" \
        Service "spin 50"
    folder=$(private/perf-jvm attach "$SERVICE_PID")
    names=$(names_in "$folder/jit-$SERVICE_PID.dump")
    private/perf-jvm detach "$SERVICE_PID"
    owner=$(stat -c %u "$folder")
    rm -r "$home" "$folder"
    contains "$names" "Service.steady()"
    equal "$owner" 65534
    [ ! -e "/tmp/libperf-jvmti-$SERVICE_PID.so" ]
    finish_service
}

@test "a JVM in a container: the files are named as seen from outside, and stock perf reads them" {
    needs_root
    start_service in_container "${JAVA[@]}" -cp /tmp/classes Service "spin 50"
    jvm=$(jvm_under "$SERVICE_PID")
    [ ! -e "/proc/$jvm/root$AGENT" ]
    folder=$(perf-jvm attach "$jvm")
    contains "$folder" "/proc/$jvm/root/tmp/.debug/jit/java-jit-"
    contains "$(names_in "$folder/jit-1.dump")" "Service.steady()"
    start_perf "$jvm"
    tell "load Inside 200"
    stop_perf
    inject
    holds "$(leaves | count '\sInside\.') >= 10"
    equal "$(perf-jvm detach "$jvm")" "$folder"
    finish_service
}
