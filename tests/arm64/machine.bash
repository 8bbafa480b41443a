#!/bin/bash
# An emulated arm64 machine with no network. The folder $MACHINE is its /mnt.

start_machine() { # SYSTEM PROCESSOR: a folder that fetch-root has filled, and one of qemu's models
    mkdir -p "$MACHINE/jobs"
    qemu-system-aarch64 -M virt -cpu "$2" -smp 2 -m 3G -display none -monitor none -nic none -no-reboot \
        -serial "file:$MACHINE/jobs/console" -pidfile "$MACHINE/jobs/pid" -daemonize \
        -kernel "$1/kernel" -initrd "$1/initrd" -append 'console=ttyAMA0 quiet panic=-1 mitigations=off' \
        -virtfs "local,path=${1//,/,,}/root,mount_tag=root,security_model=none,readonly=on" \
        -virtfs "local,path=${MACHINE//,/,,},mount_tag=shared,security_model=none" 3>&-
}

stop_machine() {
    kill "$(cat "$MACHINE/jobs/pid")"
}

# Runs the bash script on standard input there, in /tmp, and gives its output and exit code.
in_machine() {
    local jobs=$MACHINE/jobs deadline=$((SECONDS + 600))
    rm -f "$jobs/code"
    cat >"$jobs/next.new"
    mv "$jobs/next.new" "$jobs/next"
    until [ -e "$jobs/code" ]; do
        if [ "$SECONDS" -ge "$deadline" ] || ! kill -0 "$(cat "$jobs/pid")"; then
            echo "the machine does not answer: $(tail "$jobs/console")" >&2
            return 1
        fi
        sleep 0.1
    done
    cat "$jobs/output"
    cat "$jobs/errors" >&2
    return "$(cat "$jobs/code")"
}
