#!/bin/bash
# For tests that run on the host, while perf-jvm, perf and java run in the machine. Each test has a folder on both.
# tests/arm64/run sets BUILD, PERF, MACHINE, HOST_JDK and ARM_JDK.
# shellcheck disable=SC2034 # the tests use these variables

JDK=$HOST_JDK
load ../../e2e/helpers
load ../../e2e/known-callers
load ../machine

HOST_FIXTURES=$FIXTURES
JDK=$ARM_JDK
FIXTURES=/mnt/fixtures
AGENT=/mnt/perf-jvm/lib/perf-jvm/libperf-jvmti.so
PLAIN=("$JDK/bin/java" -cp "$FIXTURES/classes")

enter_both() { # FOLDER
    enter "$1"
    in_machine <<<'rm -rf /tmp/work && mkdir /tmp/work'
}

setup() {
    enter_both "$BATS_TEST_TMPDIR"
}

teardown() {
    # shellcheck disable=SC2016 # the machine's shell expands it
    script '[ ! -e jvm.pid ] || kill -9 "$(cat jvm.pid)" 2>/dev/null || true'
}

# Runs bash's commands in the test's folder there.
script() {
    in_machine <<<"cd /tmp/work; PATH=/mnt/perf-jvm/bin:\$PATH; $1"
}

there() { # COMMAND...
    script "$(printf '%q ' "$@")"
}

perf-jvm() {
    there perf-jvm "$@"
}

perf() {
    there perf "$@"
}

# Starts a JVM there, whose pid is then in the file jvm.pid and in JVM. It ends with the test.
start_jvm() { # COMMAND...
    JVM=$(script "$(printf '%q ' "$@") >jvm.out 2>&1 & echo \$! | tee jvm.pid")
}

# An emulated processor takes long to sample, and the kernel would lower the rate for that.
record_there() { # FLAG... -- COMMAND...
    script 'echo 0 >/proc/sys/kernel/perf_cpu_time_max_percent'
    perf-jvm record "$@" >output 2>record.log || fail "$(cat output record.log)"
}
