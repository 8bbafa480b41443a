#!/usr/bin/env bats
# JVMs that are confined or cannot be attached to, and jattach as it is installed. No case may reach the JVM's output.
# bats file_tags=long
# shellcheck disable=SC2034 # the helpers use these variables
load ../helpers
load ../attaching

NOBODY=(setpriv --reuid 65534 --regid 65534 --clear-groups)

teardown() {
    stop_children
    [ -z "${PUBLIC:-}" ] || rm -r "$PUBLIC"
}

# Sets PUBLIC to a folder that any user can use, with the tool, the agent and the classes.
make_public() {
    PUBLIC=$(mktemp -d /tmp/perf-jvm-test.XXXXXX)
    cp -r "$FIXTURES/classes" "$BUILD/perf-jvm" "$AGENT" "$PUBLIC"
    chmod 777 "$PUBLIC"
    TOOL=$PUBLIC/perf-jvm
}

# The shell commands that make ./jail a root with the JDK, the classes in /classes and an empty /tmp.
jail_setup() {
    local folder
    echo "mkdir -p jail && mount -t tmpfs none jail && mkdir jail/tmp jail/old && cp -r '$FIXTURES/classes' jail"
    for folder in /usr /lib /lib64 /bin /etc /dev /proc "$JDK"; do
        [ ! -e "$folder" ] || echo "&& mkdir -p 'jail$folder' && mount --rbind '$folder' 'jail$folder'"
    done
}

start_jailed() { # MORE_SETUP [PREFIX...]
    HOME=/tmp start_service in_mount_namespace "$(jail_setup | tr '\n' ' ') && $1" "${@:2}" "${JAVA[@]}" -cp /classes Service
}

attaches_and_records() {
    folder=$(perf-jvm attach "$SERVICE_PID")
    [ -f "$folder/jit-$SERVICE_PID.dump" ]
    equal "$(perf-jvm detach "$SERVICE_PID")" "$folder"
    rm -r "$folder"
    start_recorder perf.data
    tell "load Confined 100"
    stop_recorder "$RECORDER"
    has_no_agent
    equal "$(ls "$(dirname "$folder")")" ""
    finish_undisturbed
    names_class perf.data Confined
}

# Debian 11's jattach if OLD_JATTACH names it, or else one that prints what that does.
use_old_jattach() {
    # shellcheck disable=SC2016 # the mock expands them
    mock_jattach '[ -z "${OLD_JATTACH:-}" ] || exec "$OLD_JATTACH" "$@"
        $REAL "$@" 2>&1 | sed "s/^JVM response code/Response code/; s/^jattach [0-9.]* built/jattach 1.5 built/"'
}

@test "a JVM under chroot, in a mount namespace" {
    needs_root
    start_jailed true chroot jail
    attaches_and_records
}

@test "the capabilities of the systemd unit reach such a JVM, also if it has pids of its own" {
    needs_root
    start_jailed true unshare --pid --fork --kill-child sh -c 'mount -t proc none jail/proc && exec "$@"' sh chroot jail
    JVM=$(jvm_under "$SERVICE_PID")
    allowed=$(grep ^CapabilityBoundingSet= "$ROOT/packaging/perf-jvm-monitor.service" | grep -oE 'CAP_[A-Z_]+' |
        sed 's/^CAP_/+/' | tr '[:upper:]' '[:lower:]' | paste -sd,)
    setpriv --no-new-privs --bounding-set "-all,$allowed" perf-jvm attach "$JVM"
    has_agent
    finish_undisturbed
}

@test "a JVM under chroot, in our mount namespace" {
    needs_root
    start_jailed true chroot jail
    # Seen from the JVM's namespace, /proc shows its paths with the jail before them.
    inside=(nsenter --mount --target "$SERVICE_PID" --wd="$PWD")
    folder=$("${inside[@]}" perf-jvm attach "$SERVICE_PID")
    contains "$folder" "$PWD/jail/tmp/.debug/jit/java-jit-"
    "${inside[@]}" perf-jvm record -p "$SERVICE_PID" -d 0.1
    contains "$(perf-jvm dump --check "$(the_dump perf.data.jvm)")" valid
    use_old_jattach
    equal "$("${inside[@]}" perf-jvm detach "$SERVICE_PID")" "$folder"
    finish_undisturbed
}

@test "a JVM after pivot_root" {
    needs_root
    start_jailed "cd jail && pivot_root . old && umount -l /old"
    attaches_and_records
}

@test "a JVM with a private /tmp, which is bound from elsewhere" {
    needs_root
    mkdir -p private/home
    cp -r "$FIXTURES/classes" private
    HOME=/tmp/home start_service in_mount_namespace "mount --bind private /tmp && cd /" "${JAVA[@]}" -cp /tmp/classes Service
    attaches_and_records
}

@test "a JVM with no writable home is attached without a word in its output" {
    HOME=/proc start_service "${JAVA[@]}" Service
    folder=$(perf-jvm attach "$SERVICE_PID")
    perf-jvm detach "$SERVICE_PID"
    contains "$folder" /tmp/java-jit-
    rm -r "$folder"
    run perf-jvm attach "$SERVICE_PID" dir=/proc/nowhere
    contains "$status:$output" "1:perf-jvm: the agent in JVM $SERVICE_PID cannot write its files"
    run perf-jvm attach "$SERVICE_PID" events=Exception
    contains "$status:$output" "1:perf-jvm: JVM $SERVICE_PID does not grant a capability"
    finish_undisturbed
}

@test "attach that is disabled in an @argfile, with no counters, is known before any signal" {
    printf '%s\n' -XX:+DisableAttachMechanism -XX:+PerfDisableSharedMem >flags
    start_service "${JAVA[@]}" @flags Service
    refuses_attach "has attach disabled"
    finish_undisturbed
}

@test "where the JVM's memory may not be read, its counters and its answer tell its flags, or nothing is sent" {
    needs_root
    blinded() { (in_mount_namespace "mount --bind /dev/null /proc/$SERVICE_PID/mem" "$@"); }
    start_service "${JAVA[@]}" -XX:+DisableAttachMechanism Service
    refuses_attach "has attach disabled" blinded
    finish_undisturbed
    start_service "${JAVA[@]}" -XX:-UsePerfData Service
    refuses_attach "cannot tell whether JVM $SERVICE_PID allows attach" blinded
    finish_undisturbed
    start_service "${JAVA[@]}" Service
    blinded perf-jvm record -p "$SERVICE_PID" -d 0.1
    lacks "$(perf-jvm dump perf.data.jvm/*/*.sidecar)" " frames " # it keeps frame pointers
    finish_undisturbed
}

@test "the socket of another JVM with the same pid is not used" {
    needs_root
    mkdir shared
    cp -r "$FIXTURES/classes" shared
    twin=(unshare --pid --fork --kill-child --mount-proc env HOME=/tmp "${JAVA[@]}" -XX:-UsePerfData -cp /tmp/classes Service)
    start_service in_mount_namespace "mount --bind shared /tmp" "${twin[@]}"
    JVM=$(jvm_under "$SERVICE_PID")
    CHILDREN=$SERVICE_PID
    mkdir second
    cd second
    start_service in_mount_namespace "mount --bind ../shared /tmp" "${twin[@]}"
    perf-jvm attach "$(jvm_under "$SERVICE_PID")"
    refuses_attach "/tmp/.java_pid1 of JVM $JVM is not its own"
    finish_undisturbed
}

@test "a read-only /tmp is named as the cause" {
    start_service in_mount_namespace "mount --bind /tmp /tmp && mount -o remount,bind,ro /tmp" "${JAVA[@]}" Service
    refuses_attach "cannot create its attach socket in its /tmp (Read-only file system)"
    finish_undisturbed
}

@test "a capability, another group and another user are each named as the cause" {
    needs_root
    make_public
    start_service "${NOBODY[@]}" --inh-caps +net_bind_service --ambient-caps +net_bind_service \
        "${JAVA[@]}" -XX:-UsePerfData -cp "$PUBLIC/classes" Service
    refuses_attach "holds capabilities" "${NOBODY[@]}"
    refuses_attach "runs in group 65534, and perf-jvm in 65533" setpriv --reuid 65534 --regid 65533 --clear-groups
    refuses_attach "belongs to another user" setpriv --reuid 65533 --regid 65534 --clear-groups
    refuses_attach "lacks CAP_SYS_PTRACE" setpriv --bounding-set -sys_ptrace
    perf-jvm attach "$SERVICE_PID" "dir=$PUBLIC"
    finish_undisturbed
}

@test "a socket that another user's process left under the same pid is named as the cause" {
    needs_root
    make_public
    start_service "${NOBODY[@]}" "${JAVA[@]}" -cp "$PUBLIC/classes" Service
    touch "/tmp/.java_pid$SERVICE_PID"
    refuses_attach "/tmp/.java_pid$SERVICE_PID of JVM $SERVICE_PID was left by a process of user 0"
    rm "/tmp/.java_pid$SERVICE_PID"
    perf-jvm attach "$SERVICE_PID" "dir=$PUBLIC"
    finish_undisturbed
}

@test "a JVM that has no descriptor left is refused, and can be attached to once it has" {
    start_service "${JAVA[@]}" Service
    prlimit --pid "$SERVICE_PID" --nofile=3:
    refuses_attach "has used up its 3 file descriptors"
    prlimit --pid "$SERVICE_PID" --nofile=1000:
    perf-jvm attach "$SERVICE_PID"
    finish_undisturbed
}

@test "a JVM that exits during the attach is named as the cause" {
    start_service "${JAVA[@]}" Service
    mock_jattach "echo 'exit 7' >service.in; while [ -S /tmp/.java_pid$SERVICE_PID ]; do sleep 0.01; done; exec \$REAL \"\$@\""
    refuses_attach "JVM $SERVICE_PID has exited"
    exits_with "$SERVICE_PID" 7
}

@test "a library that does not load, a jattach that fails and none at all each get their message" {
    start_service "${JAVA[@]}" Service
    mkdir broken
    cp "$BUILD/perf-jvm" broken
    cp "$FIXTURES/libgraph.so" broken/libperf-jvmti.so
    TOOL=broken/perf-jvm refuses_attach "did not load the agent; it says: "
    TOOL=$BUILD/perf-jvm refuses_attach "attaching needs jattach" env PATH=/nowhere
    mock_jattach 'echo "Something odd"; exit 1'
    refuses_attach "jattach got no answer from JVM $SERVICE_PID; it says: Something odd"
    finish_undisturbed
}

@test "the wait for a jattach that hangs has a limit" {
    start_service "${JAVA[@]}" Service
    mock_jattach 'exec sleep infinity'
    refuses_attach "gave up after 20 s: JVM $SERVICE_PID has not answered jattach"
    finish_undisturbed
}

@test "jattach 1.5 attaches and detaches, and its failures are told from its successes" {
    start_service "${JAVA[@]}" Service
    use_old_jattach
    run perf-jvm attach "$SERVICE_PID" dir=/proc/nowhere
    contains "$status:$output" "1:perf-jvm: the agent in JVM $SERVICE_PID cannot write its files"
    attaches_and_records
}

@test "jattach 1.5 reaches a container, and is refused where it would look for the socket in vain" {
    needs_root
    use_old_jattach
    start_service in_container "${JAVA[@]}" -cp /tmp/classes Service
    contains "$(perf-jvm attach "$(jvm_under "$SERVICE_PID")")" /root/tmp/.debug/jit/java-jit-
    finish_undisturbed
    start_jailed true chroot jail
    refuses_attach "install jattach 2.0 or later"
    finish_undisturbed
}

@test "a recording runs jattach twice" {
    start_service "${JAVA[@]}" Service
    # shellcheck disable=SC2016 # the mock expands them
    mock_jattach 'echo "$2" >>requests; exec $REAL "$@"'
    perf-jvm record -p "$SERVICE_PID" -d 0.1
    equal "$(paste -sd' ' requests)" "load load"
    finish_undisturbed
}
