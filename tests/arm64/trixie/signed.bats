#!/usr/bin/env bats
# Pointer authentication: Debian 13's libraries sign their return addresses, and with a flag generated code does too.
load ../helpers
load ../../e2e/annotating

@test "with signed return addresses, stubs, adapters, exceptions, traps and signals have their true callers" {
    contains "$(there cat /proc/cpuinfo)" ' paca '
    record_there -F 499 -- "${PLAIN[@]}" -XX:UseBranchProtection=standard "${LEAVES_FLAGS[@]}" \
        Leaves 700 copies math dispatch handles adapters exceptions signals traps
    fold --thread main
    matching 'checkcast_arraycopy' "$(under copies)" 95
    matching 'Leaves\.math' "$(under math)" 95
    matching 'itable stub|Leaves.*applyAsInt' "$(under dispatch)" 95
    matching 'Leaves\.handle[sd]' "$(under handles)" 95
    matching 'Leaves\.(interpreted|compiled)' "$(under adapters)" 95
    matching 'ExceptionBlob|rethrow|unwind_exception' "$(under 'exceptions|traps')" 90
    matching 'UncommonTrapBlob;Deoptimization::uncommon_trap' "$(under traps)" 90
    matching '[sS]ignalHandler|JVM_handle_linux_signal' "$(under signals)" 90
    equal "$(wrong_lines)" ""
    holds "$(samples '[truncated]' <folded) <= 0.03 * $(samples <folded)"

    annotate Leaves.compiled --asm
    holds "$(count ' (pac|aut)ia' <annotated) >= 1"
}
