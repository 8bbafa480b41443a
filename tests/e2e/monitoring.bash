#!/bin/bash
# For the tests that run "perf-jvm monitor". Load it after helpers.

unset "${!OTEL_@}"

# It would attach to every JVM of this machine.
needs_isolation() {
    [ "${ISOLATED:-}" = yes ] || fail "run this file through tests/e2e/run, or under scripts/isolate"
}

# Writes to the folder "packs" unless a flag names another, with its messages in monitor.log. Sets MONITOR_PID.
start_monitor() { # [FLAG...]
    needs_isolation || return
    : >monitor.log
    "${MONITOR_RUNNER[@]}" perf-jvm monitor --dir packs --every 1 "$@" 2>>monitor.log 3>&- &
    MONITOR_PID=$!
    CHILDREN="${CHILDREN:-} $MONITOR_PID"
    eventually has_said "writing packs to"
}
MONITOR_RUNNER=()

stop_monitor() {
    kill -TERM "$MONITOR_PID"
    exits_with "$MONITOR_PID" 0
}

has_said() { # TEXT
    grep -qF -- "$1" monitor.log
}

times_said() { # TEXT
    grep -cF -- "$1" monitor.log || true
}

pack_count() { # [PID] [FOLDER]
    find "${2:-packs}" -maxdepth 1 -name "*-${1:-*}-*.jvmprof" | wc -l
}

has_packs() { # COUNT [PID] [FOLDER]
    [ "$(pack_count "${2:-}" "${3:-}")" -ge "$1" ]
}

await_more_packs() { # COUNT [PID] [FOLDER]
    eventually has_packs $(($(pack_count "${2:-}" "${3:-}") + $1)) "${2:-}" "${3:-}"
}

has_agent() { # PID
    [ "$(perf-jvm list | awk -v pid="$1" '$1 == pid { print $5 }')" = yes ]
}
