#!/usr/bin/env bats
# The rest of what depends on the processor.
load ../helpers

@test "native methods are counted to the call, from four threads" {
    there "${PLAIN[@]}" "-agentpath:$AGENT=dir=out,quiet,count=java.lang.Runtime.maxMemory+java.lang.Thread.holdsLock" Watched calls
    mkdir -p out/there
    script 'cp out/*/counts-*.json /mnt/'
    mv "$MACHINE"/counts-*.json out/there
    equal "$(counted java.lang.Runtime maxMemory)" "100000 true"
    equal "$(counted java.lang.Thread holdsLock)" "100000 true"
}

@test "stock perf alone unwinds compiled and interpreted frames, up to the JVM's call of Java" {
    perf record -q -N -k1 -e cpu-clock -F 99 --call-graph dwarf,8192 -- "${PLAIN[@]}" "-agentpath:$AGENT=unwind" Service "spin 2000" "exit 0"
    inject
    stock_stacks perf.jit.data | grep -E ';(Service|Spin)[.$]' | share_is "" ';call_stub;Interpreter;' 90
}

@test "a recording from x86-64 is read the same, with its stack copies" {
    rm -rf "$MACHINE/sent"
    mkdir "$MACHINE/sent"
    cd "$MACHINE/sent"
    command perf record -q -N -k1 -e cpu-clock:u -F 499 --call-graph dwarf,8192 -- "$HOST_JDK/bin/java" \
        -cp "$HOST_FIXTURES/classes" "-agentpath:$BUILD/libperf-jvmti.so=unwind,dir=perf.data.jvm" Service "spin 800" "exit 0"
    mkdir nothing
    "$BUILD/perf-jvm" fold --lines --symfs nothing --include 'Service.*' >expected 2>/dev/null
    fold -i /mnt/sent/perf.data --lines --symfs /mnt/sent/nothing --include 'Service.*'
    share_is "" ';call_stub;Service.main:' 95 <folded
    diff expected folded
}
