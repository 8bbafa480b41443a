#!/usr/bin/env bats
# scripts/check-includes, on a made-up tree.
# bats file_tags=long
load ../helpers

HEADERS=(jitdump.h jvmti_agent.h base/{x,memory,pool}.h {format,report,capture,cli}/x.h profile/{x,sample,profile}.h
    profile/{source,symbols,unwind}/x.h agent/x.h agent/{hotspot,code,watch}/x.h)

write() { # FILE [LINE]
    mkdir -p "tree/$(dirname "$1")"
    echo "${2:-}" >"tree/$1"
}

new_tree() {
    local header
    rm -rf tree
    mkdir -p tree/{base,format,report,capture,cli} tree/profile/{source,symbols,unwind} tree/agent/{hotspot,code,watch}
    for header in "${HEADERS[@]}"; do : >"tree/$header"; done
}

says() { # STATUS:OUTPUT
    run "$ROOT/scripts/check-includes" tree
    equal "$status:$output" "$1"
}

including() { # FILE HEADER...
    write "$1" "$(printf '#include "%s"\n' "${@:2}")"
}

refuses() { # FILE HEADER...
    local header number=0 expected=
    new_tree
    including "$@"
    for header in "${@:2}"; do expected+=$'\n'"$1:$((++number)): may not include $header"; done
    says "1:${expected:1}"
}

@test "includes that follow the layers pass" {
    new_tree
    write base/a.c '#include <stdio.h>'
    including format/a.c base/memory.h jitdump.h format/x.h
    including profile/profile.h base/pool.h profile/sample.h
    including profile/source/a.c format/x.h profile/{unwind,symbols}/x.h
    including profile/unwind/a.c profile/symbols/x.h profile/x.h
    including report/page/a.c profile/{sample,profile}.h format/x.h report/x.h
    including report/inject_image.c profile/x.h profile/source/x.h
    including capture/a.c profile/x.h capture/x.h
    including cli/a.c {cli,capture,report}/x.h profile/profile.h
    including libjvmti.c agent/watch/x.h jvmti_agent.h
    including agent/watch/a.c agent/{code,hotspot}/x.h base/x.h
    including agent/code/a.c agent/hotspot/x.h agent/x.h
    including tests/unit/a.c agent/x.h cli/x.h
    including build/a.c nothing.h
    says 0:
}

@test "no layer includes one above or beside it, at any depth" {
    refuses base/very/deep/a.c format/x.h jitdump.h
    refuses format/a.h profile/sample.h jvmti_agent.h
    refuses jitdump.h profile/x.h
    refuses profile/source/a.c {report,capture,cli,agent}/x.h
    refuses report/page/a.c {capture,cli}/x.h
    refuses report/inject.c {capture,cli}/x.h
    refuses capture/a.c {report,cli}/x.h
    refuses cli/a.c agent/x.h
}

@test "reports and commands see only samples, and those show nothing of their source" {
    refuses report/a.c profile/x.h profile/source/x.h
    refuses report/inject/a.c profile/x.h
    refuses cli/inject.c profile/x.h profile/symbols/x.h
    refuses profile/sample.h format/x.h jitdump.h profile/symbols/x.h
    refuses profile/profile.h format/x.h profile/{source,unwind}/x.h
}

@test "the folders inside profile and agent keep their order" {
    refuses profile/symbols/a.c profile/{unwind,source}/x.h
    refuses profile/unwind/a.c profile/source/x.h
    refuses agent/hotspot/a.c agent/{code,watch}/x.h
    refuses agent/code/a.c agent/watch/x.h
    refuses agent/watch/a.c profile/sample.h
    refuses jvmti_agent.c agent/x.h
    refuses libjvmti.c cli/x.h
}

@test "nothing that runs in the JVM includes the tool's allocators, even by way of another file" {
    for file in libjvmti.c jvmti_agent.c agent/code/a.c format/x.h base/x.c; do
        for header in base/{memory,pool}.h; do
            new_tree
            including agent/a.c format/x.h base/x.h
            including "$file" "$header"
            says "1:$file:1: runs in the JVM, so may not include $header"
        done
    done
}

@test "another spelling hides no include" {
    new_tree
    for line in '# include "cli/x.h"' $'\t#\tinclude"cli/x.h" // why'; do
        write base/a.c "$line"
        says "1:base/a.c:1: may not include cli/x.h"
    done
    for header in ../cli/x.h base/../cli/x.h ./base/x.h x.h; do
        including base/a.c "$header"
        says "1:base/a.c:1: \"$header\" is not a file's path from the top of the tree"
    done
    write base/a.c '#include <cli/x.h>'
    says "1:base/a.c:1: <cli/x.h> is the project's own, so it goes in quotes"
    write base/a.c '#include HEADER'
    says "1:base/a.c:1: an include through a macro cannot be checked"
}

@test "a file that no rule covers fails, and so does an empty tree" {
    for file in stray.c new/folder/a.h; do
        new_tree
        write "$file"
        says "1:$file: no rule in scripts/check-includes covers this file"
    done
    rm -r tree/*
    says "1:there is no C file in $PWD/tree"
}
