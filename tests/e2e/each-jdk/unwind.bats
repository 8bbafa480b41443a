#!/usr/bin/env bats
# Whole stacks from a JVM with no flags, and names for interpreted frames.
# paired JDKs: 8 21
load ../helpers
load ../known-callers

PLAIN=("$JDK/bin/java" -cp "$FIXTURES/classes" -Xmx256m)

@test "99.9% of caller-callee pairs are in the known call graph, with each collector" {
    for collector in G1 Z Shenandoah; do
        flags=(-XX:+UnlockExperimentalVMOptions "-XX:+Use${collector}GC")
        if ! "${PLAIN[@]}" "${flags[@]}" -version 2>/dev/null; then
            holds "$JDK_VERSION < 17" # later ones have all three
            continue
        fi
        perf-jvm record -F 1499 --stacks dwarf -- "${PLAIN[@]}" "${flags[@]}" graph.Graph "$FIXTURES/libgraph.so" 1200 2>/dev/null
        fold --thread main
        pairs_are_known "$collector"
        grep -F graph.Graph folded | share_is "" graph.Graph.main 95
    done
}

@test "stock perf alone unwinds 95% of a small program's stacks" {
    perf record -q -N -k1 -e cpu-clock -F 499 --call-graph dwarf,16384 -- "${PLAIN[@]}" "-agentpath:$AGENT=unwind" Service "spin 800" "exit 0"
    contains "$(perf-jvm dump --check "$(the_dump)")" valid
    inject
    # perf 6.12 stops inside JDK 8's libjvm.so, so there the bar is the first frame after the Java ones.
    outermost=$([ "$JDK_VERSION" -gt 8 ] && echo ';JavaMain;' || echo 'call_stub;')
    stock_stacks perf.jit.data | grep -E ';(Service|Spin)[.$]' | share_is "" "$outermost" 95
}

@test "record -p on an untouched JVM gives whole, named stacks, also in stock perf after inject" {
    start_service "${PLAIN[@]}" Service "busy worker" "spin 300"
    record_while_running worker 700
    [[ $(perf evlist -v) =~ \ 199,.*sample_stack_user:\ 32768 ]]
    fold --thread worker
    share_is "" "call_stub;java.lang.Thread.run_[j];" 95 <folded
    equal "$(samples 'Interpreter_[j]' <folded)" 0
    perf-jvm inject -o ours.data
    lacks "$(perf evlist -v -i ours.data)" STACK_USER
    stock_stacks ours.data | grep '^worker;' | share_is "" "call_stub;java.lang.Thread.run();" 95
    finish_service
}

@test "interpreted frames have their method and line, also after a redefinition" {
    perf-jvm record -F 999 --stacks dwarf -- "${PLAIN[@]}" -Xint -Xcheck:jni "-javaagent:$FIXTURES/redefiner.jar" \
        Redefiner Unsorted "$FIXTURES/moved/Unsorted.class" >out
    equal "$(count 'local refs' <out)" 0
    fold --lines --thread main
    line=$(line_of unsorted)
    share_is ";Unsorted.run:${line}_[j]" "Redefiner.main:$(line_of before)_[j];Spin.repeat:" 100 <folded
    share_is ";Unsorted.run:$((line + 100))_[j]" "Redefiner.main:$(line_of after)_[j];Spin.repeat:" 100 <folded
    holds "$(samples 'Interpreter_[j]' <folded) <= 0.02 * $(samples <folded)"
}

@test "with frame pointers, an interpreted leaf is named, and never after a class that was unloaded" {
    perf-jvm record -F 2999 --stacks fp -- "${PLAIN[@]}" -Xint Churn 450 1
    fold --by-thread
    share_is "Interpreter_[j];C" ".work_[j]" 90 <folded
    if [ "$JDK_VERSION" -gt 8 ]; then # which does not tell the kernel of a rename
        equal "$(awk '{ depth = split($1, frame, ";") } frame[depth] ~ /^C[0-9]+\.work/ && index(frame[depth], frame[2] ".") != 1' folded)" ""
    fi
}

@test "a stack deeper than its copy ends in [truncated], and a virtual thread's in [virtual thread]" {
    perf-jvm record -F 499 --stacks dwarf -- "${PLAIN[@]}" -Xss8m Chain 200 3000
    perf-jvm fold --thread 'a-thread-*' | share_is Chain.outer "java;[truncated];" 100
    if [ "$JDK_VERSION" -ge 21 ]; then
        for stacks in dwarf fp; do
            perf-jvm record -F 499 --stacks $stacks -- "${PLAIN[@]}" Virtual
            perf-jvm fold | share_is Service.steady "java;[virtual thread];" 90
        done
    fi
}
