#!/usr/bin/env bats
# Recordings as people make them. Each must fold, and inject into a file that the same perf reads.
# bats file_tags=long
load ../helpers

PROGRAM=("${JAVA[@]}" "-agentpath:$AGENT=dir=.,quiet" "${CHAIN[@]}" 150)

both_work() { # [FILE]
    fold -i "${1:-perf.data}"
    share_is Chain.outer "$CHAIN_FRAMES" 90 <folded
    perf-jvm inject --jit -i "${1:-perf.data}" -o ours.data
    holds "$(leaves ours.data | count '\sChain\.outer\(\)') >= 20"
    equal "$(perf script -i ours.data -G -F ip | wc -l)" "$(perf script -i "${1:-perf.data}" -G -F ip | wc -l)"
}

counts_agree() {
    equal "$(samples <folded)" "$(perf script -i "${1:-perf.data}" -G -F ip | wc -l)"
}

@test "javac: the same samples as stock perf, and the same Java leaf for 99.9% of them" {
    record -- "$JDK/bin/javac" -J-XX:+PreserveFramePointer "-J-agentpath:$AGENT" -d . "$ROOT"/tests/java/*.java "$ROOT"/tests/java/*/*.java
    inject
    fold --no-inline --signatures
    counts_agree
    LC_ALL=C sort -c folded
    leaves | awk -F'\t' '$3 ~ /jitted-/ && $2 ~ /\..*\)$|^Interpreter$/ { print $2 }' | sort >stock
    sed -n 's/.*;\([^;]*\)_\[j\] \([0-9]*\)$/\2\t\1/p' folded | awk -F'\t' '{ while ($1--) print $2 }' | sort >ours
    holds "$(wc -l <stock) >= 500 && $(comm -3 stock ours | wc -l) <= 0.001 * $(wc -l <stock)"

    # Sample by sample, through inject.
    perf-jvm inject --no-inline -o ours.data
    paste <(leaves | cut -f2,3) <(leaves ours.data | cut -f2) | awk -F'\t' '$2 ~ /jitted-/ { print $1 == $3 }' | mostly 1 99.9 500

    # Native and kernel names too, where perf has one and no alias is in the way.
    # perf may be built with no demangler, or with one that keeps the parameters.
    leaves | c++filt -p | sed -E 's/(::[a-z_]+)\([^()\t]*\)( const)?( \[clone [^\t]*)?\t/\1\t/' >demangled
    symbols=$(awk -F'\t' '$3 ~ /libjvm/ && $2 ~ /^[A-Za-z_]+::[a-z_]+$/ { print $2 }' demangled | sort | uniq -c |
        sort -rn | awk 'NR <= 3 { print $2 }')
    equal "$(wc -w <<<"$symbols")" 3
    for symbol in $symbols; do
        equal "$(samples ";$symbol " <folded)" "$(cut -f2 demangled | count "^$symbol\$")"
    done
}

@test "a pipe, from a file or from standard input, and inject to standard output" {
    perf record -q -N -k1 -g -e cpu-clock -F 1999 -o - -- "${PROGRAM[@]}" | tee piped.data | fold -i -
    equal "${PIPESTATUS[*]}" "0 0 0"
    counts_agree piped.data
    both_work piped.data
    holds "$(perf-jvm inject -i piped.data -o - | perf script -i - -F ip,sym | count 'Chain\.second') >= 20"
}

@test "compressed with -z" {
    record -z -- "${PROGRAM[@]}"
    both_work
    counts_agree
}

@test "a --threads folder, also compressed" {
    record --threads -- "${PROGRAM[@]}"
    both_work perf.data/
    counts_agree
    rm -r perf.data
    record --threads=package -z -- "${PROGRAM[@]}"
    both_work
}

@test "the whole system, with two JVMs, and kernel frames" {
    needs_root
    # shellcheck disable=SC2016 # the inner shell expands them
    record -a -- sh -c '"$@" & echo $! >first; "$@"; wait' sh "${PROGRAM[@]}"
    both_work
    counts_agree
    all=$(samples Chain.third <folded)
    holds "$(samples 'do_syscall_64_[k];' <folded) + $(samples 'el0_svc_[k];' <folded) > 0"
    fold --pid "$(cat first)"
    holds "$(samples Chain.third <folded) >= 20 && $(samples Chain.third <folded) <= $all - 20"
}

@test "several events: the first is used and said, another is chosen by name, and periods can be the weight" {
    record -e page-faults/period=3/ -- "${PROGRAM[@]}"
    both_work
    contains "$(cat messages)" "using the event cpu-clock"
    fold --event Page-Faults
    equal "$(without_frame_pointer_warnings <messages)" ""
    faults=$(perf script -G -F event | count page-faults)
    holds "$faults > 0"
    equal "$(samples <folded)" "$faults"
    equal "$(perf-jvm fold --event page-faults --weight period | samples)" $((3 * faults))
    run perf-jvm fold --event cycles
    contains "$status:$output" '1:perf-jvm: perf.data has no event "cycles"; it has samples of cpu-clock'
}

@test "a tracepoint has the Java stack that led to it, and keeps its fields" {
    needs_root
    (in_mount_namespace "mount -t tracefs none /sys/kernel/tracing" perf record -q -N -k1 -g -e sched:sched_switch -- \
        "${JAVA[@]}" "-agentpath:$AGENT=dir=.,quiet" -Xbatch Service "spin 50" "exit 0")
    fold
    counts_agree
    holds "$(samples 'schedule_[k]' <folded) > 20 && $(samples '_[j];' <folded) > 0"
    perf-jvm inject -o ours.data
    equal "$(perf script -i ours.data -G -F trace | count prev_comm)" "$(samples <folded)"
    equal "$(perf-jvm inject -o - | perf script -i - -G -F trace | count prev_comm)" "$(samples <folded)"
}

@test "no stacks" {
    perf record -q -N -k1 -e cpu-clock -F 1999 -- "${PROGRAM[@]}"
    both_work
    contains "$(cat folded)" "java;$CHAIN_FRAMES "
}

@test "--call-graph dwarf" {
    record --call-graph dwarf,8192 -- "${PROGRAM[@]}"
    both_work
    counts_agree
}

@test "--time chooses as perf script does" {
    record -- "${PROGRAM[@]}"
    range=$(perf script -G --ns -F time | awk 'NR == 40 || NR == 140 { print $1 }' | tr -d : | paste -sd,)
    for time in "$range" "${range%,*}," 20%/2 0%-10%,50%-100%; do
        fold --time "$time"
        holds "$(samples <folded) > 0"
        equal "$(samples <folded)" "$(perf script --time "$time" -G -F ip | wc -l)"
    done
}
