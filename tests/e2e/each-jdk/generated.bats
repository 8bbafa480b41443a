#!/usr/bin/env bats
# Generated classes have the same names in every run.
load ../helpers

@test "a proxy and a reflective call give the same hottest stack, whatever was generated before them" {
    for run in first second; do
        perf-jvm record -- "$JDK/bin/java" -cp "$FIXTURES/classes" Proxied ${run#first}
        perf-jvm fold --signatures | sed 's/_\[[ij]\]//g' | grep ';Service.steady() [0-9]*$' |
            awk '{ weight = $NF; $NF = ""; sum[$0] += weight } END { for (stack in sum) print sum[stack], stack }' |
            sort -rn | sed -n '1s/^[0-9]* //p' | tr ';' '\n' >"$run"
    done
    # shellcheck disable=SC2016 # it is a class's name
    contains "$(cat first)" 'proxy.$Proxy.run()'
    diff first second
}
