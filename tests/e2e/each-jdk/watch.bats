#!/usr/bin/env bats
# Events, counts and points, with exact expectations.
# paired JDKs: 25
load ../helpers

# Runs the scenes, with the agent's messages in "log" and the stored events, less their time and ids, in "stored".
watch() { # OPTIONS SCENE...
    rm -rf out
    "${JAVA[@]}" "-agentpath:$AGENT=dir=out,quiet,$1" Watched "${@:2}" 2>log
    read_stored
}

read_stored() {
    perf-jvm events -i out >listing 2>messages || fail "events failed: $(cat messages)"
    cut -d' ' -f3- listing >stored
}

has() { # TIMES REGEX
    equal "$(count "^$2\$" <stored) times: $2" "$1 times: $2"
}

# How often a point is reached: as the start, with a stop after each round of the scene.
reaches() { # POINT TIMES PLACE [OPTIONS]
    watch "start=$1,stop=enter:Watched.tick,${4:-}" throws
    equal "$1: $(count '^perf-jvm: start' <log)" "$1: $2"
    [ "$2" -eq 0 ] || contains "$(cat log)" "perf-jvm: start: thread \"main\" is at $3"
}

@test "events=all stores and logs each event with its arguments" {
    watch events=ALL,log throws contend allocate
    has 1 'VMStart thread=main'
    has 1 'VMInit thread=main'
    has 1 'VMDeath thread=DestroyJavaVM'
    has 1 'ThreadStart thread=waiter'
    has 1 'ThreadEnd thread=waiter'
    has 1 "ClassFileLoadHook thread=main class=Watched.Late size=$(wc -c <"$FIXTURES/classes/Watched\$Late.class")"
    has 1 'ClassLoad thread=main class=Watched.Late'
    has 1 'ClassPrepare thread=main class=Watched.Late'
    has 1 'NativeMethodBind thread=main method=java.lang.Runtime.gc\(\) address=0x[0-9a-f]+'
    has 3 "Exception thread=main exception=Watched.Boom method=Watched.thrower\\(int\\) location=17 line=$(line_of throw) catcher=Watched.catcher\\(\\)"
    has 3 "ExceptionCatch thread=main exception=Watched.Boom method=Watched.catcher\\(\\) location=7 line=$(line_of catch)"
    has 1 'DynamicCodeGenerated thread=main name=Interpreter address=0x[0-9a-f]+ size=[0-9]+'
    has 1 'MonitorWait thread=main monitor=Watched.Lock timeout_ms=7'
    has 1 'MonitorWaited thread=main monitor=Watched.Lock by=timeout'
    has 1 'MonitorContendedEnter thread=waiter monitor=Watched.Lock'
    has 1 'MonitorContendedEntered thread=waiter monitor=Watched.Lock'
    has 1 'ResourceExhausted thread=main description="Java heap space"'
    has 1 'VMObjectAlloc thread=main class=Watched.Lock\[\] size=4016'
    holds "$(count '^GarbageCollectionStart ' <stored) >= 1"
    has "$(count '^GarbageCollectionStart ' <stored)" 'GarbageCollectionFinish thread=.*'
    has 0 '(Method(Entry|Exit)|SingleStep) .*'
    diff <(sort stored) <(sort log)
}

@test "code events agree with the sidecar, and SIGQUIT is a DataDumpRequest" {
    start_service "${JAVA[@]}" -XX:ReservedCodeCacheSize=4m \
        "-agentpath:$AGENT=dir=out,events=CompiledMethodLoad+CompiledMethodUnload+DataDumpRequest" Service churn
    has_stored() { perf-jvm events -i out | grep -E "$1" >/dev/null; }
    eventually has_stored CompiledMethodUnload
    kill -QUIT "$SERVICE_PID"
    eventually has_stored DataDumpRequest
    stop_children
    read_stored
    has 1 'DataDumpRequest .*'
    has 1 "$(perf-jvm dump "$(the_dump)" 2>/dev/null |
        sed -nE 's/.* load .* (address=[^ ]+) .*name=(C[0-9]+)\.work\(\)$/CompiledMethodLoad .* method=\2.work.. \1 size=[0-9]+/p' | sed -n 1p)"
}

@test "the slow events say so once, and thread= limits them" {
    watch events=MethodEntry+MethodExit+SingleStep,thread=doom* uncaught
    equal "$(cat log)" "perf-jvm: with MethodEntry, MethodExit, SingleStep, every thread runs interpreted, perhaps a hundred times slower"
    has 1 'MethodEntry thread=doomed method=Watched.thrower\(int\)'
    has 1 'MethodExit thread=doomed method=Watched.thrower\(int\) by=exception'
    has 1 'MethodExit thread=doomed method=Watched.Boom.<init>\(\) by=return'
    has 5 'SingleStep thread=doomed method=Watched.thrower\(int\) location=(0|1|10|13|14) line=[0-9]+'
    equal "$(grep -vc thread=doomed stored || true)" 0
}

@test "counts from four threads match to the call" {
    watch "count=Watched.plain+Watched.opens*+Watched\$Late.touch+java/lang/Runtime.maxMemory+java.lang.Thread.holdsLock+java.lang.Math.sqrt+No.such" calls
    for method in plain opensWithLoop opensWithSwitch; do equal "$method $(counted Watched $method)" "$method 100000 true"; done
    equal "$(counted "Watched\$Late" touch)" "100000 true"
    equal "$(counted java.lang.Runtime maxMemory)" "100000 true"
    equal "$(counted java.lang.Thread holdsLock)" "100000 true"
    contains "$(counted java.lang.Math sqrt)" false
    contains "$(cat log)" "the count of java.lang.Math.sqrt is not exact"
    contains "$(cat log)" "count=No.such matched no method"
}

@test "count=all counts everything and says that it is slow; thread= limits a count" {
    watch count=all throws
    equal "$(counted Watched thrower) $(counted Watched tick)" "6 true 3 true"
    contains "$(cat log)" "with count=all, every thread runs interpreted"
    watch count=Watched.plain,thread=caller-2 calls
    equal "$(counted Watched plain)" "25000 true"
}

@test "each kind of point is reached" {
    reaches enter:Watched.plain 3 "Watched.plain:$(line_of plain)"
    contains "$(cat log)" "runs interpreted, though its callees are compiled; mark a thin caller"
    reaches exit:Watched.plain 3 "Watched.plain:$(line_of plain)"
    reaches "line:Watched.catcher:$(line_of field)" 3 "Watched.catcher:$(line_of field)"
    reaches throw:java.lang.IllegalStateException 3 "Watched\$Boom in Watched.thrower:$(line_of throw)"
    reaches 'catch:*Boom' 3 "Watched\$Boom in Watched.catcher:$(line_of catch)"
    reaches read:Watched.field 3 "Watched.field in Watched.catcher:$(line_of field)"
    reaches WRITE:Watched.field 3 "Watched.field in Watched.catcher:$(line_of field)"
    reaches "load:Watched\$Late" 1 "Watched\$Late"
    reaches "prepare:Watched\$Late" 1 "Watched\$Late"
}

@test "@N and thread= skip arrivals; step is each bytecode, and exit also an exception's" {
    reaches enter:Watched.plain@3 1 Watched.plain
    reaches enter:Watched.plain 0 "" thread=other
    # plain has four bytecodes and is called three times; each round pops two frames of thrower.
    reaches step:Watched.plain@12 1 Watched.plain
    reaches step:Watched.plain@13 0
    reaches exit:Watched.thrower@6 1 "an exception's way out in Watched.catcher"
    reaches exit:Watched.thrower@7 0
    watch start=exit:Watched.thrower uncaught
    equal "$(count 'start: thread "doomed"' <log)" 1
}

@test "record samples the phase between start and stop alone, with compiled callees named" {
    perf-jvm record --agent start=enter:Watched.measure,stop=exit:Watched.measure -- "${JAVA[@]}" Watched phases >noted
    fold --by-thread --thread main
    share_is "" Watched.work_ 90 <folded
    equal "$(samples Watched.warmUp <folded)" 0
    read -r called returned <noted
    read -r first last < <(perf script --ns -F time -G | tr -d :. | sort -n | sed -n '1p;$p' | xargs)
    holds "$called <= $first && $last <= $returned"
    holds "$last - $first >= 0.15e9"
}

@test "a held thread waits for resume while others and the collector go on, and detach releases it" {
    start_service "${JAVA[@]}" "-agentpath:$AGENT=hold=enter:Service.steady,thread=held*" Service "busy held" churn
    holds_are() { [ "$(count 'holding thread' <service.err)" -eq "$1" ]; }
    eventually holds_are 1
    contains "$(cat service.err)" "holding thread \"held\" at Service.steady:"
    contains "$(cat service.err)" "to go on, run: perf-jvm resume $SERVICE_PID held"
    tell "spin 50"
    jattach "$SERVICE_PID" jcmd GC.run
    run perf-jvm resume "$SERVICE_PID" other
    equal "$status:$output" "1:perf-jvm: no such thread is held in JVM $SERVICE_PID"
    holds_are 1
    perf-jvm resume "$SERVICE_PID" held
    eventually holds_are 2
    perf-jvm detach "$SERVICE_PID"
    contains "$(jattach "$SERVICE_PID" threaddump | grep -A1 '^"held"')" RUNNABLE
    record_while_running held 400
    holds "$(perf-jvm fold --thread held | samples Service.steady) > 5"
    finish_service
}

@test "SIGTERM, and another thread's System.exit, end a JVM with a held thread" {
    start_service "${JAVA[@]}" "-agentpath:$AGENT=hold=enter:Service.steady" Service "busy held"
    eventually grep -q holding service.err
    finish_service
    start_service "${JAVA[@]}" "-agentpath:$AGENT=hold=enter:Service.steady" Service "busy held"
    eventually grep -q holding service.err
    kill "$SERVICE_PID"
    exits_with "$SERVICE_PID" 143
}
