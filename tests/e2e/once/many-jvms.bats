#!/usr/bin/env bats
# The readers' memory follows what is sampled, not the number of JVMs. bench/record.bench measures it with 400.
# bats file_tags=long
load ../helpers

JVMS=30

peak_kilobytes() { # COMMAND...
    /usr/bin/time -f %M -o peak "$@" >/dev/null 2>messages || fail "$(cat messages)"
    cat peak
}

@test "each further short JVM costs a reader less than 600 KB, and has its interpreted frames named" {
    for count in "$JVMS" $((2 * JVMS)); do
        # shellcheck disable=SC2016 # the inner shell expands them
        record -F 499 --user-regs -o "$count.data" -- sh -c 'for i in $(seq "$0"); do "$@"; done' "$count" \
            "${JAVA[@]}" "-agentpath:$AGENT=dir=$count.data.jvm,quiet,unwind" -Xint Service "spin 1" "exit 0" >/dev/null
    done
    for command in fold flame pprof jfr inject; do
        few=$(peak_kilobytes perf-jvm "$command" -i "$JVMS.data" -o result)
        many=$(peak_kilobytes perf-jvm "$command" -i "$((2 * JVMS)).data" -o result)
        holds "$many - $few < 600 * $JVMS" || fail "$command"
    done
    fold -i "$((2 * JVMS)).data"
    holds "$(samples ';Service.steady_[j] ' <folded) >= $JVMS"
}
