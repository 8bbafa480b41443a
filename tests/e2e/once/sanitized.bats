#!/usr/bin/env bats
# The agent under ASan and UBSan, in a real JVM. A finding ends that JVM, and its report is shown.
# bats file_tags=long
load ../helpers
load ../bustle

AGENT=$BUILD/sanitized-agent/libperf-jvmti.so
EVERYTHING=dir=out,quiet,perfmap,interpreter,unwind

setup() {
    enter "$BATS_TEST_TMPDIR"
    contains "$(nm -D "$AGENT")" __asan_report_
    contains "$(nm -D "$AGENT")" __ubsan_handle_
    # HotSpot handles these signals in normal work, and frees little at exit. Leaks are for the heap meter's tests.
    SANITIZED=(env "LD_PRELOAD=$(ldd "$AGENT" | awk '$1 ~ /^libasan/ { print $3 }')"
        "ASAN_OPTIONS=handle_segv=0:handle_sigbus=0:handle_sigfpe=0:use_sigaltstack=0:detect_leaks=0:log_path=$PWD/finding"
        "UBSAN_OPTIONS=print_stacktrace=1" "${JAVA[@]}")
}

teardown() {
    stop_children
    local dump
    for dump in $(the_dump); do rm -f "/tmp/perf-$(basename "${dump##*/jit-}" .dump).map"; done
    equal "$(find . -maxdepth 1 \( -name 'finding.*' -o -name 'hs_err*' \) -exec head -60 {} +
        grep -s -A20 'runtime error' service.err)" ""
}

run_with() { # OPTIONS ARGUMENT...
    "${SANITIZED[@]}" "-agentpath:$AGENT=$EVERYTHING,$1" "${@:2}"
    files_are_valid
}

files_are_valid() {
    local file
    for file in out/*/*.{dump,sidecar}; do contains "$(perf-jvm dump --check "$file")" valid; done
}

@test "classes come and go, and their code's addresses are reused" {
    run_with 'events=all,count=C1*.run' -XX:ReservedCodeCacheSize=4m Churn 600 5
    holds "$(names_in "$(the_dump)" | count '^C[0-9]+\.work') >= 100"
    contains "$(perf-jvm events -i out | grep -m1 CompiledMethodUnload)" address=
    contains "$(cat out/*/counts-*)" '"class_name": "C100", "method_name": "run", "method_descriptor": "()V", "count": 5'
}

@test "a class with an SMAP is redefined" {
    run_with count=app.Caller.none -cp "$FIXTURES/classes:/usr/share/java/kotlin-stdlib.jar" -Xbatch \
        "-javaagent:$FIXTURES/redefiner.jar" Redefiner app.Caller "$FIXTURES/moved/app/Caller.class"
    contains "$(rows_of "$(the_dump)" 'app.Caller.run()')" "tools/Mixing.kt:$(($(line_of kotlin) + 100))"
}

@test "a thread is renamed all the time" {
    run_with events=ThreadStart Renamer 100 400
    contains "$(perf-jvm dump out/*/*.sidecar | grep -m1 handler-billing)" "by=itself name=request-handler-billing"
}

@test "a class with breakpoints is redefined" {
    run_with count=Unsorted.run "-javaagent:$FIXTURES/redefiner.jar" Redefiner Unsorted "$FIXTURES/moved/Unsorted.class"
    contains "$(cat out/*/counts-*)" '"exact": false'
}

@test "code of every shape, and hostile names" {
    run_with names=jvm graph.Graph "$FIXTURES/libgraph.so" 300
    dump_has 'Lgraph/Graph;leaf(I)I'
    run_with 'events=ThreadStart+ClassLoad,log,count=*.two*' Hostile 2>service.err
    contains "$(cat service.err)" 'class="<img src=x'
}

@test "events, counts from four threads, and points" {
    run_with 'events=all,log,count=Watched.plain+Watched.opens*+java.lang.Thread.holdsLock' \
        Watched throws uncaught contend allocate calls 2>service.err
    contains "$(cat out/*/counts-*)" '"method_name": "plain", "method_descriptor": "(I)I", "count": 100003'
    contains "$(cat service.err)" "MonitorContendedEntered thread=waiter"
    run_with 'events=MethodEntry+MethodExit+SingleStep,count=all,thread=doomed' Watched uncaught
    for points in start=exit:Watched.thrower,stop=write:Watched.field 'start=throw:*Boom,stop=step:Watched.plain'; do
        run_with "$points" Watched throws 2>service.err
        equal "$(count '^perf-jvm: stop' <service.err)" 3
    done
}

@test "attach and detach, again and again, during class churn; then exit while it goes on" {
    start_service "${SANITIZED[@]}" -XX:ReservedCodeCacheSize=16m Service "spin 100" churn
    load_agent() {
        jattach "$SERVICE_PID" load "$AGENT" true "$1" >/dev/null
    }
    for cycle in $(seq 15); do
        load_agent dir=out,quiet
        tell "load Early$cycle 10"
        load_agent "${EVERYTHING#dir=out,},events=ClassLoad+ThreadStart+CompiledMethodLoad+CompiledMethodUnload"
        tell "load Late$cycle 10"
        load_agent detach
    done
    load_agent "$EVERYTHING"
    finish_service
    equal "$(the_dump | wc -l) $(warnings)" "16 "
    files_are_valid
}

@test "a thread is held and resumed, and the agent is detached with its breakpoints set" {
    start_service "${SANITIZED[@]}" "-agentpath:$AGENT=$EVERYTHING,hold=enter:Service.steady,count=Service.*" \
        Service "busy held" churn
    holds_are() { [ "$(count 'holding thread' <service.err)" -eq "$1" ]; }
    eventually holds_are 1
    jattach "$SERVICE_PID" load "$AGENT" true resume
    eventually holds_are 2
    jattach "$SERVICE_PID" load "$AGENT" true detach
    tell "spin 50"
    finish_service
    contains "$(cat out/*/counts-*)" '"method_name": "steady"'
    files_are_valid
}

@test "recorders' events are taken out of a running agent during class churn" {
    start_service "${SANITIZED[@]}" "-agentpath:$AGENT=dir=out,quiet" Service churn
    for events in ClassLoad ClassPrepare+CompiledMethodLoad ClassLoad+GarbageCollectionStart; do
        perf-jvm record -p "$SERVICE_PID" -d 0.1 --stacks fp --agent "events=$events"
    done
    finish_service
    equal "$(warnings)" ""
    contains "$(perf-jvm events -i out/java-jit-*)" ClassPrepare
}

@test "every sampler, attached and detached again and again while classes and threads come and go; then exit" {
    start_service "${SANITIZED[@]}" "-agentpath:$AGENT=$EVERYTHING,$SAMPLERS" Bustle
    record_bustle
    for _ in $(seq 10); do
        jattach "$SERVICE_PID" load "$AGENT" true detach >/dev/null
        rm -r out
        jattach "$SERVICE_PID" load "$AGENT" true "$EVERYTHING,$SAMPLERS" >/dev/null
        eventually has_sampled out/*/*.sidecar
    done
    finish_service
    equal "$(warnings)" ""
    files_are_valid
}

@test "every sampler, while a class is redefined and while threads are suspended" {
    run_with "$SAMPLERS" "-javaagent:$FIXTURES/redefiner.jar" Redefiner Unsorted "$FIXTURES/moved/Unsorted.class"
    holds "$(perf-jvm dump out/*/*.sidecar | count '^[0-9]+ tick ') > 0"
    run_with "$SAMPLERS" "-agentpath:$FIXTURES/libsuspender.so" Suspended 200
}
