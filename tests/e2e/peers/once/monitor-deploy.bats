#!/usr/bin/env bats
# The rights and flags in the systemd unit and in the DaemonSet are enough. setpriv and unshare stand in for both.
# shellcheck disable=SC2034 # start_monitor uses MONITOR_RUNNER
load ../../helpers
load ../../old-linux
load ../../otlp
load ../../monitoring

setup_file() {
    unpack_tarball
}

setup() {
    needs_root
    enter "$BATS_TEST_TMPDIR"
}

as_capabilities() { # the names on standard input, as setpriv takes them
    grep -oE '[A-Z_]{4,}' | sed 's/^CAP_//; s/.*/+\L&/' | paste -sd,
}

has_samples() { # PID EVENT TEXT
    [ "$(perf-jvm fold -i packs --pid "$1" --event "$2" 2>/dev/null | samples "$3")" -ge 20 ]
}

await_samples() { # PID
    eventually has_said "monitoring JVM $1 (Errands)"
    eventually has_samples "$1" cpu ';Errands.compute_['
    eventually has_samples "$1" alloc ';Errands.allocate_[j];[new long[]]'
}

stop_without_trace() { # PID...
    local pid dump dumps=()
    for pid in "$@"; do
        dump=$(find "/proc/$pid/fd" -lname '*/jit-*.dump' -printf '%l\n' -quit)
        contains "$dump" jit-
        dumps+=("/proc/$pid/root${dump%/*}")
        test -d "${dumps[-1]}"
    done
    stop_monitor
    lacks "$(cat monitor.log)" warning
    equal "$(perf-jvm list | awk 'NR > 1 { print $5 }' | sort -u)" no
    equal "$(ls -d "${dumps[@]}" 2>/dev/null || true)" ""
}

@test "with the unit's rights, it records another user's JVMs, on the host and in a container" {
    unit=$UNPACKED/lib/systemd/system/perf-jvm-monitor.service
    start_errands 1000
    cp -r "$FIXTURES/classes" /tmp/classes
    chmod -R a+rX /tmp/classes
    env -C / setpriv --reuid 1001 --regid 1001 --clear-groups "$JDK/bin/java" -cp /tmp/classes -Xmx256m Errands 600000 \
        >outside.out 2>&1 3>&- &
    outside=$!
    CHILDREN+=" $outside"
    eventually grep -q ready outside.out

    grep -qx NoNewPrivileges=yes "$unit"
    MONITOR_RUNNER=(env -i "PATH=$UNPACKED/bin:$(dirname "$PERF"):/usr/bin" setpriv --no-new-privs
        --bounding-set "-all,$(grep ^CapabilityBoundingSet= "$unit" | as_capabilities)")
    start_monitor -e all
    await_samples "$JVM"
    await_samples "$outside"
    stop_without_trace "$JVM" "$outside"
}

@test "with the DaemonSet's rights and flags, it records another container's JVM, under the node's name" {
    manifest=$UNPACKED/share/doc/perf-jvm/daemonset.yaml
    start_errands 1000
    # shellcheck disable=SC2016 # it is Kubernetes that expands it
    mapfile -t flags < <(sed -n 's/$(NODE_NAME)/node-7/; s/^ *- --/--/p' "$manifest")
    MONITOR_RUNNER=(with_host_pids 0 "$DEFAULT,$(grep ' add: ' "$manifest" | as_capabilities)" "${TOOL%/*}:/conda/bin")
    start_monitor "${flags[@]}" --dir packs -e all
    await_samples "$JVM"
    stop_without_trace "$JVM"
    perf-jvm otlp -i packs -o packs.pb
    contains "$(exported resources packs.pb)" '"host.name":"node-7"'
    contains "$(exported resources packs.pb)" '"k8s.node.name":"node-7"'
}
