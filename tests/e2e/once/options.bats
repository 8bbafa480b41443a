#!/usr/bin/env bats
# The agent's options and environment, and what it links.
load ../helpers

start_with() { # OPTIONS
    run "${JAVA[@]}" "-agentpath:$AGENT${1:+=$1}" -Xbatch Service "spin 50" "exit 0"
}

@test "the agent links libc alone, and exports only its entry points" {
    equal "$(readelf -d "$AGENT" | sed -n 's/.*NEEDED.*\[\(.*\)\]/\1/p' | grep -vE '^lib(dl|pthread)\.')" libc.so.6
    equal "$(nm -D --defined-only "$AGENT" | awk '{ print $3 }' | xargs)" "Agent_OnAttach Agent_OnLoad Agent_OnUnload"
}

@test "JITDUMPDIR comes before HOME, and without either the current folder is used" {
    mkdir base here
    JITDUMPDIR=$PWD/base start_with
    contains "$output" "jitdump in $PWD/base/.debug/jit/java-jit-"
    cd here
    run env -u HOME "${JAVA[@]}" "-agentpath:$AGENT" Service "exit 0"
    contains "$output" "jitdump in $PWD/.debug/jit/java-jit-"
}

@test "dir= creates its folder, with spaces, escapes and any letter case, and quiet prints nothing" {
    start_with ' DIR = new/a b%2Cc+d , Quiet,'
    equal "$output" "done spin 50"
    contains "$(the_dump)" "./new/a b,c+d/java-jit-"
}

@test "names=jvm spells symbols as Linux's agent does" {
    start_with names=jvm
    dump_has 'LService;steady()V'
}

@test "an unknown option stops start-up, and the message lists the valid ones" {
    start_with quiet,colour=red
    equal "$status" 1
    contains "$output" 'unknown option "colour"; the options are dir=PATH, names=jvm'
    lacks "$output" "done spin"
    equal "$(the_dump)" ""
}

@test "JITDUMP_USE_ARCH_TIMESTAMP switches the clock, unless it is 0" {
    JITDUMP_USE_ARCH_TIMESTAMP=0 start_with dir=off
    JITDUMP_USE_ARCH_TIMESTAMP=1 start_with dir=on
    start_with dir=later
    contains "$(perf-jvm dump "$(the_dump off)" | head -1)" clock=monotonic
    if [ "$(uname -m)" = x86_64 ]; then
        contains "$(perf-jvm dump "$(the_dump on)" | head -1)" clock=cycles
        # On the same clock, the second run would lie between the other two.
        read -r off on later < <(for dir in off on later; do
            perf-jvm dump "$(the_dump $dir)" | sed -n '1s/.*time=\([0-9]*\).*/\1/p'
        done | xargs)
        holds "$off < $later && ($on < $off || $on > $later)"
    fi
}

@test "a JSP's lines lead to the page" {
    jars=$(printf ':%s' /usr/share/java/tomcat10-{api,el-api,jasper,jsp-api,juli,servlet-api,util}.jar)
    "${JAVA[@]}" -cp "$FIXTURES/classes:$FIXTURES/jsp$jars" "-agentpath:$AGENT" -Xbatch \
        RunMany "org.apache.jsp.page_jsp\$Work" 100
    rows_of "$(the_dump)" "org.apache.jsp.page_jsp.work()" | grep -x "page.jsp:$(line_of jsp)"
}

@test "the classic route reaches flamegraph.pl" {
    record -- "${JAVA[@]}" "-agentpath:$AGENT" -Xbatch Service "spin 200" "exit 0"
    inject
    perf script report stackcollapse -i perf.jit.data >stacks.folded
    perl /usr/share/perl5/Devel/NYTProf/flamegraph.pl stacks.folded >flame.svg
    grep -qE '<title>Service(\.steady|[$]+Lambda\.run)\(\)' flame.svg
}

@test "the demo prints the hot methods and lines, and leaves a flame graph" {
    run "$ROOT/demo/run" "$BUILD"
    equal "$status" 0
    contains "$output" "  Demo.multiply"
    contains "$output" "  collector"
    holds "$(count '^ *[0-9.]+%.*number % divisor' <<<"$output") >= 1"
    holds "$(count '^ *[0-9.]+%.*idiv' <<<"$output") >= 1"
    contains "$(head -1 "${output##*browser: }")" "<!DOCTYPE html>"
}

@test "where perf is not permitted, the demo names the sysctl" {
    mkdir bin
    printf '#!/bin/sh\n[ "%s" = --version ] || { echo Access denied >&2; exit 255; }\n' "\$1" >bin/perf
    chmod +x bin/perf
    PATH=$PWD/bin:$PATH run "$ROOT/demo/run" "$BUILD"
    equal "$status" 1
    contains "$output" "sudo sysctl kernel.perf_event_paranoid=1"
}
