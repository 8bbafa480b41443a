#!/usr/bin/env bats
# The classic route: the agent, perf record, perf inject --jit and stock perf's reports, on one recording.
# paired JDKs: 8
load ../helpers

setup_file() {
    enter "$BATS_FILE_TMPDIR"
    record -- "${JAVA[@]}" "-agentpath:$AGENT" -Xbatch -XX:CompileCommand=quiet \
        '-XX:CompileCommand=dontinline,shapes/Shapes.*' '-XX:CompileCommand=dontinline,*.run' ShapesMain 2>stderr
    inject
}

setup() {
    enter "$BATS_FILE_TMPDIR"
}

is_at() { # SYMBOL FILE TAG
    lines_of "$1" | mostly "$2:$(line_of "$3")"
}

@test "the agent prints one line, which names a whole dump in Linux's default folder" {
    [[ $(cat stderr) =~ ^"perf-jvm: jitdump in $HOME/.debug/jit/java-jit-$(date +%Y)"[0-9]{4}\.[A-Za-z0-9]{8}/jit-[0-9]+\.dump$ ]]
    contains "$(perf-jvm dump --check "$(the_dump)")" valid
    contains "$(perf-jvm dump "$(the_dump)" | tail -1)" " close "
}

@test "99.5% of the samples in generated code are named" {
    all_is_named
}

@test "a constructor keeps its dot, and its line" {
    is_at 'shapes.Shapes.<init>(java.lang.String[], int)' shapes/Shapes.java constructor
}

@test "a name that starts with an underscore keeps its dot" {
    is_at 'shapes.Shapes._underscore()' shapes/Shapes.java underscore
}

@test "an object array keeps its brackets" {
    is_at 'shapes.Shapes.arrays(java.lang.Object[][], long[])' shapes/Shapes.java arrays
}

@test "a character beyond U+FFFF is valid UTF-8" {
    holds "$(leaves | count '\sshapes\.Shapes\.wide𝒳\(\)\s') >= 10"
    # perf 6.12 cannot read addr2line's answer for a name that is not ASCII, so the line is taken from the dump.
    rows_of "$(the_dump)" 'shapes.Shapes.wide𝒳()' | grep -x "shapes/Shapes.java:$(line_of wide)"
}

@test "a lambda's class has no address or counter" {
    is_at "shapes.Shapes.lambda\$static\$0(int)" shapes/Shapes.java lambda
    dump_has "ShapesMain\$\$Lambda.run()" || dump_has "shapes.Shapes\$\$Lambda.applyAsLong(int)"
    equal "$(names_in "$(the_dump)" | count 'Lambda[$./][0-9]|\.0x|;')" 0
}

@test "inlined code has the file and line of the innermost method" {
    lines_of 'shapes.Shapes.outer()' | mostly "shapes/Inner.java:$(line_of inlined)" 60
}

@test "a return address has the line of its call, not that of the next instruction" {
    perf script -i perf.jit.data -F ip,sym,srcline --max-stack 2 --dsos "$(files_of 'shapes.Shapes.callee()')" |
        awk 'is_next { print $1 } { is_next = /Shapes\.caller\(\)/ }' | mostly "Shapes.java:$(line_of call)" 100
}

@test "an unsorted line table gives the right line" {
    is_at 'Unsorted.run()' Unsorted.java unsorted
}

@test "a class compiled with -g:lines has its lines, in the file of its outer class" {
    is_at "bare.LinesOnly\$Nested.run()" bare/LinesOnly.java linesonly
}

@test "a class compiled with -g:none has its name and no lines" {
    holds "$(leaves | count '\sbare\.NoLines\.run\(\)') >= 10"
    dump_has 'bare.NoLines.run()'
    equal "$(rows_of "$(the_dump)" 'bare.NoLines.run()')" ""
}

@test "perf annotate shows the Java source beside the instructions" {
    cd "$ROOT/tests/java"
    run perf annotate -i "$HOME/perf.jit.data" --stdio -s 'shapes.Shapes._underscore()'
    contains "$output" "// @underscore"
    contains "$output" "idiv"
}

@test "stubs that only GenerateEvents reports are there, and no temporary buffer is" {
    names=$(names_in "$(the_dump)")
    equal "$(count '^jni_fast_GetIntField$' <<<"$names")" 1
    equal "$(count '^native signature handlers$' <<<"$names")" 1
    equal "$(count '^Interpreter$' <<<"$names")" 1
    equal "$(count '[Tt]emp(orary)? .*Buffer|scratch_buffer' <<<"$names")" 0
}

@test "no code is written twice" {
    has_no_repeats "$(the_dump)"
}
