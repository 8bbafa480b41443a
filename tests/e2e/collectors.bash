#!/bin/bash
# The garbage collectors of a JDK, for the tests that try each one.

# Prints a line with the flags of each that this JDK has, but for Epsilon, which never collects.
list_collectors() { # JDK
    local flags candidates=(-XX:+Use{G1,Serial,Parallel,ConcMarkSweep,Shenandoah}GC
        '-XX:+UseShenandoahGC -XX:ShenandoahGCMode=generational' -XX:+UseZGC '-XX:+UseZGC -XX:+ZGenerational')
    for flags in "${candidates[@]}"; do
        # shellcheck disable=SC2086 # split on purpose
        if "$1/bin/java" -Xmx128m -XX:+UnlockExperimentalVMOptions $flags -version 2>&1 |
            awk '/Ignoring option/ { exit 1 } / version "/ { has_run = 1 } END { if (!has_run) exit 1 }'; then
            echo "-XX:+UnlockExperimentalVMOptions $flags"
        fi
    done
}
