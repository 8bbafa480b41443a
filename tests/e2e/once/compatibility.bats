#!/usr/bin/env bats
# What each earlier release recorded, this build reads as that release does, but for the corrections in
# corrections.awk. Releases are built from git's history.
# bats file_tags=long
load ../helpers

RELEASES=(e35432f)

RECORDINGS=("${RELEASES[@]/%/-fp}")
[ "$(uname -m)" != x86_64 ] || RECORDINGS+=("${RELEASES[@]/%/-dwarf}")
EVENTS=ThreadStart+ThreadEnd+ClassLoad+CompiledMethodLoad+DynamicCodeGenerated+GarbageCollectionStart+GarbageCollectionFinish

build_release() { # COMMIT
    local tree=$BUILD/releases/$1
    [ ! -e "$tree/built" ] || return 0
    rm -rf "$tree"
    mkdir -p "$tree"
    git -C "$ROOT" archive "$1" | tar x -C "$tree"
    env -u BUILD -u MAKEFLAGS -u MAKELEVEL make -s -j2 -C "$tree" CFLAGS=-O1 all >/dev/null
    touch "$tree/built"
}

old() { # ARGUMENT...: the perf-jvm of $release
    "$BUILD/releases/$release/build/perf-jvm" "$@"
}

setup_file() {
    for release in "${RELEASES[@]}"; do
        git -C "$ROOT" cat-file -e "$release^{commit}" 2>/dev/null || export MISSING=$release
    done
    [ -z "${MISSING:-}" ] || return 0
    for release in "${RELEASES[@]}"; do build_release "$release"; done
    enter "$BATS_FILE_TMPDIR"
    for data in "${RECORDINGS[@]}"; do
        release=${data%-*}
        old record -o "$data" -F 999 --stacks "${data##*-}" --agent "events=$EVENTS,count=graph.Graph.longLoop" -- \
            "$JDK/bin/java" -cp "$FIXTURES/classes" -Xmx256m graph.Graph "$FIXTURES/libgraph.so" 1200
    done
}

setup() {
    [ -z "${MISSING:-}" ] || skip "needs commit $MISSING in git's history"
    enter "$BATS_FILE_TMPDIR"
}

# Keeps the first ROOTS names of each folded line, its Java frames and the marks of missing ones; sums what is then alike.
java_stacks() { # ROOTS FILE
    awk -v roots="$1" '
        { weight = $NF; sub(/ [0-9]+$/, ""); depth = split($0, frame, ";"); stack = frame[1]
          for (i = 2; i <= depth; i++) if (i <= roots || frame[i] ~ /_\[[ij]\]$|^\[truncated\]$/) stack = stack ";" frame[i]
          sum[stack] += weight }
        END { for (stack in sum) print stack, sum[stack] }' "$2" | sort
}

folds_alike() { # ROOTS FLAG...: for the kind of stack in $data
    echo "fold ${*:2}"
    # The accessor's number changes from run to run, and is left out now.
    old fold "${@:2}" 2>/dev/null | sed -E 's/(GeneratedMethodAccessor)[0-9]+/\1/g' >old.folded
    fold "${@:2}"
    java_stacks "$1" old.folded >expected
    java_stacks "$1" folded >actual
    equal "$(awk -v roots="$1" -v stacks="${data##*-}" -f "$BATS_TEST_DIRNAME/corrections.awk" expected actual)" ""
    holds "$(samples graph.Graph. <actual) >= 200 && $(count 'graph\.Graph\.' <actual) >= 20"
}

@test "the Java stacks are the same, also with lines and threads" {
    for data in "${RECORDINGS[@]}"; do
        release=${data%-*}
        folds_alike 1 -i "$data"
        contains "$(cat actual)" "graph.Graph.leaf_[i]"
        folds_alike 1 -i "$data" --lines
        folds_alike 2 -i "$data" --by-thread
        folds_alike 2 -i "$data" --by-thread --lines --signatures
        contains "$(cat actual)" "java;main;"
    done
}

@test "the events are the same in each format" {
    for data in "${RECORDINGS[@]}"; do
        release=${data%-*}
        for format in trace json text; do
            old events -i "$data" --format "$format" >expected
            perf-jvm events -i "$data" --format "$format" >actual
            diff expected actual
        done
        contains "$(grep ClassLoad actual)" "ClassLoad thread=main class=graph.Graph"
    done
}

@test "dump --check accepts the agent's files" {
    for data in "${RECORDINGS[@]}"; do
        for file in "$data".jvm/*/*.{dump,sidecar}; do contains "$(perf-jvm dump --check "$file")" valid; done
    done
}

@test "a recording that the release injected still folds" {
    for data in "${RECORDINGS[@]}"; do
        release=${data%-*}
        old inject -i "$data" -o "injected-$data"
        folds_alike 2 -i "injected-$data" --by-thread
        equal "$(samples <folded)" "$(old fold -i "$data" | samples)"
    done
}

@test "the agent writes the same counts for the same program" {
    counts_by() { # AGENT: the file, less its pid
        rm -rf out
        "${JAVA[@]}" "-agentpath:$1=dir=out,quiet,count=Watched.plain+Watched.thrower+Watched.tick+Watched\$Late.touch+java.lang.Thread.holdsLock" \
            Watched calls throws
        sed -E 's/"pid": [0-9]+/"pid": 0/' out/*/counts-*.json
    }
    counts_by "$AGENT" >actual
    contains "$(cat actual)" '"count": 100003, "exact": true'
    for release in "${RELEASES[@]}"; do
        counts_by "$BUILD/releases/$release/build/libperf-jvmti.so" >expected
        diff expected actual
    done
}
