#!/usr/bin/env bats
# The readers' shared filters, against what grep and awk make of the unfiltered stacks.
# shellcheck disable=SC2016 # a $ in single quotes is a nested class's, or is for an inner shell
load ../helpers

PLAIN=("$JDK/bin/java" -cp "$FIXTURES/classes" -Xmx256m)

setup_file() {
    enter "$BATS_FILE_TMPDIR"
    mkdir "my libs"
    printf 'Main-Class: Service\n' >manifest
    "$JDK/bin/jar" cfm "my libs/the app.jar" manifest -C "$FIXTURES/classes" .
    perf-jvm record -e cpu,wall=10ms,alloc=16K -- bash -c '
        "$1" -jar "my libs/the app.jar" "spin 300" "throw 20000" "run sleep 0.2" "hunter2" "exit 0" & echo $! >jar.pid
        wait
        date +%s.%N >between
        "$@" & echo $! >class.pid
        wait' bash "${PLAIN[@]}" "${CHAIN[@]}" 2>log >/dev/null
    for event in cpu wall alloc; do perf-jvm fold --event $event -o $event; done
}

setup() {
    enter "$BATS_FILE_TMPDIR"
}

folded_is() { # the lines on standard input, of which there must be some
    local expected
    expected=$(cat)
    holds "$(samples <<<"$expected") > 0"
    diff <(LC_ALL=C sort folded) <(LC_ALL=C sort <<<"$expected")
}

@test "--include and --exclude go by any frame, inlined ones too, and may be repeated" {
    fold --include Chain.second
    grep -F ';Chain.second_[' cpu | folded_is
    contains "$(cat folded)" 'Chain.second_[i]'
    fold --exclude 'Chain.*'
    grep -vF ';Chain.' cpu | folded_is
    fold --include '*.steady' --include Chain.outer --exclude '*_[k]' --exclude 'Chain.t?ird'
    grep -E '\.steady_|;Chain\.outer_' cpu | grep -vF -e '_[k]' -e ';Chain.third_' | folded_is
    equal "$(total --no-inline --include Chain.second)" "$(samples ';Chain.second_[' <cpu)"
}

@test "marks, arrays, nested classes, parameters and lines are typed as they are shown" {
    fold --event alloc --include '[new byte[]]'
    grep -F ';[new byte[]] ' alloc | folded_is
    fold --event alloc --include '*[new java.*]*'
    grep -F ';[new java.' alloc | folded_is
    fold --include 'Service$$Lambda.run'
    grep -F ';Service$$Lambda.run_' cpu | folded_is
    fold --event wall --exclude '[waiting]'
    grep -vF ';[waiting] ' wall | folded_is
    contains "$(cat wall)" ';[waiting] '
    frame=$(perf-jvm fold --signatures --lines | grep -oE 'Service\.main\([^;]*_\[j\]' | sort | tail -1)
    fold --signatures --lines --include "$frame"
    perf-jvm fold --signatures --lines | grep -F ";$frame" | folded_is
}

@test "the agent and --thread take the same globs" {
    "${PLAIN[@]}" "-agentpath:$AGENT=dir=counted,count=[R-T]ervice.ob?y,thread=m[a-c]i?" Service "spin 0" "exit 0"
    contains "$(grep -F '"obey"' counted/*/counts-*.json)" '"count": 2,'
    fold --thread 'm[a-c]i?' --by-thread
    perf-jvm fold --by-thread | grep '^java;main;' | folded_is
}

@test "a glob that fits no frame is named" {
    fold --include steady --exclude 'Chain.*'
    equal "$(cat folded)" ""
    contains "$(cat messages)" 'no frame fits --include "steady"'
    lacks "$(cat messages)" --exclude
}

@test "--java-only keeps methods and marks, and every count" {
    for event in cpu wall alloc; do
        fold --event $event --java-only
        awk -F';' '{
            count = $0; sub(/.* /, "", count); sub(/ [0-9]+$/, "")
            has_java = /_\[[ij]\]|;\[unknown\]/
            stack = $1; innermost = 0
            for (i = 2; i <= NF; i++) {
                kept[i] = $i ~ /_\[[ij]\]$|^\[(unknown|truncated|missing caller|new .*|lock.*)\]$/ ||
                    $i ~ /^\[(running|not sampled|sleeping|waiting.*|in native|JVM pause)\]$/
                if (!kept[i]) innermost = i
            }
            for (i = 2; i <= NF; i++)
                if (kept[i]) stack = stack ";" $i
                else if (i == innermost && !has_java) stack = stack ";[no Java frame]"
            sums[stack] += count
        } END { for (stack in sums) printf "%s %.0f\n", stack, sums[stack] }' $event | folded_is
    done
    fold --java-only --include 'C2Compiler::compile_method*'
    equal "$(samples <folded)" "$(samples ';C2Compiler::compile_method' <cpu)"
    contains "$(cat folded)" ';[no Java frame] '
}

@test "--by-process names a JVM by its jar or main class, and the agent keeps no argument" {
    for event in cpu wall alloc; do
        fold --event $event --by-process
        equal "$(grep -F ';Service.main_' folded | cut -d';' -f1 | sort -u)" "the app.jar ($(cat jar.pid))"
        equal "$(samples "Chain ($(cat class.pid));" <folded)" \
            "$(perf-jvm fold --event $event --pid "$(cat class.pid)" 2>/dev/null | grep '^java;' | samples)"
        equal "$(samples <folded)" "$(samples <$event)"
    done
    equal "$(perf-jvm dump perf.data.jvm/*/"jvm-$(cat jar.pid).sidecar" | sed -n 's/.* name=main value=//p')" \
        "my libs/the app.jar"
    run grep -rl hunter2 perf.data.jvm
    equal "$status:$output" 1:
}

@test "a recording whose agent noted no main class falls back on the process's name" {
    mkdir old
    tar -C old -xf "$ROOT/tests/fixtures/version-1.tar.gz"
    fold -i old/perf.data --by-process -p java
    [[ $(cut -d';' -f1 folded | sort -u) =~ ^java\ \([0-9]+\)$ ]]
}

@test "flame and pprof filter as fold does" {
    flags=(--include '*.steady' --java-only --by-process)
    perf-jvm pprof "${flags[@]}" -o filtered.pb.gz
    perf-jvm flame "${flags[@]}" -o filtered.html
    page=$(grep -oE '[A-Za-z0-9+/]{100,}' filtered.html |
        node -p 'require("zlib").inflateSync(Buffer.from(require("fs").readFileSync(0, "ascii"), "base64")).toString()')
    for names in "$(zcat filtered.pb.gz | tr -d '\0')" "$page"; do
        contains "$names" "the app.jar ($(cat jar.pid))"
        contains "$names" Service.steady
        lacks "$names" Chain.outer
        lacks "$names" call_stub
    done
}

@test "-p takes a JVM's name, and lists the JVMs unless exactly one fits" {
    for name in "the app.jar" " the app " "my libs/*" "the app.jar ($(cat jar.pid))"; do
        fold -p "$name" --include Service.main
        grep -F ';Service.main_' cpu | folded_is
        equal "$(total -p "$name" --include 'Chain.*')" 0
    done
    fold -p "Ch*, $(cat jar.pid)" --include '*.main'
    grep -F '.main_[' cpu | folded_is
    run perf-jvm fold -p chain
    equal "$status:$output" "1:perf-jvm: no JVM in perf.data has the main class or jar \"chain\"; it has the app.jar ($(
        cat jar.pid)), Chain ($(cat class.pid))"
    run perf-jvm fold -p '*a*'
    contains "$status:$output" '1:perf-jvm: "*a*" fits 2 JVMs'
}

@test "--time takes the clock's time as logs print it, in any zone" {
    export TZ=XXX+3:30
    in_chain=$(samples ';Chain.main_' <cpu) in_service=$(samples ';Service.main_' <cpu)
    holds "$in_chain > 0 && $in_service > 0"
    for format in %T.%N %T,%3N '%F %T,%3N' %FT%T.%3N%z '%F %T.%6N %:z'; do
        moment=$(date -d "@$(cat between)" "+$format")
        fold --time "$moment,"
        equal "$(samples ';Chain.main_' <folded) $(samples ';Service.main_' <folded)" "$in_chain 0"
        fold --time ",$moment"
        equal "$(samples ';Chain.main_' <folded) $(samples ';Service.main_' <folded)" "0 $in_service"
    done
    fold --event wall --time "+0, $(date -u -d "@$(cat between)" +%Ft%T.%Nz)"
    equal "$(samples ';Chain.main_' <folded) $(samples ';Service.main_' <folded)" "0 $(samples ';Service.main_' <wall)"
}

@test "offsets count from the first and the last sample, as perf prints them" {
    perf-jvm record -o plain.data -- "${PLAIN[@]}" Service "spin 400" "exit 0"
    perf script -i plain.data --ns -G -F time | tr -d '.: ' | sort -n >times.txt
    first=$((10#$(head -1 times.txt))) last=$((10#$(tail -1 times.txt)))
    equal "$(total -i plain.data --time +0.1,+300MS)" \
        "$(awk "\$1 >= $first + 1e8 && \$1 <= $first + 3e8" times.txt | wc -l)"
    equal "$(total -i plain.data --time -0.25s,)" "$(awk "\$1 >= $last - 25e7" times.txt | wc -l)"
}

@test "a range that misses gets the recording's own, in a form that chooses all of it" {
    for case in '+10h,|+0,+' ',-10h|,-0' '0,0.001|.' '2001-01-01T00:00Z,2001-01-02T00:00Z|Z,' \
        "$(date -d '-5 hours' +%R),$(date -d '-4 hours' +%R)|:"; do
        fold --time "${case%|*}"
        equal "$(cat folded)" ""
        whole=$(sed -nE 's/.* misses perf.data, whose samples span ([^ ]*).*/\1/p' messages)
        contains "$whole" "${case#*|}"
        equal "$(total --time "$whole")" "$(samples <cpu)"
    done
}

@test "a time that cannot be used gets its cause" {
    for case in '16:15:10,123|is ambiguous' '16:15:10|is one moment' '16:15:12,16:15:10|ends before it begins' \
        '+2,3|--time takes'; do
        run perf-jvm fold --time "${case%|*}"
        equal "$status" 2
        contains "$output" "${case#*|}"
    done
    perf record -q -N -e cpu-clock -o clockless.data -- "${PLAIN[@]}" -version
    run perf-jvm fold -i clockless.data --time 16:15,
    contains "$status:$output" "1:perf-jvm: clockless.data does not say what time of day"
}
