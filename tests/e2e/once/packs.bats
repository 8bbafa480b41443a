#!/usr/bin/env bats
# A pack reads as its recording does, alone and merged with others.
load ../helpers

PLAIN=("$JDK/bin/java" -cp "$FIXTURES/classes" -Xmx256m)
EVENTS=(cpu wall lock lock-holder alloc live)

setup_file() {
    enter "$BATS_FILE_TMPDIR"
    perf-jvm record -e cpu,wall=10ms,lock,alloc=16K,live -F 2999 --agent events=MonitorContendedEnter+MonitorContendedEntered -- \
        "${PLAIN[@]}" Bustle "spin 1500" "run sleep 0.1" "exit 0" 2>log >/dev/null
    date +%FT%T.%N >between
    perf-jvm record -o later.data -F 999 -- "${PLAIN[@]}" "${CHAIN[@]}" 2>log >/dev/null
    mkdir "my packs"
    perf-jvm pack -o "my packs/first.jvmprof" 2>log
    perf-jvm pack -i later.data -o "my packs/LATER.JVMPROF" 2>log
    echo "no pack" >"my packs/notes.txt"
    cp "my packs/first.jvmprof" profile.jvmprof
}

setup() {
    enter "$BATS_FILE_TMPDIR"
}

# The messages name their input.
reads_alike() { # COMMAND ARGUMENT...
    echo "$*"
    perf-jvm "$@" -i perf.data -o - >expected 2>expected.log
    perf-jvm "$@" -i profile.jvmprof -o - >actual 2>actual.log
    [ -s expected ]
    sed -i 's/perf\.data/profile.jvmprof/g' expected expected.log
    cmp expected actual
    diff <(sort expected.log) <(sed 's/perf\.data/profile.jvmprof/g' actual.log | sort)
}

sum_of() { # FILE...: folded stacks, added up
    awk '{ weight = $NF; sub(/ [0-9]+$/, ""); sum[$0] += weight } END { for (stack in sum) printf "%s %.0f\n", stack, sum[stack] }' "$@" | sort
}

@test "every event has the same stacks, threads, lines and weights" {
    for event in "${EVENTS[@]}"; do
        perf-jvm fold --event "$event" --by-process --by-thread --lines --signatures --weight period >expected 2>/dev/null
        fold -i profile.jvmprof --event "$event" --by-process --by-thread --lines --signatures --weight period
        holds "$(samples <folded) > 0"
        cmp expected folded
    done
}

@test "fold, report, annotate and pprof give the same results and warnings" {
    reads_alike fold
    reads_alike fold --no-inline --event alloc
    reads_alike report --by kind
    reads_alike report --event lock-holder --format json
    reads_alike report --callers Service.steady
    reads_alike annotate Service.steady --source-path "$ROOT/tests/java"
    cmp <(perf-jvm pprof -o - 2>/dev/null | gunzip) <(perf-jvm pprof -i profile.jvmprof -o - 2>/dev/null | gunzip)
}

@test "times, pauses and spans choose the same samples" {
    for flags in '--time +0.5,+1' '--time -0.4,' '--time 30%-60%' '--during gc --event wall' \
        '--during contention --event wall' '--pid Bustle --thread keeper-* --event wall --java-only'; do
        read -ra flags <<<"$flags"
        perf-jvm fold "${flags[@]}" >expected 2>/dev/null
        fold -i profile.jvmprof "${flags[@]}"
        holds "$(samples <folded) > 0"
        cmp expected folded
    done
}

@test "a pack needs no other file, and holds neither code nor what was on a stack" {
    mkdir away
    cp profile.jvmprof away
    perf-jvm fold --lines >expected 2>/dev/null
    (cd away && perf-jvm fold -i profile.jvmprof --lines --symfs . 2>/dev/null) | cmp expected -
    holds "10 * $(wc -c <profile.jvmprof) < $(du -cb perf.data perf.data.jvm | awk 'END { print $1 }')"
    for command in inject events 'annotate Service.steady --asm'; do
        read -ra command <<<"$command"
        run perf-jvm "${command[@]}" -i profile.jvmprof -o refused
        contains "$status:$output" "needs the recording itself; profile.jvmprof is a pack"
        equal "$status" 1
    done
}

@test "a folder, several packs, and recordings among them give the sum, and a file counts once" {
    perf-jvm fold --by-process >first 2>/dev/null
    perf-jvm fold --by-process -i later.data >second 2>/dev/null
    sum_of first second >expected
    fold --by-process -i "my packs/"
    contains "$(cat messages)" "the inputs were sampled at different rates"
    sum_of folded | cmp expected -
    fold --by-process -i "my packs/LATER.JVMPROF" -i profile.jvmprof
    sum_of folded | cmp expected -
    fold --by-process -i perf.data -i later.data
    sum_of folded | cmp expected -
    fold --by-process -i "my packs/first.jvmprof" -i "my packs"
    sum_of folded | cmp expected -
    perf-jvm pack -i "my packs" -o - 2>/dev/null | fold --by-process -i -
    sum_of folded | cmp expected -
    fold --by-process -i "my packs" --pid Chain
    sum_of folded | cmp <(sum_of second) -
}

@test "cpu is one event in CPU time, whatever clock and rate each pack has" {
    enter "$BATS_TEST_TMPDIR"
    mkdir packs
    for choice in cpu-clock:199 task-clock:1999; do
        event=${choice%:*}
        perf-jvm record -e "$event" -F "${choice#*:}" -o "$event.data" -- "${PLAIN[@]}" "${CHAIN[@]}" 300 2>log
        perf-jvm pack -i "$event.data" -o "packs/$event.jvmprof" 2>log
        perf script -i "$event.data" -G -F period >"$event.periods"
    done
    fold -i packs --event cpu
    equal "$(samples <folded)" "$(cat ./*.periods | samples)"
    contains "$(perf-jvm report -i packs --format json)" "\"event\": \"cpu\", \"unit\": \"nanoseconds\", \"total\": $(samples <folded),"
    fold -i packs --weight samples
    equal "$(samples <folded)" "$(cat ./*.periods | wc -l)"
    fold -i packs --event task-clock
    equal "$(samples <folded)" "$(wc -l <task-clock.periods)"
    contains "$(cat messages)" "the event task-clock is in only 1 of the 2 inputs"
}

@test "two snapshots of what is live in one JVM do not add up, and its allocations do" {
    cp profile.jvmprof again.jvmprof
    perf-jvm fold --event live >expected 2>/dev/null
    fold --event live -i profile.jvmprof -i again.jvmprof
    holds "$(samples <folded) > 0"
    cmp expected folded
    perf-jvm fold --event alloc >once 2>/dev/null
    fold --event alloc -i profile.jvmprof -i again.jvmprof
    sum_of folded | cmp <(sum_of once once) -
}

@test "--time reads no more than the header of a pack that it does not need" {
    cp -r "my packs" partly
    truncate -s 64 partly/first.jvmprof
    perf-jvm fold -i later.data >expected 2>/dev/null
    fold -i partly --time "$(cat between),"
    cmp expected folded
    equal "$(count first.jvmprof <messages)" 0
    fold -i partly
    cmp expected folded
    contains "$(cat messages)" "partly/first.jvmprof is cut or damaged before its first sample; it is left out"
    fold -i "my packs" --time 2001-01-01T00:00,2001-01-01T00:01
    equal "$(cat folded)" ""
    contains "$(cat messages)" "misses my packs, whose samples span $(date +%Y-)"
}

@test "--time leaves out no pack of a base" {
    fold -i "my packs"
    perf-jvm report -i "my packs" --time "$(cat between)," --base "my packs" >comparison 2>messages
    contains "$(grep '^before, ' comparison)" " from $(samples <folded) samples"
}

@test "--base-time compares two times of one input, or a time of the base" {
    fold -i "my packs" --time ",$(cat between)"
    earlier=$(samples <folded)
    fold -i "my packs" --time "$(cat between),"
    holds "$earlier > 0 && $earlier != $(samples <folded)"
    for base in "" "--base=my packs"; do
        perf-jvm report -i "my packs" --time "$(cat between)," --base-time ",$(cat between)" ${base:+"$base"} >comparison
        contains "$(grep '^before, ' comparison)" " from $earlier samples"
        contains "$(grep '^after, ' comparison)" " from $(samples <folded) samples"
    done
    run perf-jvm flame -i "my packs" --base-time soon
    contains "$status:$output" "2:perf-jvm: --base-time is as for --time"
}

@test "the flags choose what is packed" {
    perf-jvm pack --event wall --thread 'keeper-*' --time +0.2, -o chosen.jvmprof 2>/dev/null
    perf-jvm fold --event wall --thread 'keeper-*' --time +0.2, >expected 2>/dev/null
    fold -i chosen.jvmprof
    holds "$(samples <folded) > 0"
    cmp expected folded
    run perf-jvm fold -i chosen.jvmprof --event alloc
    contains "$status:$output" '1:perf-jvm: chosen.jvmprof has no event "alloc"; it has samples of wall'
}

@test "a cut pack gives the samples that are whole, with a warning" {
    perf-jvm pack --event wall -o whole.jvmprof 2>/dev/null
    perf-jvm fold -i whole.jvmprof --weight samples >expected 2>/dev/null
    head -c -60 whole.jvmprof >cut.jvmprof
    fold -i cut.jvmprof --weight samples
    contains "$(cat messages)" "cut.jvmprof is cut or damaged; all that is whole of it is used"
    holds "$(samples <folded) >= 4096 || $(samples <expected) <= 4096"
    holds "$(samples <folded) < $(samples <expected)"
}

@test "an input is not overwritten, and an empty folder and a newer version are refused" {
    run perf-jvm pack -i "my packs" -o "my packs/first.jvmprof"
    contains "$status:$output" "is an input, and would be lost"
    run perf-jvm pack -i perf.data -i later.data -o later.data
    contains "$status:$output" "is an input, and would be lost"
    mkdir empty
    run perf-jvm fold -i empty
    contains "$status:$output" "holds no pack (*.jvmprof)"
    { head -c 8 profile.jvmprof && printf '\2' && tail -c +10 profile.jvmprof; } >newer.jvmprof
    run perf-jvm fold -i newer.jvmprof
    equal "$status:$output" "1:perf-jvm: newer.jvmprof is a pack of version 2; use a newer perf-jvm"
}

@test "a version 1 pack still folds as its recording did" {
    enter "$BATS_TEST_TMPDIR"
    tar xf "$ROOT/tests/fixtures/pack-1.tar.gz"
    grep '^--event' expected | while read -ra choice; do
        echo "${choice[*]}"
        perf-jvm fold -i profile.jvmprof --by-process --by-thread --lines --signatures --weight period "${choice[@]}"
    done >actual
    diff expected actual
    holds "$(count 'Bustle \(' <actual) > 50"
}
