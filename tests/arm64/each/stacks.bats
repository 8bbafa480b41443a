#!/usr/bin/env bats
# Whole stacks from a JVM with no flags.
load ../helpers

GRAPH=("${PLAIN[@]}" graph.Graph "$FIXTURES/libgraph.so")

# A stack that shows the launcher starting or ending the JVM is not the program's. Any other of the main thread is.
stacks_are_whole() { # LABEL
    local all whole java unnamed
    fold --thread main
    read -r all whole java unnamed < <(awk '
        /;JavaMain;/ && !/;jni_CallStaticVoidMethod[; ]/ { next }
        { all += $NF; whole += $NF * /;graph\.Graph\.main_/
          unnamed += $NF * gsub(/;Interpreter_/, "&"); java += $NF * gsub(/_\[[ij]\]/, "&") }
        END { print all + 0, whole + 0, java + 0, unnamed + 0 }' folded)
    echo "# $1: $whole of $all stacks reach main; $unnamed of $java Java frames are Interpreter" >&3
    holds "$all >= 500 && $whole >= 0.97 * $all && $unnamed <= 0.005 * $java" || fail "$(grep -v Graph.main folded | head -3)"
    pairs_are_known "$1"
}

@test "on launch, stacks are whole and true, and an x86-64 machine reads the same from the recording" {
    record_there -F 499 -- "${GRAPH[@]}" 8000
    stacks_are_whole launch
    matching ';jni_CallStaticIntMethod' ';graph\.Graph\.throughNative_...;Java_graph_Graph_throughNative;' 100

    fold --lines --by-thread
    script 'rm -rf /mnt/sent && mkdir /mnt/sent && cp -r perf.data perf.data.jvm /mnt/sent'
    "$BUILD/perf-jvm" fold -i "$MACHINE/sent/perf.data" --lines --by-thread 2>/dev/null | diff folded -
}

@test "on attach, stacks are whole and true, and waits and allocations are sampled beside them" {
    start_jvm "${GRAPH[@]}" 600000
    eventually there grep -q libgraph.so "/proc/$JVM/maps"
    record_there -F 499 -e cpu,wall,alloc=16K -p "$JVM" -d 12
    contains "$(perf evlist -v)" 'sample_stack_user: 32768'
    stacks_are_whole attach
    fold --event wall --thread Finalizer
    share_is "" ';java.lang.ref.ReferenceQueue.remove_[j];' 95 <folded
    fold --event alloc --thread main
    share_is '[new long[]]' ';graph.Graph.round_[j];graph.Graph.allocate_[j];' 90 <folded
}
