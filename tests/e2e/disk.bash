#!/bin/bash
# For the tests of the space that the agent takes. Load it after helpers.

# Starts the service with its home, and so the agent's folder, on a tmpfs of its own, which DISK then names. Each class
# that it hoards is compiled at once, and adds some 40 KB to the agent's files.
start_on_own_disk() { # SIZE [JVM FLAG...]
    mkdir disk
    HOME=$PWD/disk start_service in_mount_namespace "mount -t tmpfs -o size=$1 none disk && ${SETUP:-true}" "${JAVA[@]}" \
        -Xbatch -XX:TieredStopAtLevel=1 "${@:2}" Service
    DISK=/proc/$SERVICE_PID/root$PWD/disk
}

# With files that are deleted, but still open.
bytes_used() {
    local total free size
    read -r total free size < <(stat -f -c '%b %f %S' "$DISK")
    echo $(((total - free) * size))
}

# Notes the most that is ever used, until peak_is_below.
watch_disk() {
    # shellcheck disable=SC2016 # it is JavaScript
    node -e 'let peak = 0;
        setInterval(() => {
            const { blocks, bfree, bsize } = fs.statfsSync(process.argv[1]);
            peak = Math.max(peak, (blocks - bfree) * bsize);
        }, 2);
        process.on("SIGTERM", () => fs.writeFileSync("peak", `${peak}`) || process.exit(0));
        fs.writeFileSync("peak", "")' "$DISK" 3>&- &
    WATCHER=$!
    CHILDREN="${CHILDREN:-} $WATCHER"
    eventually test -e peak
}

# The library's copy is in /tmp, which is another file system here.
stayed_under_8_mb() {
    kill "$WATCHER"
    exits_with "$WATCHER" 0
    holds "$(cat peak) > 1000000 && $(cat peak) < 7500000"
}

hoarded_in() { # FOLDER PREFIX: how many such classes have compiled code in the one dump there
    perf-jvm dump "$(the_dump "$1")" | LC_ALL=C grep -oE " name=$2[0-9]+_" | sort -u | wc -l
}

has_hoarded() { # FOLDER PREFIX COUNT
    [ "$(hoarded_in "$1" "$2")" -eq "$3" ]
}

is_valid() { # FOLDER
    contains "$(perf-jvm dump --check "$(the_dump "$1")")" valid
    contains "$(perf-jvm dump --check "$(find "$1" -name 'jvm-*.sidecar')")" valid
}
