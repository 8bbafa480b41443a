#!/usr/bin/env bats
# Events, counts and points: formats, limits, attach, and a perf that does not answer.
load ../helpers

SPANS=events=GarbageCollectionStart+GarbageCollectionFinish+MonitorContendedEnter+MonitorContendedEntered+MonitorWait+MonitorWaited

@test "events come as JSON lines and as a trace with spans, and --during keeps the samples inside them" {
    perf-jvm record --agent "$SPANS" -- "${JAVA[@]}" -XX:+UseSerialGC Watched collect contend
    perf-jvm events --format json >events.json
    perf-jvm events --format trace -o trace.json
    perf script -G --ns -F time | tr -d ' :.' >sample-times
    # shellcheck disable=SC2016 # it is JavaScript
    inside=$(node -e '
        const events = fs.readFileSync("events.json", "utf8").trim().split("\n").map(JSON.parse);
        assert.deepStrictEqual(events.find((e) => e.args.timeout_ms === 7).args, {monitor: "Watched$Lock", timeout_ms: 7});
        const trace = JSON.parse(fs.readFileSync("trace.json")).traceEvents;
        const tid = trace.find((e) => e.ph === "M" && e.args.name === "waiter").tid;
        const [begin, end] = trace.filter((e) => e.tid === tid && e.name === "Monitor contention");
        assert(begin.ph === "B" && end.ph === "E" && end.ts - begin.ts >= 25000);
        const edges = events.filter((e) => /^Garbage/.test(e.event)).map((e) => e.time_ns);
        assert.strictEqual(trace.filter((e) => e.name === "Garbage collection").length, edges.length);
        const times = fs.readFileSync("sample-times", "utf8").trim().split("\n");
        console.log(String(times.filter((time) => edges.filter((edge) => edge <= time).length % 2).length))')
    fold --during gc --by-thread
    equal "$(samples <folded)" "$inside"
    share_is "" "java;VM Thread;" 50 <folded
}

@test "--during contention keeps the waiting thread's samples alone" {
    needs_root
    perf-jvm record -e context-switches/period=1/ --agent "$SPANS" -- "${JAVA[@]}" Watched contend
    # The main thread sleeps, again and again, while the other waits for the monitor.
    fold --during contention --by-thread
    holds "$(samples 'java;waiter;' <folded) >= 1"
    holds "$(samples 'java;main;' <folded) <= 2 * $(perf-jvm events | count 'MonitorContendedEnter thread=main ')"
    holds "$(perf-jvm fold --thread main | samples) > 2"
    fold --during gc
    contains "$(cat messages)" "the agent option events=GarbageCollectionStart+GarbageCollectionFinish"
}

@test "hostile names stay text in every format" {
    "${JAVA[@]}" "-agentpath:$AGENT=dir=out,events=ThreadStart+ClassLoad,count=*.two*" Hostile
    perf-jvm events -i out --format trace | node -e 'assert(JSON.parse(fs.readFileSync(0)).traceEvents.some(
        (e) => e.args.name === "</script><!--;\ufffd\ufffd 12"))'
    node -e 'assert.equal(JSON.parse(fs.readFileSync(0)).methods[0].method_name, "two\ufffdlines \"&\\ 7")' <"$(echo out/*/counts-*)"
}

@test "an unknown event stops start-up and lists the valid ones" {
    run "${JAVA[@]}" "-agentpath:$AGENT=events=ClassLoad+Teatime" Watched
    contains "$status:$output" '1:perf-jvm: wrong option "events=ClassLoad+Teatime": there is no event "Teatime"; the events are VMStart, VMInit'
}

@test "a flood of events keeps to maxsize=, and does not crowd out code" {
    start_service "${JAVA[@]}" "-agentpath:$AGENT=dir=out,maxsize=16M,events=Exception+ExceptionCatch" -Xbatch Service
    tell "throw 100000"
    tell "load AfterTheFlood 50"
    finish_service
    equal "$(warnings)" "perf-jvm: events, samples and thread names have reached half of the size limit (maxsize=); no more events are stored"
    holds "$(cat out/*/* | wc -c) <= 16 * 2 ^ 20"
    dump_has 'AfterTheFlood.work()'
}

@test "SIGQUIT writes the counts so far, and exit the total" {
    start_service "${JAVA[@]}" "-agentpath:$AGENT=dir=out,count=Service.obey" Service one two
    kill -QUIT "$SERVICE_PID"
    eventually grep -qs '"count": 3,' "$(dirname "$(the_dump)")/counts-$SERVICE_PID.json"
    echo "exit 0" >&"$SERVICE_INPUT"
    wait "$SERVICE_PID"
    contains "$(cat out/*/counts-*)" '"method_descriptor": "([Ljava/lang/String;)V", "count": 4, "exact": true'
}

@test "attach refuses what needs a start-up capability and leaves the JVM as it was, but takes other events" {
    start_service "${JAVA[@]}" Service
    for options in count=Service.obey hold=enter:Service.obey events=Exception; do
        run perf-jvm attach "$SERVICE_PID" $options
        contains "$status:$output" "1:perf-jvm: JVM $SERVICE_PID does not grant a capability"
    done
    equal "$(the_dump)" ""
    perf-jvm attach "$SERVICE_PID"
    folder=$(perf-jvm attach "$SERVICE_PID" events=ClassLoad,thread=main)
    tell "load Traced 1"
    perf-jvm detach "$SERVICE_PID"
    contains "$(perf-jvm events -i "$folder")" "ClassLoad thread=main class=Traced"
    finish_service
}

@test "a debugger keeps its breakpoints, whichever loads first, and the agent says so" {
    debugger=-agentlib:jdwp=transport=dt_socket,server=y,suspend=n,quiet=y,address=127.0.0.1:0
    echo "$debugger" >flags
    run "${JAVA[@]}" "-agentpath:$AGENT=count=Watched.plain" "$debugger" Watched throws
    contains "$status:$output" "0:perf-jvm: a debugger (JDWP) or another agent holds the capability"
    run "${JAVA[@]}" -XX:VMOptionsFile=flags "-agentpath:$AGENT=count=Watched.plain" Watched throws
    contains "$status:$output" "0:perf-jvm: a debugger (JDWP) or another agent holds the capability"
}

@test "a perf that is silent or gone does not stop the program" {
    mkfifo control ack
    options=quiet,start=enter:Watched.measure,control=control+ack+cycles
    run "${JAVA[@]}" "-agentpath:$AGENT=$options" Watched phases
    equal "$status" 0
    contains "$output" "cannot switch sampling on: perf is gone; the program runs on"
    exec {control}<>control {ack}<>ack
    run timeout 180 "${JAVA[@]}" "-agentpath:$AGENT=$options" Watched phases
    equal "$status" 0
    contains "$output" "perf did not answer within a second"
    read -r line <&"$control"
    equal "$line" "enable cycles"
    exec {ack}>&-
}
