#!/usr/bin/env bats
# pprof with the real go tool pprof.
load ../helpers

setup_file() {
    enter "$BATS_FILE_TMPDIR"
    perf-jvm record --stacks fp -- "${JAVA[@]}" "${CHAIN[@]}" 500
}

setup() {
    enter "$BATS_FILE_TMPDIR"
}

top() { # PPROF ARGUMENT...: "NAME FLAT CUMULATIVE" for each function
    go tool pprof -top -nodefraction=0 -nodecount=0 "$@" 2>pprof.log |
        sed -nE 's/ \((partial-)?inline\)$//; s/^ *([0-9]+) +[^ ]+% +[^ ]+% +([0-9]+) +[^ ]+% +(.*)/\3 \1 \2/p' | sort
}

@test "pprof -top agrees with fold for every function" {
    perf-jvm pprof
    perf-jvm fold | sed -E 's/_\[[jik]\]([; ])/\1/g' | awk '
        { weight = $NF; sub(/ [0-9]+$/, ""); depth = split($0, frame, ";"); flat[frame[depth]] += weight; split("", seen)
          for (i = 2; i <= depth; i++) if (!seen[frame[i]]++) all[frame[i]] += weight }
        END { for (name in all) print name, flat[name] + 0, all[name] }' | sort >expected
    contains "$(cat expected)" "Chain.third "
    diff expected <(top profile.pb.gz)
    equal "$(cat pprof.log)" ""
}

@test "pprof has files, lines, inlined frames, threads, periods and times" {
    perf-jvm pprof
    raw=$(go tool pprof -raw profile.pb.gz)
    contains "$raw" "samples/count[dflt] "
    contains "$raw" "thread:[a-thread-with-a-long-name]"
    contains "$raw" "Time: $(date +%Y-)"
    contains "$(grep -A3 "M=1 Chain.third Chain.java:$(line_of third)" <<<"$raw")" "Chain.outer Chain.java:$(line_of outer)"
    equal "$(awk '/^ +[0-9]+ +[0-9]+: / { sum += $2 } END { printf "%.0f", sum }' <<<"$raw")" "$(perf-jvm fold --weight period | samples)"
    [[ $(go tool pprof -top profile.pb.gz) =~ Duration:\ ([5-9][0-9][0-9]\.[0-9]*ms|[0-9.]+s) ]]
    contains "$(top -tagfocus thread=a-thread profile.pb.gz)" "Chain.third "
    holds "$(top -tagfocus thread=a-thread profile.pb.gz | count JavaMain) == 0 && $(top profile.pb.gz | count JavaMain) > 0"
}

@test "pprof profiles from two runs merge" {
    perf-jvm record -o second.data -- "${JAVA[@]}" "${CHAIN[@]}" 200
    perf-jvm pprof -o first.pb.gz
    perf-jvm pprof -i second.data -o - >second.pb.gz
    sum=$({ perf-jvm fold && perf-jvm fold -i second.data; } | samples "Chain\$\$Lambda.run")
    equal "$(top first.pb.gz second.pb.gz | awk '$1 == "Chain$$Lambda.run" { print $3 }')" "$sum"
}
