#!/usr/bin/env bats
# Code with an unusual frame, or none, has its true caller or a mark. tests/java/Leaves.java knows the truth.
# paired JDKs: 11
load ../helpers
load ../known-callers

LEAVES=("$JDK/bin/java" -cp "$FIXTURES/classes" "${LEAVES_FLAGS[@]}")

setup() {
    [ "$(uname -m)" = x86_64 ] || skip "needs x86-64"
    enter "$BATS_TEST_TMPDIR"
}

profile() { # STACKS ARGUMENT...
    perf-jvm record -F 2999 --stacks "$1" -- "${LEAVES[@]}" "${@:2}" 2>record.log || fail "$(cat record.log)"
    fold --thread main
}

@test "with stack copies, intrinsics, dispatch, adapters, exceptions, traps and signals have their true callers" {
    profile dwarf Leaves 120 "${KINDS[@]}"
    # Each expression also matches the Java code that runs where the JDK or the processor has no such stub.
    matching 'sha512_implCompress|SHA5\.implCompress' "$(under hashes)" 95
    matching '(md5|sha1|sha256)_implCompress|(MD5|SHA|SHA2)\.implCompress' "$(under hashes)" 95
    matching 'AESCrypt|aescrypt' "$(under ciphers)" 95
    matching 'multiplyToLen|squareToLen' "$(under bigIntegers)" 95
    matching 'updateBytes' "$(under checksums)" 95
    matching 'base64_|Base64.(En|De)coder' "$(under base64)" 95
    matching 'checkcast_arraycopy' "$(under copies)" 95
    matching 'Leaves\.math|;(libm[A-Z]|d(pow|exp|log|sin|tan))' "$(under math)" 95
    matching 'itable stub|Leaves.*applyAsInt' "$(under dispatch)" 90
    matching 'Leaves\.(interpreted|compiled)' "$(under adapters)" 95
    matching 'I2C/C2I' ';Leaves\.main_' 80
    matching 'ExceptionBlob|rethrow|unwind_exception' "$(under 'exceptions|traps')" 85
    matching 'UncommonTrapBlob;Deoptimization::uncommon_trap' "$(under traps)" 80
    matching 'UncommonTrapBlob' ';Leaves\.main_' 85
    matching '[sS]ignalHandler|JVM_handle_linux_signal' "$(under signals)" 90
    equal "$(wrong_lines)" ""
    holds "$(samples '[truncated]' <folded) <= 0.03 * $(samples <folded)"
}

@test "with stack copies, C1's runtime stubs have their true callers" {
    profile dwarf -XX:TieredStopAtLevel=1 Leaves 150 exceptions allocations
    matching 'unwind_exception' "$(under exceptions)" 80
    matching 'handle_exception_from_callee' "$(under exceptions)" 90
    matching 'new_multi_array' "$(under allocations)" 95
    equal "$(wrong_lines)" ""
}

@test "with stack copies, the interpreter's entries and intrinsics have their true callers" {
    profile dwarf -Xint Leaves 150 handles math exceptions
    matching 'Leaves\.handle[sd]|_invokeBasic|_linkTo' "$(under handles)" 95
    matching 'Leaves\.math|;(libm[A-Z]|d(pow|exp|log|sin|tan))' "$(under math)" 95
    matching 'exception_handler_for_' "$(under exceptions)" 90
    equal "$(wrong_lines)" ""
}

@test "with frame pointers, a leaf with no frame is below a mark, and a chain that stops short is truncated" {
    profile fp Leaves 200 dispatch adapters hashes clock
    contains "$(cat messages)" "% of the stacks hold a [missing caller]"
    matching ';itable stub' ';\[missing caller\];itable stub' 100
    matching ';I2C/C2I[^;]*$' '\[(missing caller|truncated)\];I2C/C2I' 100
    matching 'Leaves\.dispatch_... ' ';(Interpreter_...|\[missing caller\]);Leaves\.dispatch_... ' 95
    matching 'Leaves\.|implCompress' '^java;\[truncated\];|;call_stub;' 100
    equal "$(wrong_lines)" ""
    # A prologue or an epilogue is a small part of a method with a loop, and the rest needs no mark.
    matching 'Leaves\.dispatch_... ' ';Interpreter_...;Leaves\.dispatch_... ' 80

    fold
    marked=$(samples '[missing caller]' <folded)
    perf-jvm inject -o ours.data 2>/dev/null
    equal "$(stock_stacks ours.data | samples '[missing caller]')" "$marked"
    fold -i ours.data
    equal "$(samples '[missing caller]' <folded)" "$marked"
    equal "$(samples '[missing caller];[missing caller]' <folded)" 0
}

@test "with frame pointers, the blobs for exceptions and traps do not pass over their caller without a mark" {
    profile fp Leaves 200 exceptions traps
    matching 'ExceptionBlob' '\[(missing caller|truncated)\];ExceptionBlob' 100
    matching 'UncommonTrapBlob;Deoptimization::uncommon_trap' '\[(missing caller|truncated)\];UncommonTrapBlob' 100
}

@test "stock perf's own recording gets the same marks, also where a compiler ignores -XX:+PreserveFramePointer" {
    record -- "${LEAVES[@]}" -XX:+PreserveFramePointer "-agentpath:$AGENT=quiet" Leaves 300 dispatch
    fold --thread main
    matching ';itable stub' ';\[missing caller\];itable stub' 100

    graal=(-XX:+UnlockExperimentalVMOptions -XX:+UseJVMCICompiler '-XX:CompileCommand=compileonly,Leaves::dispatch')
    if "$JDK/bin/java" --list-modules 2>/dev/null | grep -q '^jdk.internal.vm.compiler@11'; then
        record -- "${LEAVES[@]}" "${graal[@]}" -XX:+PreserveFramePointer "-agentpath:$AGENT=quiet" Leaves 300 dispatch
        fold --thread main
        matching 'Leaves\.dispatch' '^java;\[truncated\];|;call_stub;' 100
        matching 'Leaves\.dispatch' '^java;\[truncated\];Leaves\.dispatch' 50
        contains "$(cat messages)" "at code from a compiler that keeps no frame pointers"
    fi
}
