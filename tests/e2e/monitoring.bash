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

# A pack's name has its start, to the millisecond. They come in order, as seconds since 1970.
pack_starts() {
    find packs -name '*.jvmprof' -printf '%f\n' | sort | sed -E 's/^(.{8})T(..)(..)([0-9.]+)Z.*/\1 \2:\3:\4/' | date -uf - +%s.%3N
}

# A column of the JVM's line in "perf-jvm list".
listed() { # PID COLUMN
    perf-jvm list | awk -v pid="$1" -v column="$2" '$1 == pid { print $column }'
}

descendants() { # PID
    local child
    for child in $(pgrep -P "$1"); do
        echo "$child"
        descendants "$child"
    done
}

agents_sidecar() { # its inode and its size
    stat -c '%i %s' .debug/jit/*/jvm-*.sidecar
}

is_renewed_since() { # INODE
    [[ $(agents_sidecar) != "$1 "* ]] && ! compgen -G '.debug/jit/*/renew' >/dev/null
}

pads_until_renewed() { # INODE
    tell "pad 1"
    sleep 0.2
    is_renewed_since "$1"
}

copy_is_newer_than() { # INODE
    [ "$(stat -c %i packs/.monitor/jvm-*/*/jvm-*.sidecar)" -ne "$1" ]
}

# Has the one service load and drop classes until the agent's files are renewed. Returns once monitor has dropped the old.
await_renewal() {
    local inode copy
    read -r inode _ < <(agents_sidecar)
    copy=$(stat -c %i packs/.monitor/jvm-*/*/jvm-*.sidecar)
    eventually pads_until_renewed "$inode"
    eventually copy_is_newer_than "$copy"
}

# Starts one more service in a folder of that name, and leaves the test where it was.
start_another() { # FOLDER COMMAND...
    CHILDREN="${CHILDREN:-} ${SERVICE_PID:-}"
    mkdir "$1"
    cd "$1" || return
    start_service "${@:2}"
    cd ..
}

# Of the one JVM. Rounds are numbered from 1, and each has a file until it is packed.
has_begun_rounds() { # COUNT
    [ "$(find packs/.monitor -name 'round-*' -printf '%f\n' 2>/dev/null | cut -d- -f2 | sort -n | tail -1)" -ge "$1" ] 2>/dev/null
}
