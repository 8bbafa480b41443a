#!/usr/bin/env bats
# report and fold --base, against figures that are worked out from folded stacks.

bats_require_minimum_version 1.5.0
load ../helpers

setup_file() {
    enter "$BATS_FILE_TMPDIR"
    perf-jvm record -e cpu,wall,alloc=64K -F 999 -- "${JAVA[@]}" budget.Spender 500 600 300 2>log
    perf-jvm record -o after.data -F 499 -- "${JAVA[@]}" budget.Spender 500 100 2>log
}

setup() {
    enter "$BATS_FILE_TMPDIR"
    unset COLUMNS NO_COLOR
}

rows() {
    node "$BATS_TEST_DIRNAME/report-rows.js" "$@"
}

json() {
    perf-jvm report --format json -n 0 "$@" 2>messages
}

value() { # EXPRESSION in "it", the JSON on standard input, and "row(NAME)"
    node -p "const it = JSON.parse(require('fs').readFileSync(0)); const row = (name) => it.rows.find((each) => each.name === name); $1"
}

same_rows() { # EXPECTED ACTUAL
    holds "$(count . <<<"$1") >= 1"
    diff <(echo "$1") <(echo "$2")
}

# Runs the command on a terminal of this width.
on_terminal() { # COLUMNS COMMAND
    TERM=xterm script -qec "stty cols $1; $2 2>/dev/null" /dev/null </dev/null | tr -d '\r'
}

@test "self and total by method, line and thread are those of the folded stacks, for each event and in its unit" {
    for event in cpu:samples wall:nanoseconds alloc:bytes; do
        flags=(--event "${event%:*}")
        fold --by-thread "${flags[@]}"
        same_rows "$(rows method <folded)" "$(json "${flags[@]}" | rows json)"
        same_rows "$(rows thread <folded)" "$(json "${flags[@]}" --by thread | rows json)"
        equal "$(json "${flags[@]}" | value 'it.unit + " " + it.total')" "${event#*:} $(samples <folded)"
        fold --by-thread --lines --signatures "${flags[@]}"
        same_rows "$(rows method <folded)" "$(json "${flags[@]}" --by LINE --signatures | rows json)"
    done
    equal "$(json --event alloc --by line | value 'it.rows[0].name')" "budget.Spender.litter:$(line_of spender-litter)"
    equal "$(json --weight period | value 'it.unit')" nanoseconds
}

@test "classes and packages have their Java frames, and recursion counts once" {
    fold --by-thread
    same_rows "$(rows class <folded)" "$(json --by class | rows json | grep -v ' \[[^ ]*\]$\| \[missing caller\]$')"
    same_rows "$(rows package <folded)" "$(json --by package | rows json | grep -v ' \[.*\]$')"
    equal "$(json | value 'row("budget.Spender.recurse").total')" "$(samples ';budget.Spender.recurse_' <folded)"
    holds "$(samples ';budget.Spender.recurse_' <folded) >= 70"
}

@test "rows are sorted by self or by total, and -n limits them" {
    equal "$(json | value 'it.rows[0].name')" budget.Spender.burn
    equal "$(json --sort total | value 'it.rows.every((each, i) => !i || each.total <= it.rows[i - 1].total)')" true
    equal "$(json -n 3 | value 'it.rows.length')" 3
    run perf-jvm report -n 3 --event cpu
    [[ ${lines[2]} =~ ^\ +[0-9.]+%\ +$(json | value 'it.rows[0].self')\ +[0-9.]+%\ +[0-9]+\ +budget.Spender.burn$ ]]
    contains "${lines[5]}" "and $(($(json | value 'it.rows.length') - 3)) more"
}

@test "kinds split all samples, and show the compilers and the collector" {
    fold --by-thread
    json --by kind >kinds
    equal "$(value 'it.rows.reduce((sum, each) => sum + each.self, 0)' <kinds)" "$(samples <folded)"
    equal "$(value 'row("kernel")?.self ?? 0' <kinds)" "$(grep -E '_\[k\] [0-9]+$' folded | samples)"
    equal "$(value 'row("compilers").total' <kinds)" "$(grep -E '^java;C[12] Compiler' folded | samples)"
    holds "$(value 'row("collector").total' <kinds) >= $(grep -E '^java;(GC Thread|G1 )' folded | samples)"
    holds "$(value 'row("C2").self / it.total' <kinds) > 0.5 && $(value 'row("interpreted").total' <kinds) > 0"
    equal "$(json --by kind --event alloc | value 'it.rows[0].name')" '[new byte[]]'
    perf-jvm record -o c1.data -- "${JAVA[@]}" -XX:TieredStopAtLevel=1 budget.Spender 100 0 2>log
    equal "$(json -i c1.data --by kind | value 'it.rows[0].name + " " + row("C2")')" "C1 undefined"
}

@test "callers and callees are found anywhere in the stack" {
    fold --by-thread
    for view in callers callees; do
        for method in burn recurse main; do
            same_rows "$(rows method $view budget.Spender.$method <folded)" "$(json --$view Spender.$method | rows json)"
        done
    done
    equal "$(json --callers Spender.burn | value 'it.method.total')" "$(samples ';budget.Spender.burn_' <folded)"
    holds "$(json --callers overloaded --by line | value 'it.rows.length') == 2"
}

@test "a method is any unambiguous tail, however it is pasted, and parameters choose an overload" {
    for typed in steady ' Spender.STEADY ' 'budget/Spender::steady' 'Spender#steady' 'budget.Spender.steady_[j]' \
        'at budget.Spender.steady(Spender.java:30)'; do
        equal "$(json --callers "$typed" | value 'it.method.name')" budget.Spender.steady
    done
    # shellcheck disable=SC2016 # the class's name
    equal "$(json --callers Twin.burn | value 'it.method.name')" 'budget.Spender$Twin.burn'
    fold --signatures
    equal "$(json --callees 'overloaded(String)' | value 'it.method.total')" "$(samples '.overloaded(java.lang.String)' <folded)"
    equal "$(json --callees overloaded | value 'it.method.total')" "$(samples '.overloaded(' <folded)"
}

@test "several matches are listed, and with none the nearest are" {
    run -1 perf-jvm report --callers burn
    # shellcheck disable=SC2016 # the class's name
    contains "$output" '"burn" is any of 2 methods; give more of its name: budget.Spender.burn; budget.Spender$Twin.burn'
    run -1 perf-jvm report --callers Spender.shrinkign
    contains "$output" 'the nearest are: budget.Spender.shrinking;'
    run -1 perf-jvm report --callers eady
    contains "$output" 'no chosen sample has a method "eady"'
    for wrong in '--by colour' '-n many' '-n -1' '--sort name' '--format xml' '--callers a --callees b' '--callers a --by thread'; do
        # shellcheck disable=SC2086 # split on purpose
        run -2 perf-jvm report $wrong
    done
}

@test "a comparison is of CPU time, whatever the rates, and sets noise apart" {
    json -i after.data --base perf.data --sort total >compared
    fold --by-thread --weight period
    same_rows "$(rows method <folded)" "$(rows json base_ <compared)"
    equal "$(value 'it.unit + " " + it.base_total' <compared)" "nanoseconds $(samples <folded)"
    equal "$(value '["shrinking", "vanishing"].map((name) => row("budget.Spender." + name).within_noise).join()' <compared)" false,false
    # By samples it would be 0.5. The room is for time that a hypervisor takes, which perf counts and the program does not.
    holds "$(value 'const {total, base_total} = row("budget.Spender.steady"); Math.abs(Math.log2(total / base_total))' <compared) < 0.6"
    perf-jvm report -i after.data --base perf.data --sort total -n 0 >text 2>messages
    [[ $(head -2 text) =~ ^before,\ perf.data:\ .*,\ over\ [0-9.]+\ m?s.after,\ after.data:\ .*,\ over\ [0-9.]+\ m?s$ ]]
    section() { sed -n "/^$1/,/^\$/p" text; }
    [[ $(section Changed | grep -F .shrinking) =~ -[0-9]+\ ms\ +-[789][0-9]% ]]
    [[ $(section Vanished | grep -F .vanishing) =~ \ gone\  ]]
    unchanged=$(value 'it.rows.find((each) => each.within_noise && each.name.startsWith("budget.")).name' <compared)
    contains "$(section Within)" "$unchanged"
    equal "$(json -i after.data --base perf.data --callers vanishing | value 'it.method.total + " " + it.rows[0].name')" "0 budget.Spender.main"
    # Both recordings may also have a sample from before the exec of java.
    equal "$(json -i after.data --base perf.data --by process |
        value 'it.rows.filter((each) => each.name === "budget.Spender" && each.total && each.base_total).length')" 1
    run -1 perf-jvm report --event alloc --base after.data
    contains "$output" 'after.data has no event "alloc"'
}

@test "fold --base has both counts on each line, at the rate of the later recording" {
    fold -i after.data
    mv folded after
    fold -i after.data --base perf.data
    equal "$(awk '$NF { n = $NF; sub(/ [0-9]+ [0-9]+$/, ""); print $0, n }' folded)" "$(cat after)"
    equal "$(grep -cvE '^[^;]+;.* [0-9]+ [0-9]+$' folded)" 0
    holds "$(grep -F .vanishing folded | samples) == 0"
    sed -E 's/ [0-9]+$//' folded >before
    fold
    holds "($(samples <before) - $(samples <folded) * 499 / 999) ^ 2 <= 1"
    perf-jvm fold --base perf.data --event alloc 2>messages | awk '$NF != $(NF - 1) { exit 1 } END { exit !NR }'
}

@test "it fits a terminal, packages go before methods, and colour is for a terminal that wants it" {
    on_terminal 72 'NO_COLOR=1 perf-jvm report --sort total -n 0' >text
    equal "$(awk 'length > 72' text)" ""
    contains "$(cat text)" ' budget.Spender.burn'
    contains "$(cat text)" 'ManagementFactory.getThreadMXBean'
    lacks "$(cat text)" java.lang.management.ManagementFactory.getThreadMXBean
    lacks "$(cat text)" $'\e'
    on_terminal 40 'NO_COLOR=1 perf-jvm report -i after.data --base perf.data -n 0' >narrow
    contains "$(cat narrow)" Vanished
    equal "$(awk 'length > 43' narrow)" ""
    contains "$(on_terminal 72 'perf-jvm report')" $'\e[31m'
    perf-jvm report --sort total -n 0 >text 2>messages
    contains "$(cat text)" java.lang.management.ManagementFactory.getThreadMXBean
    lacks "$(cat text)" $'\e'
}

@test "a closed pipe ends it quietly, also where SIGPIPE is ignored" {
    mkfifo pipe
    exec {reader}<>pipe
    exec {writer}>pipe
    exec {reader}<&-
    run -141 bash -c "exec env --ignore-signal=PIPE perf-jvm report --event cpu >&$writer"
    equal "$output" ""
}
