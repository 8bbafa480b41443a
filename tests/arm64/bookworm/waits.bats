#!/usr/bin/env bats
# wall, on a program that times itself.
load ../helpers

measured() { # KEY
    grep "^$1 " output | samples
}

@test "wall gives Java code, native code and a sleep their times, which add up to the thread's life" {
    script '(until [ -e ready ]; do sleep 1; done; sleep 10; touch stop) >/dev/null 2>&1 &'
    record_there -F 199 -e wall=20ms -- "${PLAIN[@]}" Waits mixed
    fold --thread mixed
    life=$(measured mixed.life)
    holds "$life > 0 && ($(samples <folded) / $life - 1) ^ 2 <= 0.03 ^ 2"
    # The sampler is slowed here, so a wait gets few samples.
    for method in compute squeeze nap; do
        holds "($(samples ";Waits.${method}_[j]" <folded) - $(measured $method)) ^ 2 <= (0.1 * $life) ^ 2"
    done
    share_is ';Waits.nap_[j]' ';[sleeping] ' 70 <folded
}
