#!/usr/bin/env bats
# Stock perf and samply read what perf-jvm record leaves, whichever perf took the samples.
load ../helpers

PLAIN=("$JDK/bin/java" -cp "$FIXTURES/classes" -Xmx256m)
NEWEST_PERF=$PEER_TOOLS/debian-13/bin/perf
# It stays a frame of its own, because stock readers know nothing of inlined ones.
HOT=(-XX:CompileCommand=quiet '-XX:CompileCommand=dontinline,*.steady' Service "busy worker" "spin 300")

record_command() {
    perf-jvm record -- "${PLAIN[@]}" "${HOT[@]}" "spin 400" "exit 0"
}

record_running() {
    start_service "${PLAIN[@]}" "${HOT[@]}"
    record_while_running worker 500
    finish_service
}

# Checks the folded stacks of the thread "worker", in the file "theirs", against ours.
are_whole_and_named() { # A FRAME NEAR THE ROOT
    fold --thread worker
    holds "$(samples <theirs) >= 0.99 * $(samples <folded) && $(samples <theirs) <= 1.01 * $(samples <folded)"
    share_is "" ";Service.steady()" 80 <theirs
    share_is ";Service.steady()" ";call_stub;" 95 <theirs
    share_is ";Service.steady()" "$1" 95 <theirs
}

read_with_perf() { # PERF
    local PATH=$BUILD:${1%/*}:$PATH
    rm -rf perf.jit.data .debug
    find . -name 'jitted-*.so' -delete
    inject
    stock_stacks perf.jit.data | grep '^worker;' >theirs
    are_whole_and_named ";thread_native_entry"
    # With children, a frame's share is that of the stacks that hold it.
    perf report -i perf.jit.data --stdio --comms worker --percentage relative --children -g none --sort comm,symbol >table
    holds "$(share_in_report 'Service.steady()') >= 80 && $(share_in_report thread_native_entry) >= 90"
}

share_in_report() { # SYMBOL, which some builds of perf follow with its parameters
    SYMBOL=$1 awk 'index($4, ENVIRON["SYMBOL"]) == 1 { share += $1 } END { print share + 0 }' table
}

# An older perf does not know a newer one's events.
read_with_stock_perfs() {
    read_with_perf "$NEWEST_PERF"
    [ "$PERF" = "$NEWEST_PERF" ] || read_with_perf "$OWN_PERF"
}

read_with_samply() {
    "$PEER_TOOLS/samply/bin/samply" import --save-only -o profile.json perf.data
    node "$BATS_TEST_DIRNAME/fold-samply.js" profile.json | grep '^worker;' >theirs
    are_whole_and_named "worker;[libc.so.6];"
}

@test "stock perf reads a command's recording" {
    record_command
    read_with_stock_perfs
}

@test "stock perf reads a running JVM's recording, after that has gone" {
    record_running
    read_with_stock_perfs
}

@test "samply reads a command's recording" {
    record_command
    read_with_samply
}

@test "samply reads a running JVM's recording, after that has gone" {
    record_running
    read_with_samply
}
