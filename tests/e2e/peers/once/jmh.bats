#!/usr/bin/env bats
# A real JMH benchmark, recorded with no flag for JMH or its forks.
load ../../helpers
load ../../annotating

JMH=$PEER_TOOLS/jmh

setup_file() {
    enter "$BATS_FILE_TMPDIR"
    cp -r "$ROOT/tests/fixtures/jmh/src" .
    mkdir -p target/{classes,generated-sources/annotations}
    "$JDK/bin/javac" -cp "$JMH/jmh-core.jar" -processorpath "$JMH/jmh-core.jar:$JMH/jmh-generator-annprocess.jar" \
        -d target/classes -s target/generated-sources/annotations src/main/java/bench/Division.java
    # JMH's lock would make this fail beside any other benchmark on the machine.
    timeout -k 5 300 perf-jvm record -- "$JDK/bin/java" -Djmh.ignoreLock=true -cp "target/classes:$JMH/*" \
        org.openjdk.jmh.Main -f 1 -wi 2 -w 500ms -i 2 -r 1s >jmh.log 2>&1 || fail "$(cat jmh.log)"
}

setup() {
    enter "$BATS_FILE_TMPDIR"
}

@test "JMH gives its scores, and report ranks each benchmark's method first" {
    holds "$(count '^Division\.(divide|consume) +thrpt +2 +[0-9]' <jmh.log) == 2"
    contains "$(perf-jvm report --thread '*divide-jmh-worker*' -n 1)" " bench.Division.divide"
    contains "$(perf-jvm report --thread '*consume-jmh-worker*' -n 1)" "Blackhole.consumeCPU"
}

@test "annotate finds the benchmark's hot line, and JMH's generated and own sources" {
    annotate Division.divide
    fold --lines
    equal "$(costs_by_line)" "$(folded_costs bench.Division.divide)"
    contains "$(hottest_row)" "// @jmh-division"
    annotate divide_thrpt_jmhStub
    contains "$(cat annotated)" "target/generated-sources/annotations/bench/jmh_generated/Division_divide_jmhTest.java"
    contains "$(grep '% ' annotated)" ".divide()"
    annotate Blackhole.consumeCPU --source-path "$JMH/jmh-core-sources.jar"
    contains "$(cat annotated)" "jmh-core-sources.jar!/org/openjdk/jmh/infra/Blackhole.java"
    contains "$(grep '% ' annotated)" "t += (t * 0x5DEECE66DL"
}

@test "--asm shows the divisions inside JMH's loop" {
    annotate Division.divide --asm
    listing=$(sed -n '/^In .*divide_thrpt_jmhStub(.*), compiled by C2$/,/^$/p' annotated)
    contains "$listing" "; Division.divide:$(line_of jmh-division) < Division_divide_jmhTest.divide_thrpt_jmhStub:"
    holds "$(grep -A1 -E ' (i|s)?div' <<<"$listing" | count '[0-9]% ') >= 2"
}
