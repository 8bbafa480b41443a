#!/usr/bin/env bats
# flame's page in real browsers.
load ../helpers

setup_file() {
    export TOOL=$BUILD/perf-jvm SOURCES=$ROOT/tests/java TZ=Asia/Kolkata
    enter "$BATS_FILE_TMPDIR"
    perf-jvm record --flame -e cpu,all -- "${JAVA[@]}" -Xmx32m Explored 2>recorded
    perf-jvm record -o '<b>hostile.data' -- "${JAVA[@]}" Hostile
}

setup() {
    enter "$BATS_FILE_TMPDIR"
}

@test "the page's figures are those of report" {
    perf-jvm flame --source-path "$SOURCES" -o sources.html 2>messages
    contains "$(cat messages)" "the page holds the sampled lines"
    perf-jvm flame --base '<b>hostile.data' --weight samples -o difference.html
    perf-jvm flame --base perf.data -o same.html
    perf-jvm flame -o flags.html --event alloc --by-thread --thread 'worker-*' --exclude nothing --lines --signatures
    node "$ROOT/tests/browser/figures.test.js"
}

@test "search, zoom, links and keys work in Chromium" {
    perf-jvm flame -i '<b>hostile.data' -o - >hostile.html
    perf-jvm flame --thread nobody -o empty.html
    node "$ROOT/tests/browser/moving.test.js"
}

@test "the page works in Firefox" {
    HOME=$BATS_TEST_TMPDIR node "$ROOT/tests/browser/firefox.test.js"
}

@test "its expressions match what JavaScript's do" {
    node "$ROOT/tests/browser/pattern.test.js"
}

@test "record --flame says what it wrote, and keeps the recording if it cannot" {
    equal "$(tail -1 recorded)" "perf-jvm: wrote flame.html"
    enter "$BATS_TEST_TMPDIR"
    run perf-jvm record --flame='no such/page.html' -- "${JAVA[@]}" "${CHAIN[@]}" 100
    equal "$status" 1
    contains "${lines[-1]}" "no such/page.html"
    run perf-jvm record --flame=./perf.data -- "${JAVA[@]}" "${CHAIN[@]}" 100
    contains "$status:${lines[-1]}" "1:perf-jvm: ./perf.data is an input"
    contains "$(perf-jvm fold)" "Chain.third"
}

@test "a flag that matches in the first event gets no warning for the others" {
    run perf-jvm flame --include Explored.spike -o spike.html
    equal "$status" 0
    lacks "$output" "Explored.spike"
    lacks "$output" "matches the flags"
    lacks "$output" "using the event"
}

@test "the page never replaces its base or a source" {
    run perf-jvm flame --base '<b>hostile.data' -o '<b>hostile.data'
    contains "$status:$output" "1:perf-jvm: <b>hostile.data is an input"
    mkdir "my sources"
    cp "$SOURCES/Explored.java" "my sources"
    run perf-jvm flame --source-path "my sources" -o "my sources/Explored.java"
    contains "$status:$output" "1:perf-jvm: my sources/Explored.java is an input"
    cmp "$SOURCES/Explored.java" "my sources/Explored.java"
}

@test "a base that measures something else is compared by its samples, with a warning" {
    perf-jvm record -e page-faults -o faults.data -- "${JAVA[@]}" "${CHAIN[@]}" 100
    run perf-jvm flame -i faults.data --base '<b>hostile.data' -o unlike.html
    equal "$status" 0
    contains "$output" "the page compares their numbers of samples"
}
