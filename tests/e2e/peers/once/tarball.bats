#!/usr/bin/env bats
# What "make release" packs, and that it records a JVM on glibc 2.17, from outside and from inside.
load ../../helpers
load ../../old-linux

DOC=$UNPACKED/share/doc/perf-jvm

setup_file() {
    unpack_tarball
}

in_empty_root() { # ARGUMENT...
    LC_ALL=C.UTF-8 unshare --root empty --mount-proc /bin/perf-jvm "$@"
}

@test "one top folder holds static programs, an agent for any C library, the manual, the unit and the DaemonSet" {
    tarball=$(echo "$BUILD"/perf-jvm-*-linux-"$(uname -m)".tar.gz)
    equal "$(tar -tf "$tarball" | cut -d/ -f1 | sort -u)" "$(basename "$tarball" .tar.gz)"
    for program in perf-jvm jattach; do
        lacks "$(readelf -l "$UNPACKED/bin/$program")" INTERP
    done
    "$ROOT/scripts/check-agent" "$UNPACKED/lib/perf-jvm/libperf-jvmti.so"
    contains "$(man -M "$UNPACKED/share/man" perf-jvm)" "perf-jvm record"
    contains "$(cat "$UNPACKED/lib/systemd/system/perf-jvm-monitor.service")" 'ExecStart="/usr/local/bin/perf-jvm" monitor '
    cmp "$DOC/daemonset.yaml" "$ROOT/packaging/daemonset.yaml"
}

@test "each package that is linked in has its version and its terms, with the texts that they refer to" {
    packages=$(sed -nE 's/^    ([a-z][^ ]*) +[0-9][^ ]*$/\1/p' "$DOC/NOTICE")
    equal "$(grep -v '^gcc-' <<<"$packages" | xargs)" "bzip2 elfutils glibc jattach libiberty libzstd minizip xz-utils zlib"
    equal "$(count '^gcc-' <<<"$packages")" 1
    for package in $packages; do
        contains "$(cat "$DOC/licenses/$package.copyright")" opyright
    done
    for text in LGPL-2.1 LGPL-3 GPL-2 GPL-3 Apache-2.0; do
        cmp "$DOC/licenses/common-licenses/$text" "/usr/share/common-licenses/$text"
    done
}

@test "NOTICE's commands link the programs again, here with a changed library" {
    cp "$DOC"/relink/* .
    mkdir changed
    sed 's/std::allocator/STD::allocator/g' "$(gcc -print-file-name=libiberty.a)" >changed/libiberty.a
    libraries=$BUILD/release/$(uname -m)/sysroot/usr/lib/$(uname -m)-linux-gnu
    sed -n "s|^    gcc .*|& -Lchanged -L'$libraries'|p" "$DOC/NOTICE" | sh -e
    equal "$(./perf-jvm --version)" "$(perf-jvm --version)"
    contains "$(strings perf-jvm)" STD::allocator
    contains "$(./jattach)" "jattach 2."
}

@test "the host records a JVM in a container, with the tarball's jattach and not the one on PATH" {
    needs_root
    start_errands 1000
    mkdir mocks
    ln -s /bin/false mocks/jattach
    PATH=$PWD/mocks:$PATH "$UNPACKED/bin/perf-jvm" record -e all -F 999 -p "$JVM" -d 3
    equal "$(grep -v '^WARNING: ' errands.out)" ready
    stop_children
    has_whole_cpu_stacks
    has_waits_and_allocations
}

@test "the agent of plain make loads there too" {
    needs_root
    start_errands 0
    perf-jvm record -e wall,lock,alloc -p "$JVM" -d 2
    has_waits_and_allocations
}

@test "inside, with no perf and no privilege, a command's waits and allocations are recorded and read" {
    needs_root
    run in_new_container 1000 "$DEFAULT" /none "$TOOL" record -e wall,lock,alloc -- "${ERRANDS[@]}" 1000
    contains "$status:$output" "0:perf-jvm: recording without CPU samples"
    has_waits_and_allocations

    mkdir sources
    cp "$ROOT/tests/java/Errands.java" sources/Errands.java
    touch sources/Ärger.java
    "$JDK/bin/jar" cf sources.jar -C sources .
    run in_new_container 1000 "$DEFAULT" /none "$TOOL" annotate Errands.allocate --event alloc --source-path sources.jar
    contains "$status:$output" "sources.jar!/Errands.java"
    share=$(awk '/kept = new long/ { print $1 + 0 }' <<<"$output")
    holds "${share:-0} >= 90" || fail "$output"
}

@test "inside, with a perf, a command's CPU stacks are whole" {
    needs_root
    run in_new_container 0 "$DEFAULT,+perfmon" /conda/bin "$TOOL" record -- "${ERRANDS[@]}" 700
    equal "$status" 0
    has_whole_cpu_stacks
}

@test "in a root with only /proc, and no C library, it reads a recording as the tool of plain make does" {
    needs_root
    cp -r "$UNPACKED" empty
    mkdir empty/proc
    perf-jvm record -e all -o empty/perf.data -- "$JDK/bin/java" -cp "$FIXTURES/classes" Errands 500
    for reader in fold report "report --event alloc"; do
        read -ra words <<<"$reader"
        expected=$(env -C empty perf-jvm "${words[@]}")
        contains "$expected" Errands.
        equal "$(in_empty_root "${words[@]}")" "$expected"
    done
    in_empty_root flame -o page.html
    contains "$(cat empty/page.html)" "</html>"
}
