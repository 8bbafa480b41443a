#!/bin/bash
# Shared by the tests that do the samplers' worst to tests/java/Bustle.java. Load it after helpers.
# shellcheck disable=SC2034 # the tests use these variables

# Every sampler that the JDK has, at intervals so short that even a moment has samples.
SAMPLERS=wall=2ms,lock
[ "$JDK_VERSION" -lt 11 ] || SAMPLERS+=,alloc=16K,live

# From JDK 21 the JVM itself warns of an attach.
[ "$JDK_VERSION" -lt 21 ] || JAVA+=(-XX:+EnableDynamicAgentLoading)

has_stack() { # EVENT REGULAR_EXPRESSION
    perf-jvm fold --event "$1" 2>/dev/null | grep -E -- "$2" >/dev/null
}

# Whether perf.data has samples of each kind, also in classes that come and go.
shows_bustle() {
    has_stack wall ';F[0-9]+\.run_.*;\[sleeping\] ' || return
    has_stack lock ';\[lock F[0-9]+\] ' || return
    has_stack lock-holder ';Bustle\.keepUnderLock_.*;\[lock java.util.concurrent.locks.ReentrantLock\] ' || return
    [ "$JDK_VERSION" -lt 11 ] || has_stack alloc ';F[0-9]+\.run_.*;\[new F[0-9]+\] '
}

# Records the service until a recording shows all that. One that fails is an error.
record_bustle() {
    local seconds
    for seconds in 0.5 1 2 4 8 16; do
        perf-jvm record -e "$SAMPLERS" -p "$SERVICE_PID" -d $seconds --stacks fp 2>record.log || fail "$(cat record.log)" || return
        if shows_bustle; then return; fi
    done
    fail "no recording has every kind of sample" "$(cat record.log)"
}

# Whether the sidecar has records of every sampler's.
has_sampled() { # SIDECAR
    local kinds
    kinds=$(perf-jvm dump "$1" 2>/dev/null | awk '/^[0-9]/ && !seen[$2]++ { printf " %s ", $2 }')
    [[ $kinds == *" tick "* ]] && [[ $JDK_VERSION -lt 11 || $kinds == *" allocations "* ]]
}

sampler_threads() {
    cat "/proc/$SERVICE_PID/task"/*/comm 2>/dev/null | count '^perf-jvm sampl'
}

samplers_are() { # NUMBER
    [ "$(sampler_threads)" -eq "$1" ]
}
