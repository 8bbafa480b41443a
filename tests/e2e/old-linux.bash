#!/bin/bash
# Shared by the tests of the tarball: containers whose only C library is glibc 2.17. Load it after helpers.
# shellcheck disable=SC2034 # the tests use these variables

OLD_LINUX=$PEER_TOOLS/glibc-2.17
UNPACKED="$BATS_FILE_TMPDIR/perf jvm"
# These paths are a container's.
TOOL="/opt/perf jvm/bin/perf-jvm"
ERRANDS=(/conda/bin/java -cp /classes -Xmx256m Errands)
# The capabilities that Docker gives.
DEFAULT=+chown,+dac_override,+fowner,+fsetid,+kill,+setgid,+setuid,+setpcap,+net_bind_service,+net_raw,+sys_chroot,+mknod,+audit_write,+setfcap

unpack_tarball() {
    local version
    version=$(perf-jvm --version)
    mkdir "$UNPACKED"
    tar -xf "$BUILD/perf-jvm-${version##* }-linux-$(uname -m).tar.gz" -C "$UNPACKED" --strip-components=1
}

# Runs the command in a root and mounts of its own. The test's folder is /work there, and is the current one.
# As in a container, and unlike in a chroot, the root lies on "/", so others see its files under their inner paths.
# shellcheck disable=SC2016 # the inner shell expands them
in_old_root() { # USER_ID CAPABILITIES PATH COMMAND...
    mkdir -p root
    chmod 777 .
    OLD_LINUX=$OLD_LINUX UNPACKED=$UNPACKED CLASSES=$FIXTURES/classes exec "${NAMESPACE[@]}" unshare --mount bash -ec '
        share() { mkdir -p "root$2" && mount --rbind "$1" "root$2"; }
        mount -t tmpfs -o mode=755 none root
        mkdir root/work
        mount --bind . root/work
        for folder in lib lib64 usr etc; do share "$OLD_LINUX/root/$folder" "/$folder"; done
        share "$OLD_LINUX" /conda
        share "$UNPACKED" "/opt/perf jvm"
        share "$CLASSES" /classes
        share /dev /dev
        share /sys /sys
        mkdir -m 1777 root/tmp root/proc
        mount -t proc none root/proc
        cd root
        mount --move . /
        exec env -i PATH="$3" HOME=/tmp LANG=en_US.UTF-8 "$(command -v setpriv)" --bounding-set "-all,$2" \
            "$(command -v unshare)" --root . --wd /work --setuid "$1" --setgid "$1" "${@:4}"' bash "$@"
}

in_new_container() { # USER_ID CAPABILITIES PATH COMMAND...
    local NAMESPACE=(unshare --pid --fork --kill-child)
    in_old_root "$@"
}

# A debug container: it shares only the pid namespace of the JVM's.
beside_jvm() { # USER_ID CAPABILITIES PATH COMMAND...
    local NAMESPACE=(nsenter --target "$JVM" --pid)
    in_old_root "$@"
}

# A container that sees all processes of the host.
with_host_pids() { # USER_ID CAPABILITIES PATH COMMAND...
    local NAMESPACE=()
    in_old_root "$@"
}

# As "docker exec" does, with no perf on PATH.
in_container_of_jvm() { # USER_ID COMMAND...
    env -i PATH=/none HOME=/tmp "$(command -v nsenter)" --target "$JVM" --pid --mount --root --wd \
        --setuid "$1" --setgid "$1" "${@:2}"
}

# Starts Errands as the first process of a container, and sets JVM to its pid out here.
start_errands() { # USER_ID
    : >errands.out
    in_new_container "$1" "$DEFAULT" /none "${ERRANDS[@]}" 600000 >errands.out 2>&1 3>&- &
    SERVICE_PID=$!
    eventually grep -q . errands.out
    equal "$(cat errands.out)" ready
    JVM=$(jvm_under "$SERVICE_PID")
    # The kernel forgets --kill-child when the user changes.
    CHILDREN="${CHILDREN:-} $JVM"
    contains "$(cat "/proc/$JVM/maps")" /libc-2.17.so
}

# Of the event's total in the threads of this name, this percentage is in stacks that hold the text.
thread_has() { # EVENT THREAD TEXT PERCENT
    fold --event "$1" --thread "$2"
    share_is "" "$3" "$4" <folded
}

has_waits_and_allocations() {
    thread_has wall sleeper ';Errands.nap_[j];java.lang.Thread.sleep' 90
    thread_has lock queuer ";Errands.queue_[j];[lock Errands\$Till]" 90
    thread_has alloc allocator ';Errands.allocate_[j];[new long[]]' 90
}

has_whole_cpu_stacks() {
    fold --event cpu --thread main
    share_is Errands.compute ';JavaMain;' 95 <folded
    share_is Errands.compute ';Errands.main_[j];' 95 <folded
}
