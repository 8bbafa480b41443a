#!/usr/bin/env bats
# The readers and files that another process controls: links, FIFOs, other owners, and files that shrink.
# bats file_tags=long
load ../helpers

teardown() {
    stop_children
    rm -f "${map:-}"
}

warns() {
    contains "$(cat messages)" "$1"
}

# Records a container's JVM, which stays alive. Sets $inside to its root, and $folder to the agent's folder there.
record_container() { # [AGENT OPTIONS]
    needs_root
    start_service in_container "${JAVA[@]}" -cp /tmp/classes -Xbatch Service
    jvm=$(jvm_under "$SERVICE_PID")
    inside=/proc/$jvm/root
    folder=$(perf-jvm attach "$jvm" "$@")
    start_perf "$jvm"
    tell "load Inside 200"
    stop_perf
    fold
    is_named
}

is_named() {
    holds "$(samples ';Inside.' <folded) >= 20"
}

is_unnamed() {
    holds "$(samples ';[unknown] ' <folded) >= 20 && $(samples ';Inside.' <folded) == 0"
}

# Makes a FIFO with a writer, which leaves the file "opened" if anything opens the other end.
plant_fifo() { # PATH
    rm -f "$1"
    mkfifo "$1"
    # shellcheck disable=SC2016 # the inner shell expands it
    sh -c 'exec 4>"$1"; : >opened' sh "$1" 3>&- &
    WRITER=$!
    CHILDREN="${CHILDREN:-} $WRITER"
    eventually writer_waits
}

writer_waits() {
    [[ $(cat "/proc/$WRITER/stat" 2>/dev/null) == *"(sh) S "* ]]
}

fifo_was_not_opened() {
    writer_waits || fail "the FIFO's writer was woken"
    [ ! -e opened ]
}

@test "a container's perf map is used, but not through a link to the host's file or FIFO" {
    record_container perfmap
    rm -r "$folder"
    fold
    is_named
    mv "$inside/tmp/perf-1.map" host.map
    ln -s "$PWD/host.map" "$inside/tmp/perf-1.map"
    fold
    is_unnamed
    warns "$inside/tmp/perf-1.map is a link; the code of process $jvm is not named from it"
    plant_fifo host.map
    fold
    fifo_was_not_opened
    plant_fifo "$inside/tmp/perf-1.map"
    fold
    fifo_was_not_opened
    warns "perf-1.map is not a regular file"
}

@test "a container's dump and sidecar are not read through a link to the host's files" {
    record_container
    cp -r "$folder" host
    ln -sf "$PWD/host/jvm-1.sidecar" "$folder"
    fold
    is_named
    warns "$folder/jvm-1.sidecar is a link; there are no inlined frames"
    ln -sf "$PWD/host/jit-1.dump" "$folder"
    fold
    is_unnamed
    warns "$folder/jit-1.dump is a link; its code is not named"
    rm -r "$folder"
    ln -s "$PWD/host" "$folder"
    fold
    is_unnamed
    warns "is missing"
}

@test "a link to the agent's folder is resolved inside the container, also by events" {
    record_container events=ThreadStart
    tell "busy started-inside"
    mv "$folder" "$inside/tmp/only-in-the-container"
    ln -s /tmp/only-in-the-container "$folder"
    fold
    is_named
    contains "$(perf-jvm events)" "ThreadStart thread=started-inside"
}

@test "a FIFO in place of a container's thread ids, sidecar or dump is not opened" {
    record_container
    for name in thread-ids jvm-1.sidecar jit-1.dump; do
        plant_fifo "$folder/$name"
        fold
        fifo_was_not_opened
        warns "$folder/$name is not a regular file"
    done
}

@test "a dump or perf map that is not the process's user's is refused" {
    record_container perfmap
    chown 65534 "$folder/jit-1.dump"
    fold
    warns "jit-1.dump belongs to user 65534, not to its process's"
    is_named
    chown 65534 "$inside/tmp/perf-1.map"
    fold
    warns "perf-1.map belongs to user 65534, not to its process's"
    is_unnamed
}

@test "files over the limits are refused" {
    record_container perfmap
    truncate -s 17M "$folder/thread-ids"
    fold
    warns "thread-ids is over the limit of 16 MB"
    truncate -s 65G "$folder/jvm-1.sidecar"
    fold
    warns "jvm-1.sidecar is over the limit of 65536 MB"
    truncate -s 65G "$folder/jit-1.dump"
    truncate -s 1025M "$inside/tmp/perf-1.map"
    fold
    warns "jit-1.dump is over the limit of 65536 MB"
    warns "perf-1.map is over the limit of 1024 MB"
    is_unnamed
}

@test "after the process has gone, a link is followed only where the user put it" {
    record -- "${JAVA[@]}" "-agentpath:$AGENT=dir=out,perfmap" -Xbatch Service "load Inside 200" "exit 0"
    dump=$(the_dump)
    map=/tmp/perf-$(sed -E 's/.*jit-([0-9]+).dump/\1/' <<<"$dump").map
    mkdir chosen
    mv "$dump" moved.dump
    mv "$map" moved.map
    ln -s "$PWD/moved.dump" "$dump"
    ln -s "$PWD/moved.map" "$map"
    fold
    is_unnamed
    warns "${dump#.} is a link"
    warns "$map is a link"
    cp -P "$dump" chosen
    fold --jit-dir chosen
    is_named
}

# Runs perf-jvm, and cuts the file down to a page as soon as it is mapped. That must end in a clear error.
fails_when_cut() { # FILE ARGUMENT...
    cp -p "$1" whole
    mkdir -p results
    run env LD_PRELOAD="$FIXTURES/libcut.so" CUT_WHEN_MAPPED="$1" perf-jvm "${@:2}"
    equal "$(stat -c %s "$1")" 4096
    cp -p whole "$1"
    equal "$2: $status" "$2: 1"
    contains "$output" "perf-jvm: $(realpath "$1") was cut short, or its disk failed, while it was being read"
    equal "$(ls -A results)" ""
}

@test "a recording, dump or sidecar that is cut short while it is mapped gives an error, and no result" {
    record -- "${JAVA[@]}" "-agentpath:$AGENT=dir=out,interpreter" "${CHAIN[@]}" 150
    for file in perf.data out/*/*.dump out/*/*.sidecar; do
        for command in fold flame pprof inject events; do
            fails_when_cut "$file" "$command" -o results/result
        done
    done
    fails_when_cut out/*/*.dump dump --check out/*/*.dump
}

@test "so does a program that is cut short while its symbols are read" {
    echo 'static volatile long x; int main(void) { while (x < 1e8) x++; }' | cc -O1 -Wl,--build-id -x c - -o program
    record -- ./program
    for command in fold flame pprof; do
        fails_when_cut program "$command" -o results/result
    done
}
