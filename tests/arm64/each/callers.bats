#!/usr/bin/env bats
# A recording with frame pointers of tests/java/Leaves.java, which knows its callers.
load ../helpers
load ../../e2e/annotating

# Leaves' main, repeat and run, each of which may be interpreted.
THREE_FRAMES=';call_stub(;(Interpreter|Leaves\.(main|repeat))[^;]*){3}'

setup_file() {
    enter_both "$BATS_FILE_TMPDIR"
    record_there -F 999 --stacks fp -- "${PLAIN[@]}" "${LEAVES_FLAGS[@]}" Leaves 1200 dispatch clock copies handles
}

setup() {
    enter "$BATS_FILE_TMPDIR"
}

@test "a leaf's caller is neither skipped nor doubled" {
    fold --thread main
    matching ';[iv]table stub ' "$THREE_FRAMES"';Leaves\.dispatch_...;[iv]table stub ' 100
    matching '(Double|Float)\.intValue_.j. ' "$THREE_FRAMES"';(Leaves\.dispatch|Interpreter)_...;java\.lang\.[A-Za-z]*\.intValue_... ' 100
    matching 'Leaves\.copies_.*;jbyte_[a-z_]*arraycopy ' "$THREE_FRAMES"';Leaves\.copies_...;jbyte_' 100
    matching 'Leaves\.clock_.*;os::javaTimeNanos' "$THREE_FRAMES"';Leaves\.clock_...;os::javaTimeNanos[; ]' 95
    equal "$(wrong_lines)" ""
}

@test "stock perf shows that caller once too" {
    fold
    stubs=$(grep -E ';[iv]table stub ' folded | grep -F Leaves.dispatch | samples)
    holds "$stubs >= 5"
    perf-jvm inject -o ours.data 2>/dev/null
    equal "$(stock_stacks ours.data | count "$THREE_FRAMES"';Leaves\.dispatch\(\);[iv]table stub ')" "$stubs"
}

@test "--asm shows instructions with their inlined lines, and names what is called" {
    annotate Leaves.handles --asm
    contains "$(cat annotated)" "In Leaves.handles(), compiled by C2"
    holds "$(count '^ .* \+[0-9a-f]+  .* ; .* < Leaves\.handles:[0-9]+$' <annotated) >= 1"
    annotate Leaves.copies --asm
    holds "$(count ' blr? .*<[^:]*arraycopy[^>]*>' <annotated) >= 1"
    annotate Leaves.clock --asm
    holds "$(count ' blr? .*<os::javaTimeNanos>' <annotated) >= 1"
}
