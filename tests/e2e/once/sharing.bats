#!/usr/bin/env bats
# Recorders that share a JVM with each other and with the user, are killed, or meet a JVM that does not answer.
# bats file_tags=long
# shellcheck disable=SC2034 # the helpers use these variables
load ../helpers
load ../attaching
load ../bustle

FIRST_RELEASE=e35432f

start_plain() {
    start_service "${JAVA[@]}" "$@" Service
}

@test "of two recorders that overlap, the last to leave detaches, and both name all code" {
    start_plain
    start_recorder first
    first=$RECORDER
    start_recorder second
    tell "load Early 100"
    stop_recorder "$first"
    has_agent
    tell "load Late 100"
    stop_recorder "$RECORDER"
    has_no_agent
    equal "$(left_in_home)" ""
    finish_undisturbed
    names_class first Early
    names_class second Early
    names_class second Late
}

@test "recorders that start and end at the same instant share one agent, and leave nothing" {
    start_plain
    pids=()
    for name in a b c d; do
        spawn_recorder $name
        pids+=("$RECORDER")
    done
    index=0
    for name in a b c d; do await_recorder $name "${pids[index++]}"; done
    equal "$(the_dump .debug | wc -l)" 1
    tell "load Shared 100"
    kill -INT "${pids[@]}"
    for pid in "${pids[@]}"; do exits_with "$pid" 0; done
    has_no_agent
    equal "$(left_in_home)" ""
    finish_undisturbed
    for name in a b c d; do names_class $name Shared; done
}

@test "a stale copy beside the recording is replaced" {
    start_plain "-agentpath:$AGENT=dir=theirs,quiet"
    perf-jvm record -p "$SERVICE_PID" -d 0.1
    mv perf.data moved
    start_recorder perf.data
    tell "load Since 100"
    stop_recorder "$RECORDER"
    finish_undisturbed
    rm -r theirs
    names_class perf.data Since
}

@test "an agent that writes beside the recording keeps its files" {
    start_plain
    start_recorder perf.data --agent dir=perf.data.jvm
    tell "load Beside 100"
    stop_recorder "$RECORDER"
    has_no_agent
    equal "$(cd perf.data.jvm/java-jit-* && echo *)" "jit-$SERVICE_PID.dump jvm-$SERVICE_PID.sidecar"
    finish_undisturbed
    names_class perf.data Beside
}

@test "another agent's dump is not taken for ours" {
    mkdir other
    # An open jit-PID.dump is all that shows of Linux's agent.
    # shellcheck disable=SC2016 # the inner shell expands them
    start_service bash -c 'exec 5<>"other/jit-$$.dump" && exec "$@"' sh "${JAVA[@]}" Service
    start_recorder perf.data
    tell "load Ours 100"
    stop_recorder "$RECORDER"
    has_no_agent
    equal "$(perf-jvm detach "$SERVICE_PID" 2>&1)" "perf-jvm: no agent is running in JVM $SERVICE_PID"
    [ -e "other/jit-$SERVICE_PID.dump" ]
    finish_undisturbed
    names_class perf.data Ours
}

@test "a killed recorder has its own files, and the next record, attach or detach cleans up" {
    start_plain
    copy_has() { names_in "$(the_dump "$1.jvm")" | grep -F "$1.work" >/dev/null; }
    for next in record attach detach; do
        start_recorder "K$next"
        left=$(the_dump .debug)
        tell "load K$next 50"
        eventually copy_has "K$next"
        kill_recorder "$RECORDER"
        has_agent
        arguments=("$SERVICE_PID")
        [ $next != record ] || arguments=(-d 0.1 -p "$SERVICE_PID")
        [ $next != attach ] || arguments+=(dir=mine)
        run perf-jvm $next "${arguments[@]}"
        contains "$status:$output" '0:perf-jvm: an earlier "perf-jvm record" was killed'
        [ ! -e "$(dirname "$left")" ]
        [ $next != attach ] || contains "$(perf-jvm detach "$SERVICE_PID")" "$PWD/mine/"
        has_no_agent
    done
    equal "$(left_in_home)" ""
    finish_undisturbed
}

@test "the agent samples for as long as a recorder that wants it lives, and no longer" {
    start_plain
    start_recorder first -e wall
    first=$RECORDER
    start_recorder second -e wall,alloc
    tell "nap 1200" # in which the agent sees their locks
    kill_recorder "$RECORDER"
    eventually has_stopped_alloc
    samplers_are 1
    kill_recorder "$first"
    eventually samplers_are 0
    finish_undisturbed
}

has_stopped_alloc() {
    perf-jvm dump first.jvm/*/*.sidecar 2>/dev/null | grep ' sampling ' | tail -2 | paste -sd' ' |
        grep -qE ' alloc=[1-9].* wall=[1-9][0-9]* alloc=0 '
}

@test "a recorder cleans up after one that was killed beside it" {
    start_plain
    start_recorder killed
    killed=$RECORDER
    start_recorder survivor
    kill_recorder "$killed"
    stop_recorder "$RECORDER"
    contains "$(cat survivor.log)" "was killed"
    has_no_agent
    equal "$(left_in_home)" ""
    finish_undisturbed
}

@test "an agent that the user asks for during a recording stays" {
    start_plain
    for how in "perf-jvm attach $SERVICE_PID" "jattach $SERVICE_PID load $AGENT true quiet"; do
        start_recorder perf.data
        $how
        stop_recorder "$RECORDER"
        has_agent
        folder=$(perf-jvm detach "$SERVICE_PID")
        equal "$(cd "$folder" && echo *)" "jit-$SERVICE_PID.dump jvm-$SERVICE_PID.sidecar"
    done
    finish_undisturbed
}

@test "a recorder's events end with it, and the user's and another recorder's go on" {
    start_plain "-agentpath:$AGENT=dir=theirs,quiet,events=ThreadStart"
    start_recorder long --agent events=ClassLoad,thread=main
    for round in {1..8}; do
        perf-jvm record -p "$SERVICE_PID" -d 0.01 --agent "events=ClassPrepare,thread=main,maxsize=${round}G"
    done
    tell "load During 1"
    stop_recorder "$RECORDER"
    tell "load After 1"
    tell "busy late"
    has_event() { perf-jvm events -i theirs/java-jit-* | grep -F "$1" >/dev/null; }
    eventually has_event "ThreadStart thread=late"
    finish_undisturbed
    events=$(perf-jvm events -i theirs/java-jit-*)
    equal "$(count 'class=During' <<<"$events")" 1
    lacks "$events" class=After
}

@test "a recorder gets its final counts though a callback never ends" {
    # HotSpot grants breakpoints after start-up only if an agent had them at start-up.
    start_plain "-agentpath:$AGENT=dir=first,quiet,count=Service.churn"
    perf-jvm detach "$SERVICE_PID"
    perf-jvm attach "$SERVICE_PID" dir=out,hold=load:Held
    start_recorder perf.data --agent count=Watched.catcher
    tell "throw 37"
    echo "load Held 1" >&"$SERVICE_INPUT"
    eventually grep -q "holding thread" service.err
    stop_recorder "$RECORDER"
    equal "$(counted Watched catcher)" "37 true"
    cmp out/*/counts-*.json perf.data.jvm/*/counts-*.json
    perf-jvm resume "$SERVICE_PID"
    finish_service
}

# Starts the service with that release's agent, and then installs this one over it.
start_with_first_release() {
    git -C "$ROOT" cat-file -e "$FIRST_RELEASE^{commit}" 2>/dev/null || skip "needs commit $FIRST_RELEASE in git's history"
    tree=$BUILD/releases/$FIRST_RELEASE-agent
    if [ ! -e "$tree/build/libperf-jvmti.so" ]; then
        mkdir -p "$tree"
        git -C "$ROOT" archive "$FIRST_RELEASE" | tar x -C "$tree"
        env -u BUILD -u MAKEFLAGS -u MAKELEVEL make -s -j2 -C "$tree" CFLAGS=-O0 agent >/dev/null
    fi
    mkdir installed
    cp "$BUILD/perf-jvm" "$tree/build/libperf-jvmti.so" installed
    start_plain "-agentpath:$PWD/installed/libperf-jvmti.so=dir=theirs,quiet"
    cp --remove-destination "$AGENT" installed # an upgrade
    PATH=$PWD/installed:$PATH
}

@test "an agent of the first release is named as the cause when it refuses wall, and need not know pauses" {
    start_with_first_release
    run perf-jvm record -p "$SERVICE_PID" -d 0.1 -e wall
    contains "$status:$output" "1:perf-jvm: JVM $SERVICE_PID has loaded an older release of the agent, such as 0.1.0"
    perf-jvm record -p "$SERVICE_PID" -d 0.1 --agent pauses
    finish_service
}

@test "an agent of the first release is shared, detached and cleaned up after" {
    start_with_first_release
    perf-jvm record -p "$SERVICE_PID" -d 0.1 --agent events=ClassLoad
    contains "$(perf-jvm detach "$SERVICE_PID")" "$PWD/theirs/"

    start_recorder killed
    killed=$RECORDER
    start_recorder perf.data
    kill_recorder "$killed"
    tell "load Old 100"
    stop_recorder "$RECORDER"
    has_no_agent
    equal "$(left_in_home)" ""
    names_class perf.data Old

    start_recorder perf.data
    perf-jvm attach "$SERVICE_PID"
    stop_recorder "$RECORDER"
    has_agent
    finish_undisturbed
}

@test "when perf fails, nothing stays in the JVM or its home" {
    start_plain
    run perf-jvm record -p "$SERVICE_PID" --perf-arg --nonsense
    equal "$status" 1
    has_no_agent
    equal "$(left_in_home)" ""
    finish_undisturbed
}

@test "when the copy finds no room, the user's originals stay whole, and no half of a copy does" {
    needs_root
    start_plain "-agentpath:$AGENT=quiet"
    mkdir disk
    # shellcheck disable=SC2016 # the inner shell expands it
    run in_mount_namespace "mount -t tmpfs -o size=256k none disk" \
        sh -c 'perf-jvm record -o disk/perf.data --stacks fp -d 0.1 -p "$1"; echo "code $? copies $(find disk -type f -name "j*" | wc -l)"' \
        sh "$SERVICE_PID"
    contains "$output" "No space left on device; they stay in $PWD/.debug/jit/java-jit-"
    contains "$output" "code 1 copies 0"
    perf-jvm detach "$SERVICE_PID"
    contains "$(perf-jvm dump --check "$(the_dump .debug)")" valid
    equal "$(cd .debug/jit/java-jit-* && echo *)" "jit-$SERVICE_PID.dump jvm-$SERVICE_PID.sidecar"
    finish_undisturbed
}

@test "files that are deleted during the recording are still copied" {
    start_plain
    start_recorder perf.data
    rm -r .debug/jit
    tell "load Deleted 100"
    finish_undisturbed
    exits_with "$RECORDER" 0
    names_class perf.data Deleted
}

@test "a container's threads are known, also those that have ended" {
    needs_root
    start_service in_container "${JAVA[@]}" -cp /tmp/classes Service
    JVM=$(jvm_under "$SERVICE_PID")
    start_recorder perf.data
    tell "brief a-thread-that-ends-early 200"
    stop_recorder "$RECORDER"
    finish_undisturbed
    fold --by-thread
    holds "$(samples ';a-thread-that-ends-early;' <folded) >= 20"
}

@test "links in the agent's folder lead nowhere" {
    start_plain "-agentpath:$AGENT=dir=theirs,quiet"
    folder=$(echo theirs/java-jit-*)
    echo precious >target
    ln -s "$PWD/created" "$folder/recorder-0"
    ln -s "$PWD/target" "$folder/recorder-1"
    ln -s "$PWD/target" "$folder/counts-$SERVICE_PID.json"
    perf-jvm record -p "$SERVICE_PID" -d 0.1
    [ ! -e created ]
    equal "$(cat target)" precious
    equal "$(cd perf.data.jvm/java-jit-* && echo *)" "jit-$SERVICE_PID.dump jvm-$SERVICE_PID.sidecar"
    finish_undisturbed
}

@test "a JVM that is stopped during the attach ends the wait, and ignores the request when it goes on" {
    start_plain
    mock_jattach "$(stopping_commands); exec \$REAL \"\$@\""
    run perf-jvm record -p "$SERVICE_PID" -d 0.1
    contains "$status:$output" "1:perf-jvm: JVM $SERVICE_PID is stopped"
    unmock_jattach
    kill -CONT "$SERVICE_PID"
    jattach "$SERVICE_PID" properties >/dev/null # requests are served in turn
    contains "$(cat "/proc/$SERVICE_PID/maps")" libperf-jvmti
    has_no_agent
    equal "$(left_in_home)" ""
    finish_undisturbed
}

@test "a JVM that is stopped while the agent starts undoes that when it goes on" {
    cat >stop.c <<'END'
#include <dlfcn.h>
#include <signal.h>
char *mkdtemp(char *pattern) {
    raise(SIGSTOP);
    return ((char *(*)(char *))dlsym(RTLD_NEXT, "mkdtemp"))(pattern);
}
END
    cc -D_GNU_SOURCE -shared -fPIC stop.c -o stop.so
    start_service "${JAVA[@]::2}" "LD_PRELOAD=$PWD/stop.so" "${JAVA[@]:2}" Service
    run perf-jvm record -p "$SERVICE_PID" -d 0.1
    contains "$status:$output" "1:perf-jvm: JVM $SERVICE_PID is stopped"
    kill -CONT "$SERVICE_PID"
    jattach "$SERVICE_PID" properties >/dev/null
    has_no_agent
    equal "$(find .debug/jit)" .debug/jit
    finish_undisturbed
}

@test "a JVM that is stopped before it handles the attach signal prints no thread dump" {
    start_service in_mount_namespace true "${JAVA[@]}" Service
    # For such a JVM, jattach is asked for its version just before the signal.
    mock_jattach "$(stopping_commands); exec \$REAL \"\$@\""
    refuses_attach "is stopped"
    unmock_jattach
    kill -CONT "$SERVICE_PID"
    eventually test -S "/tmp/.java_pid$SERVICE_PID"
    perf-jvm attach "$SERVICE_PID"
    [ ! -e "/tmp/.attach_pid$SERVICE_PID" ]
    finish_undisturbed
}

@test "after a JVM was stopped at the end, the files stay, and the next record works" {
    start_plain
    start_recorder first
    tell "load Before 100"
    eval "$(stopping_commands)"
    stop_recorder "$RECORDER"
    contains "$(cat first.log)" "the agent is still running: JVM $SERVICE_PID is stopped"
    equal "$(the_dump .debug | wc -l)" 1
    names_class first Before
    kill -CONT "$SERVICE_PID"
    start_recorder second
    tell "load After 100"
    stop_recorder "$RECORDER"
    has_no_agent
    equal "$(left_in_home)" ""
    finish_undisturbed
    names_class second After
}

@test "each signal ends the wait for a jattach that hangs, and that jattach too" {
    start_plain
    mock_jattach 'echo $$ >hung.new; mv hung.new hung; exec sleep infinity'
    for signal in INT TERM HUP QUIT; do
        rm -f hung
        spawn_recorder perf.data
        eventually test -e hung
        kill -$signal "$RECORDER"
        exits_with "$RECORDER" 1
        contains "$(cat perf.data.log)" "interrupted while waiting for JVM $SERVICE_PID"
        [ ! -e "/proc/$(cat hung)" ]
    done
    finish_undisturbed
}

@test "a second signal ends the wait for the detach, and the recording is whole" {
    start_plain
    # shellcheck disable=SC2016 # the mock expands them
    mock_jattach '[[ $* != *,detach ]] || { touch hung; exec sleep infinity; }; exec $REAL "$@"'
    start_recorder perf.data
    tell "load Whole 100"
    kill -INT "$RECORDER"
    eventually test -e hung
    stop_recorder "$RECORDER"
    contains "$(cat perf.data.log)" "the agent is still running: interrupted"
    finish_undisturbed
    names_class perf.data Whole
}
