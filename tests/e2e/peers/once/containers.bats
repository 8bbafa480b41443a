#!/usr/bin/env bats
# The rights that docs/containers.md names are enough, in containers that are made of namespaces and capabilities.
load ../../helpers
load ../../old-linux

setup_file() {
    unpack_tarball
}

setup() {
    needs_root
    enter "$BATS_TEST_TMPDIR"
}

@test "a debug container of the JVM's user, with no capability and no perf, records waits and allocations" {
    start_errands 1000
    run beside_jvm 1000 "$DEFAULT" /none "$TOOL" record -e wall,lock,alloc -p Errands -d 2
    equal "$status" 0
    has_waits_and_allocations

    run beside_jvm 1001 "$DEFAULT" /none "$TOOL" record -e wall -p 1 -d 1
    contains "$status:$output" "1:perf-jvm: process 1 belongs to another user"
}

@test "a debug container of root needs SYS_PTRACE for another user's JVM, and then has native and kernel frames" {
    start_errands 1000
    run beside_jvm 0 "$DEFAULT,+perfmon" /conda/bin "$TOOL" record -p 1 -d 1
    contains "$status:$output" "1:perf-jvm: root may not look into process 1"
    contains "$output" "--cap-add SYS_PTRACE"

    run beside_jvm 0 "$DEFAULT,+sys_ptrace,+perfmon,+syslog,+ipc_lock" /conda/bin "$TOOL" record -F 1999 -p Errands -d 3
    equal "$status" 0
    lacks "$output" "no symbols for the recorded kernel"
    has_whole_cpu_stacks
    fold
    holds "$(samples 'futex_wait_[k]' <folded) > 0"
}

@test "root without IPC_LOCK takes the buffers that ulimit allows, and without SYSLOG is told of it" {
    start_errands 1000
    ulimit -l $((1024 * $(getconf _NPROCESSORS_ONLN)))
    run beside_jvm 0 "$DEFAULT,+sys_ptrace,+perfmon" /conda/bin "$TOOL" record -p Errands -d 1
    equal "$status" 0
    grep -qaF -- --mmap-pages=1024K perf.data
    contains "$output" "--cap-add SYSLOG"
}

@test "a privileged container with the host's processes records a JVM by its pid on the host" {
    start_errands 1000
    run with_host_pids 0 +all /conda/bin "$TOOL" record -e all -F 999 -p "$JVM" -d 3
    equal "$status" 0
    has_whole_cpu_stacks
    has_waits_and_allocations
}

@test "inside the JVM's own container, its user records waits and allocations" {
    start_errands 1000
    in_container_of_jvm 1000 "$TOOL" record -e wall,lock,alloc -p 1 -d 2
    has_waits_and_allocations
}
