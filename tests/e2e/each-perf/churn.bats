#!/usr/bin/env bats
# Code addresses that are reused again and again. The thread's name tells which class is running.
# bats file_tags=long
load ../helpers

@test "at most 0.2% of the samples in compiled code are misnamed or unnamed" {
    perf record -q -k1 -e cpu-clock -F 1999 -o perf.data -- \
        "${JAVA[@]}" -XX:ReservedCodeCacheSize=4m "-agentpath:$AGENT" Churn 1500 15
    inject
    reused=$(perf-jvm dump "$(the_dump)" | awk '$2 == "load" && seen[$5]++' | wc -l)
    read -r wrong total < <(leaves | awk -F'\t' '
        $1 ~ /^C[0-9]+$/ && ($2 ~ /^C[0-9]+\./ || ($2 == "[unknown]" && $3 ~ /jitted-|\.map$|unknown/)) {
            total++; wrong += index($2, $1 ".") != 1 }
        END { print wrong + 0, total + 0 }')
    echo "# $wrong of $total samples wrong, with $reused loads at a reused address" >&3
    holds "$reused >= 200 && $total >= 1000 && $wrong <= 0.002 * $total"
}
