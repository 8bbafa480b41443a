#!/usr/bin/env bats
# Threads' whole names, and whose a wait is.
# paired JDKs: 8 25
load ../helpers

APART=(-XX:CompileCommand=quiet '-XX:CompileCommand=dontinline,Renamer::*')
MONITORS=events=MonitorWait+MonitorWaited+MonitorContendedEnter+MonitorContendedEntered

# JDK 8's launcher gets this warning from -Xcheck:jni by itself.
unexpected() { # FILE
    grep -v -e '^done ' -e 'required to from CallStaticObjectMethod$' "$1" || true
}

no_task_has_the_others_name() {
    lacks "$(grep -F Renamer.orders folded)" ";request-handler-billing;"
    lacks "$(grep -F Renamer.billing folded)" ";request-handler-orders;"
}

tasks_have_their_names() {
    share_is Renamer.orders ";request-handler-orders;" 100 <folded
    share_is Renamer.billing ";request-handler-billing;" 100 <folded
}

# All samples of the compilers' threads, which are there from the start or come later.
compilers_have_their_names() {
    holds "$(grep -E '^java;C[12] CompilerThread_?[0-9]+;' folded | samples) >= 5"
    lacks "$(cat folded)" "CompilerThre;"
}

@test "renamed threads and the JVM's own have their whole names" {
    perf-jvm record -F 999 -- "${JAVA[@]}" -Xcheck:jni "${APART[@]}" Renamer 100000 300 >output
    equal "$(unexpected output)" ""
    fold --by-thread
    tasks_have_their_names
    compilers_have_their_names
    [ "$JDK_VERSION" -ge 19 ] || share_is Service.steady ";renamed-by-another-thread;" 100 <folded
    names=$(perf-jvm dump perf.data.jvm/*/*.sidecar | sed -n 's/^[0-9]* thread .* name=//p')
    contains "$names" "VM Thread"
    contains "$names" "VM Periodic Task Thread"
}

@test "so they have after each attach, which leaves the program's output and its renames alone" {
    start_service "${JAVA[@]}" -Xcheck:jni "${APART[@]}" Renamer 100000 service
    for round in 1 2; do
        rm -rf out
        perf-jvm attach "$SERVICE_PID" "interpreter,dir=$PWD/out"
        start_perf "$SERVICE_PID"
        tell "load Round$round 150"
        stop_perf
        perf-jvm detach "$SERVICE_PID"
        fold --by-thread
        tasks_have_their_names
        lacks "$(cat folded)" "CompilerThre;"
        contains "$(perf-jvm dump out/*/*.sidecar)" "name=C2 CompilerThread0"
    done
    tell "spin 20"
    equal "$(unexpected service.out)" ""
}

@test "so they have in a container" {
    needs_root
    start_service in_container "$JDK/bin/java" -cp /tmp/classes "${APART[@]}" Renamer 100000 service
    jvm=$(jvm_under "$SERVICE_PID")
    perf-jvm record -F 999 -p "$jvm" 2>record.log 3>&- &
    recorder=$!
    CHILDREN="${CHILDREN:-} $recorder $jvm"
    eventually grep -q Ctrl-C record.log
    tell "load Later 300"
    kill -INT "$recorder"
    exits_with "$recorder" 0
    fold --by-thread
    tasks_have_their_names
    lacks "$(cat folded)" "CompilerThre;"
}

@test "a compiler thread that is started later has its name" {
    [ "$JDK_VERSION" -ge 11 ] || skip "not for this JDK"
    "${JAVA[@]}" "-agentpath:$AGENT=dir=.,interpreter" -XX:CICompilerCount=6 -XX:CompileThresholdScaling=0.2 \
        -XX:+UnlockDiagnosticVMOptions -XX:+TraceCompilerThreads -Xlog:jit+thread=debug \
        com.sun.tools.javac.Main -d . "$ROOT/tests/java/Spin.java" >output 2>&1
    contains "$(grep -i 'Added compiler thread' output)" "CompilerThread1"
    contains "$(perf-jvm dump java-jit-*/*.sidecar | grep ' thread ')" "CompilerThread1"
}

@test "a flood of renames takes bounded room, and no task gets another's name" {
    began=$SECONDS
    perf-jvm record -F 999 --stacks fp -- "${JAVA[@]}" "${APART[@]}" Renamer 100 400
    entries=$(perf-jvm dump perf.data.jvm/*/*.sidecar | count '^  time=.* tid=')
    holds "$entries >= 1000 && $entries <= ($SECONDS - $began + 2) * 70000"
    fold --by-thread
    no_task_has_the_others_name
}

@test "no task gets another's name when the JVM is killed with renames unwritten" {
    start_service "${JAVA[@]}" "-agentpath:$AGENT=interpreter" "${APART[@]}" Renamer 100000 service
    start_perf "$SERVICE_PID"
    tell "spin 300"
    kill -9 "$SERVICE_PID"
    wait "$PERF_PID"
    fold --by-thread
    no_task_has_the_others_name
}

@test "in a trace, each wait's end closes its own beginning" {
    "${JAVA[@]}" -Xcheck:jni -Djdk.virtualThreadScheduler.parallelism=4 "-agentpath:$AGENT=dir=.,$MONITORS" Carried >output
    equal "$(unexpected output)" ""
    perf-jvm events -i java-jit-* --format trace >trace.json
    # shellcheck disable=SC2016 # it is JavaScript
    node -e '
        const open = new Map();
        for (const event of JSON.parse(require("fs").readFileSync("trace.json")).traceEvents) {
            const track = "be".includes(event.ph) ? `${event.cat} ${event.id}` : event.tid;
            const stack = open.get(track) ?? [];
            open.set(track, stack);
            if ("Bb".includes(event.ph))
                stack.push(event);
            if ("Ee".includes(event.ph)) {
                const began = stack.pop();
                const fits = began?.name === event.name && began.args.monitor === event.args.monitor;
                console.log(fits ? `${event.name} ${event.args.monitor}` : "wrong");
            }
        }' >ends
    equal "$(count wrong <ends)" 0
    equal "$(count 'Monitor wait Carried.First' <ends) $(count 'Monitor wait Carried.Second' <ends)" "200 200"
}

@test "an end whose beginning was not stored closes no span" {
    "${JAVA[@]}" "-agentpath:$AGENT=dir=.,events=MonitorWaited" Carried
    trace=$(perf-jvm events -i java-jit-* --format trace)
    holds "$(count '"name": "MonitorWaited", "ph": "i"' <<<"$trace") >= 400"
    equal "$(count '"ph": "[Ee]"' <<<"$trace")" 0
}

@test "--during contention leaves out what a carrier runs while its virtual thread is blocked" {
    [ "$JDK_VERSION" -ge 24 ] || skip "not for this JDK"
    perf-jvm record -F 999 --agent "$MONITORS" -- "${JAVA[@]}" -Djdk.virtualThreadScheduler.parallelism=1 Carried busy
    fold
    holds "$(samples Service.steady <folded) >= 20"
    fold --during contention
    equal "$(samples Service.steady <folded)" 0
}
