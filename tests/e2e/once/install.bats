#!/usr/bin/env bats
# Building and installing what is committed, away from this checkout.
# bats file_tags=long
load ../helpers

setup() {
    git -C "$ROOT" rev-parse HEAD >/dev/null 2>&1 || skip "needs a git checkout"
    enter "$BATS_TEST_TMPDIR"
    export CFLAGS=-O0
    unset MAKEFLAGS MAKELEVEL
    PATH=${PATH#"$BUILD:"}
}

records_with() { # COMMAND...
    "$@" record -- "$JDK/bin/java" -cp "$FIXTURES/classes" "${CHAIN[@]}" 200
    "$@" fold --thread 'a-thread-*' | share_is Chain.outer "$CHAIN_FRAMES" 90
}

@test "from a clone: install, record through 'perf jvm', read the manual, complete a flag, verify the unit, and uninstall" {
    git clone -q "$ROOT" "a clone"
    env -u BUILD make -s -j2 -C "a clone" install PREFIX="$PWD/my prefix"
    mv "a clone/build" elsewhere
    PATH="$PWD/my prefix/bin:$PATH" records_with perf jvm

    manual=$(MANWIDTH=200 man -M "$PWD/my prefix/share/man" perf-jvm)
    commands=$("my prefix/bin/perf-jvm" --help | sed -n 's/^  \([a-z]*\) .*/\1/p')
    contains "$commands" record
    contains "$("my prefix/bin/perf-jvm" record --help)" $'\n  -p'
    for command in $commands; do
        contains "$manual" "perf-jvm $command"
        for flag in $("my prefix/bin/perf-jvm" "$command" --help | grep -oE '^  -[-a-zA-Z]+'); do
            contains "$manual" "$flag"
        done
    done

    # shellcheck source=/dev/null
    . "my prefix/share/bash-completion/completions/perf-jvm"
    COMP_WORDS=(perf-jvm fl) COMP_CWORD=1
    _perf_jvm "my prefix/bin/perf-jvm"
    equal "${COMPREPLY[*]}" flame
    COMP_WORDS=(perf-jvm flame --ba) COMP_CWORD=2
    _perf_jvm "my prefix/bin/perf-jvm"
    equal "${COMPREPLY[*]}" "--base --base-time"
    COMP_WORDS=(perf-jvm record -e "wall,al") COMP_CWORD=3
    _perf_jvm "my prefix/bin/perf-jvm"
    equal "${COMPREPLY[*]}" "wall,alloc wall,all"

    unit="$PWD/my prefix/lib/systemd/system/perf-jvm-monitor.service"
    contains "$(cat "$unit")" "ExecStart=\"$PWD/my prefix/bin/perf-jvm\" monitor "
    cp "$unit" .
    equal "$(systemd-analyze verify --man=no ./perf-jvm-monitor.service 2>&1; echo $?)" 0

    make -s -C "a clone" uninstall PREFIX="$PWD/my prefix"
    equal "$(find "my prefix" -type f)" ""
}

@test "from the tarball: make deb, unpack it anywhere, and record" {
    make -s -C "$ROOT" dist BUILD="$PWD"
    tar xf perf-jvm-*.tar.gz
    env -u BUILD make -s -j2 -C perf-jvm-*/ deb
    contains "$(dpkg-deb -f perf-jvm-*/build/*.deb Depends)" libdw1
    dpkg-deb -x perf-jvm-*/build/*.deb unpacked
    contains "$(cat unpacked/usr/lib/systemd/system/perf-jvm-monitor.service)" 'ExecStart="/usr/bin/perf-jvm" monitor '
    # No script and no link enables it.
    equal "$(dpkg-deb --ctrl-tarfile perf-jvm-*/build/*.deb | tar t | xargs)" "./ ./control"
    equal "$(find unpacked -type l)" ""
    rm -r perf-jvm-*/
    records_with unpacked/usr/bin/perf-jvm
}
