#!/usr/bin/env bats
# annotate on priced.Priced, whose hot lines and instructions are known, with each JDK's compilers and src.zip.
# paired JDKs: 25
load ../helpers
load ../annotating

setup_file() {
    enter "$BATS_FILE_TMPDIR"
    record_priced
}

setup() {
    enter "$BATS_FILE_TMPDIR"
}

@test "a line sums every method into which it was inlined, as folded stacks do" {
    annotate 'divide(long, int)' --source-path "$ROOT/tests/java"
    fold --lines --signatures
    equal "$(costs_by_line)" "$(folded_costs 'priced.Priced.divide(long, int)')"
    holds "$(samples 'Priced.left()' <folded) >= 20 && $(samples 'Priced.right()' <folded) >= 20"
    contains "$(hottest_row)" "// @long-division"
    contains "$(cat annotated)" "// @never-run"
}

@test "--asm finds the divisions in each method that holds them, with their inlined lines" {
    [ "$(uname -m)" = x86_64 ] || skip "needs x86-64"
    annotate 'divide(long, int)' --asm
    for caller in left right; do
        listing=$(sed -n "/^In priced.Priced.$caller(), compiled by C2\$/,/^\$/p" annotated)
        contains "$listing" "; Priced.divide:$(line_of long-division) < Priced.$caller:$(line_of "$caller")"
        # A sample lands on the slow instruction, or on the next.
        read -r near all < <(awk 'NR == 2 { all = substr($(NF - 1), 2) }
            /% / && NR > 3 && (/ i?div/ || after) { near += $4 ~ /^[0-9]+$/ ? $4 : $2 }
            { after = / i?div/ } END { print near + 0, all + 0 }' <<<"$listing")
        holds "$all >= 20 && $near >= 0.3 * $all"
    done
}

@test "--asm names the callee that was sampled, not the one to which the call once pointed" {
    annotate Priced.dispatch --asm --thread priced
    contains "$(grep -E ' (call|callq|bl) ' annotated)" "<sampled: Priced\$Late.take"
    lacks "$(cat annotated)" Early
    lacks "$(grep -v '<sampled: ' annotated)" resolve
}

@test "--asm names stubs and the JVM's functions" {
    [ "$(uname -m)" = x86_64 ] || skip "needs x86-64"
    annotate Priced.copy --asm
    holds "$(count ' callq? .*<[^:]*arraycopy[^>]*>' <annotated) >= 1"
    holds "$(count ' callq? .*<os::javaTimeNanos>' <annotated) >= 1"
}

@test "the JDK's source is that of the recorded JVM, whatever JAVA_HOME says" {
    archive=$(find -L "$JDK/" -maxdepth 2 -name src.zip -type f)
    [ -n "$archive" ] || fail "$JDK has no src.zip"
    mkdir -p other/lib
    echo "no archive" >other/lib/src.zip
    JAVA_HOME=$PWD/other annotate TreeMap.getEntry
    equal "$(realpath "$(sed -n 's|!/.*java/util/TreeMap.java$||p' annotated)")" "$(realpath "$archive")"
    contains "$(grep '% .*% ' annotated)" "int cmp = k.compareTo(p.key);"
    equal "$(count src.zip <messages)" 0
}
