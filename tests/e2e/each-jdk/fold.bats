#!/usr/bin/env bats
# fold and inject on every JDK and perf: inlined frames, lines, thread names, and agreement with stock perf.
# paired JDKs: 11
load ../helpers

setup_file() {
    enter "$BATS_FILE_TMPDIR"
    record -- "${JAVA[@]}" "-agentpath:$AGENT=dir=.,quiet" "${CHAIN[@]}" 400
    perf-jvm inject -i perf.data -o ours.data --source-path "/nowhere:$ROOT/tests/java"
}

setup() {
    enter "$BATS_FILE_TMPDIR"
}

@test "three inlined methods appear in order, under the thread's whole name" {
    fold --by-thread --thread 'a-thread-*'
    equal "$(without_frame_pointer_warnings <messages)" ""
    share_is Chain.outer "$CHAIN_FRAMES" 95 <folded
    equal "$(cut -d';' -f1,2 folded | sort -u)" "java;a-thread-with-a-long-name"
    perf-jvm fold --by-thread | grep '^java;main;.*JavaMain;' >/dev/null
}

@test "--lines and --signatures give each frame its own line and parameters" {
    fold --lines --signatures --thread 'a-thread-*'
    share_is Chain.outer "Chain.outer():$(line_of outer)_[j];Chain.first(long, int):$(line_of first)_[i];Chain.second(long, int):$(
        line_of second)_[i];Chain.third(long, int):$(line_of third)_[i]" 95 <folded
}

@test "the sidecar is valid, and has the facts" {
    contains "$(perf-jvm dump --check java-jit-*/*.sidecar)" valid
    text=$(perf-jvm dump java-jit-*/*.sidecar)
    contains "$text" "state=exited"
    contains "$text" "name=frame_pointers value=yes"
    contains "$text" "name=third descriptor=(JI)J"
}

@test "after inject, stock perf shows the three inlined methods and the whole thread name" {
    stock_stacks ours.data | grep '^a-thread-with-a-long-name;' |
        share_is Chain.outer 'Chain.outer();Chain.first(long, int);Chain.second(long, int);Chain.third(long, int)' 95
    contains "$(perf report -i ours.data --stdio --no-children -g none --sort symbol 2>&1)" "[.] Chain.outer()"
    perf report -i ours.data --stdio >/dev/null 2>report.log
    equal "$(count 'order|[Ww]arning' <report.log)" 0
}

@test "inject writes one ELF file, with sampled code only, and nothing into ~/.debug" {
    equal "$(find ours.data.jvm -type f | wc -l)" 1
    contains "$(nm ours.data.jvm/*)" "Chain.outer()"
    holds "$(nm ours.data.jvm/* | wc -l) < $(names_in "$(the_dump)" | wc -l) / 2"
    equal "$(find . -path './.debug/*' -name '*jitted*' | wc -l)" 0
}

@test "after inject, perf annotate shows Java source from any folder, and perf script the lines of inlined frames" {
    contains "$(cd / && perf annotate -i "$HOME/ours.data" --stdio -s 'Chain.outer()')" "// @third"
    perf script -i ours.data -F ip,sym,srcline --max-stack 2 --no-inline -S 'Chain.outer()' |
        awk 'is_next { print $1 } { is_next = /Chain\.second/ }' | mostly "Chain.java:$(line_of second)" 100
}

@test "an injected recording folds to the same samples" {
    expected=$(perf-jvm fold | samples 'Chain.second_[i];Chain.third_[i]')
    holds "$expected >= 20"
    equal "$(perf-jvm fold -i ours.data | samples 'Chain.second_[j];Chain.third_[j]')" "$expected"
}

@test "threads that exist at attach get their whole names" {
    enter "$BATS_TEST_TMPDIR"
    start_service "${JAVA[@]}" -Xcheck:jni Service "busy there-before-the-agent"
    perf-jvm attach "$SERVICE_PID"
    start_perf "$SERVICE_PID"
    tell "spin 200"
    stop_perf
    fold --by-thread
    holds "$(samples 'java;there-before-the-agent;' <folded) >= 20 && $(samples 'java;main;' <folded) >= 20"
    lacks "$(cat service.out)" "local refs"
}
