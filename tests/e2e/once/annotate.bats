#!/usr/bin/env bats
# annotate: its figures, where it finds sources, and what it says when it cannot show something.
load ../helpers
load ../annotating

SOURCE=$ROOT/tests/java/priced/Priced.java

setup_file() {
    enter "$BATS_FILE_TMPDIR"
    record_priced -e cpu,wall,alloc=16K
}

setup() {
    enter "$BATS_TEST_TMPDIR"
    ln -s "$BATS_FILE_TMPDIR"/perf.data{,.jvm} .
}

plant() { # FILE
    install -D -m 644 "$SOURCE" "$1"
}

shown_file() {
    sed -n 4p annotated
}

@test "recursion counts once, and interpreted lines count too" {
    fold --lines
    for method in recurse slow; do
        annotate "Priced.$method" --source-path "$ROOT/tests/java"
        equal "$(costs_by_line)" "$(folded_costs "priced.Priced.$method")"
        total=$(samples "priced.Priced.$method" <folded)
        share=$(awk "BEGIN { printf \"%.1f\", 100 * $total / $(samples <folded) }")
        contains "$(sed -n 2p annotated)" "total $share% ($total samples)"
    done
    contains "$(hottest_row)" "// @interpreted-division"
}

@test "the readers' filters apply" {
    for flags in "--exclude *.recurse" "--include *.right" "--java-only" "--no-inline --thread priced" "--time 0%-90%"; do
        read -ra words <<<"$flags"
        method=Priced.left
        [ "${words[0]}" != --include ] || method=Priced.right
        [ "${words[0]}" != --java-only ] || method=Priced.copy
        fold --lines "${words[@]}"
        annotate "${words[@]}" "$method"
        equal "$(costs_by_line)" "$(folded_costs "priced.$method")"
    done
}

@test "each overload has its own listing, and parameters choose one" {
    annotate divide --source-path "$ROOT/tests/java"
    equal "$(grep '^priced' annotated | sort)" $'priced.Priced.divide(double)\npriced.Priced.divide(long, int)'
    annotate 'divide(double)' --source-path "$ROOT/tests/java"
    contains "$(hottest_row)" "// @double-division"
    lacks "$(cat annotated)" "@long-division"
}

@test "allocations and wall time are in their units, and have no instructions" {
    annotate Priced.allocate --event alloc --source-path "$ROOT/tests/java"
    holds "$(hottest_row | count '^ *([0-9.]+)% +([0-9.]+ [KMG]B) +\1% +\2 .*@priced-allocation') == 1"
    annotate Priced.slow --event wall --source-path "$ROOT/tests/java"
    holds "$(count '% +[0-9.]+ m?s .*@interpreted-division' <annotated) == 1"
    run perf-jvm annotate Priced.allocate --event alloc --asm
    equal "$status $output" \
        "1 perf-jvm: samples of alloc have lines, but no instructions; leave out --asm, or add --event cpu"
}

@test "a project's modules are searched unasked, after --source-path" {
    touch settings.gradle
    plant "services/a [1]/src/main/java/priced/Priced.java"
    annotate Priced.slow
    equal "$(shown_file)" "services/a [1]/src/main/java/priced/Priced.java"
    plant "my sources/priced/Priced.java"
    "$JDK/bin/jar" cf "my sources.jar" -C "my sources" priced
    annotate Priced.slow --source-path "my sources.jar:my sources"
    equal "$(shown_file)" "my sources.jar!/priced/Priced.java"
    contains "$(hottest_row)" "// @interpreted-division"
    annotate Priced.slow --source-path "my sources" --source-path "my sources.jar"
    equal "$(shown_file)" "my sources/priced/Priced.java"
}

@test "a file off its package's path is taken only if it declares that package" {
    plant Priced.java
    annotate Priced.slow
    equal "$(shown_file)" Priced.java
    sed -i 's/^package priced;/package priced.other;/' Priced.java
    annotate Priced.slow
    equal "$(shown_file)" "priced/Priced.java (no source)"
    contains "$(cat messages)" "priced/Priced.java was not found; name its folder or source jar with --source-path"
    equal "$(hottest_row | awk '{ print $NF }')" "$(line_of interpreted-division)"
}

@test "a file that is too short, and an archive that is none, give warnings" {
    mkdir priced
    head -20 "$SOURCE" >priced/Priced.java
    echo "no archive" >broken.jar
    annotate Priced.slow --source-path broken.jar
    equal "$(shown_file)" "priced/Priced.java (no source)"
    contains "$(cat messages)" "priced/Priced.java has 20 lines, but line "
    contains "$(cat messages)" "cannot read the sources in broken.jar"
}

@test "CRLF, tabs, a BOM, escapes and invalid bytes stay text, and a row fits the width" {
    mkdir priced
    { printf '\xef\xbb\xbf' && sed 's/    /\t/g; s/$/\r/; s/@interpreted-division/\x1b[2J\xff%s/' "$SOURCE"; } >priced/Priced.java
    annotate Priced.slow
    contains "$(hottest_row)" "          sink += sink / i; // �[2J�%s"
    equal "$(LC_ALL=C count '[[:cntrl:]]' <annotated)" 0
    COLUMNS=60 annotate Priced.slow
    equal "$(hottest_row | LC_ALL=C.UTF-8 wc -L)" 60
    contains "$(hottest_row)" "…"
}

@test "lines of another file have its text, and samples with no line are shown as such" {
    mkdir own
    enter "$PWD/own"
    perf-jvm record -- "${JAVA[@]}" RunMany app.Caller 200
    annotate Caller.run --source-path "$ROOT/tests/fixtures/kotlin"
    contains "$(cat annotated)" "$ROOT/tests/fixtures/kotlin/Mixing.kt"
    contains "$(hottest_row)" " $(line_of kotlin)  "
    contains "$(hottest_row)" "// @kotlin"
    perf-jvm record -- "${JAVA[@]}" RunMany bare.NoLines 200
    annotate NoLines.run
    fold --lines
    equal "$(costs_by_line)" "$(folded_costs bare.NoLines.run)"
    contains "$(hottest_row)" "?  [no line]"
}

@test "a JSP's lines are shown in the page" {
    mkdir -p own/src/main
    enter "$PWD/own"
    cp -r "$ROOT/tests/fixtures/jsp" src/main/webapp
    jars=$(printf ':%s' /usr/share/java/tomcat10-{api,el-api,jasper,jsp-api,juli,servlet-api,util}.jar)
    perf-jvm record -- "${JAVA[@]}" -cp "$FIXTURES/classes:$FIXTURES/jsp$jars" RunMany "org.apache.jsp.page_jsp\$Work" 200
    annotate page_jsp.work
    contains "$(cat annotated)" src/main/webapp/page.jsp
    contains "$(hottest_row)" "// @jsp"
}

@test "where the recording does not tell its JDK, the local one's source comes with a warning" {
    mkdir own
    enter "$PWD/own"
    PATH=$BUILD perf-jvm record -e wall -- "$JDK/bin/java" -cp "$FIXTURES/classes" Chain 200
    JAVA_HOME=$JDK annotate java.lang.Thread.run
    contains "$(shown_file)" "src.zip!/"
    contains "$(cat messages)" "java/lang/Thread.java may not be of the recorded JDK"
}

@test "--asm keeps whole positions on a narrow screen" {
    COLUMNS=80 annotate 'divide(long, int)' --asm
    contains "$(cat annotated)" ";  Priced.divide:$(line_of long-division) < Priced.left:$(line_of left)"
    holds "$(LC_ALL=C.UTF-8 wc -L <annotated) <= 80"
}

@test "--asm says why it has nothing to show" {
    annotate Priced.slow --asm
    contains "$(cat messages)" "priced.Priced.slow was sampled only in the interpreter"
    annotate thread_native_entry --asm
    contains "$(cat messages)" "thread_native_entry is not generated code"
    run env PATH="$PWD" "$BUILD/perf-jvm" annotate Priced.left --asm
    equal "$status $output" "1 perf-jvm: --asm needs objdump, which is not on PATH; install the package binutils"
}

@test "slips are refused, and a source is not overwritten" {
    run perf-jvm annotate
    equal "$status" 2
    contains "$output" "name a method"
    run perf-jvm annotate Priced.slow perf.data
    equal "$status" 2
    contains "$output" 'unexpected "perf.data"'
    run perf-jvm annotate Priced.slwo
    equal "$status" 1
    contains "$output" "priced.Priced.slow"
    run perf-jvm annotate Priced.slow --source-path absent
    equal "$status $output" "1 perf-jvm: cannot look for sources in absent: No such file or directory"
    plant priced/Priced.java
    run perf-jvm annotate Priced.slow -o priced/Priced.java
    equal "$status" 1
    cmp priced/Priced.java "$SOURCE"
}
