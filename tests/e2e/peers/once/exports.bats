#!/usr/bin/env bats
# JDK Mission Control's parser and async-profiler's converter read what jfr writes, and speedscope what fold does.
load ../../helpers
load ../../jfr

JMC=$(printf '%s:' "$PEER_TOOLS"/jfr-readers/{common,encoder,flightrecorder*,lz4-java}.jar)

setup_file() {
    enter "$BATS_FILE_TMPDIR"
    record_every_event
    perf-jvm jfr 2>/dev/null
    perf-jvm jfr --chunk-size 16K -o chunks.jfr 2>/dev/null
}

setup() {
    enter "$BATS_FILE_TMPDIR"
}

needs_jmc() {
    [ "$JDK_VERSION" -ge 17 ] || skip "not for this JDK"
}

# Mission Control has one name for each thread, and the main thread's changes at the end.
without_thread_names() {
    sed -E 's/^([^;]*);[^;]*/\1/' |
        awk '{ weight = $NF; sub(/ [0-9]+$/, ""); sum[$0] += weight } END { for (s in sum) printf "%s %.0f\n", s, sum[s] }' |
        LC_ALL=C sort
}

convert() { # FILE FLAG...: into the file "converted"
    "$JDK/bin/java" "${BRIEFLY[@]}" -jar "$PEER_TOOLS/jfr-readers/jfr-converter.jar" -o collapsed "${@:2}" "$1" converted >/dev/null
}

@test "Mission Control's parser gives the stacks and totals of fold, from one chunk or many" {
    needs_jmc
    compile_reader JmcReader "$JMC"
    for file in profile.jfr chunks.jfr; do
        read_with JmcReader $file "$JMC"
        for event in cpu wall lock alloc live; do
            same_lines "$(folded_of --event $event | without_thread_names)" "$(read_of $event | without_thread_names)"
        done
        same_lines "$(folded_of --event wall --thread '*-[0-9]' --pid Waits)" "$(read_of wall | grep -E '^Waits [^;]*;[^;]*-[0-9];')"
        holds "$(read_of pause | samples 'GC pause in Heap') > 0"
    done
}

@test "Mission Control's analysis finds the allocations, the contended monitor and the pauses" {
    needs_jmc
    "$JDK/bin/java" "${BRIEFLY[@]}" -cp "$JMC" org.openjdk.jmc.flightrecorder.rules.report.JfrRulesReport \
        -format text -verbose -min ok profile.jfr >analysis 2>&1
    contains "$(grep 'most allocated type' analysis)" "long[]"
    contains "$(grep 'most allocated type' analysis)" "Heap.medium(int)"
    contains "$(grep 'most blocking monitor class' analysis)" "Waits\$Ledger"
    contains "$(cat analysis)" "Rule: GC Pauses"
    lacks "$(cat analysis)" Exception
}

@test "async-profiler's converter gives the totals of fold, from one chunk or many" {
    for file in profile.jfr chunks.jfr; do
        convert $file --cpu
        equal "$(samples <converted)" "$(folded_of --event cpu | samples)"
        for event in lock alloc live; do
            convert $file --$event --total
            holds "$(samples <converted) > 0"
            equal "$(samples <converted)" "$(folded_of --event $event | samples)"
        done
        # Each thread's total is cut to whole milliseconds.
        convert $file --wall
        milliseconds=$(folded_of --event wall | awk -F';' '{ n = split($NF, word, " "); sum[$1 ";" $2] += word[n] }
            END { for (thread in sum) total += int(sum[thread] / 1e6); print total }')
        equal "$(samples <converted)" "$milliseconds"
    done
}

@test "async-profiler's converter has the threads, lines and kinds of frame" {
    convert profile.jfr --alloc --total --lines
    site="Heap.tiny:$(line_of heap-tiny)_[j];"
    holds "$(samples "$site" <converted) > 0"
    equal "$(samples "$site" <converted)" "$(perf-jvm fold --event alloc --lines | samples "$site")"
    convert profile.jfr --cpu --threads
    holds "$(samples '[auditor-' <converted) > 0 && $(samples '_[i]' <converted) > 0"
    equal "$(samples '[auditor-' <converted)" "$(folded_of --event cpu --thread 'auditor-*' | samples)"
    equal "$(samples '_[k]' <converted)" "$(folded_of --event cpu | samples '_[k]')"
}

@test "speedscope has each of the folded stacks, with its count" {
    for event in cpu wall; do
        folded_of --event $event >$event.folded
        node "$ROOT/tests/browser/speedscope.js" "$PEER_TOOLS/speedscope/index.html" $event.folded >exported
        same_lines "$(cat $event.folded)" "$(LC_ALL=C sort exported)"
        contains "$(cat exported)" '<img src=x onerror=alert(1)>'
    done
}
