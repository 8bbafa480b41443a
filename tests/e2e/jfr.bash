#!/bin/bash
# Shared by the tests that read our JFR files with other programs.

# The JDK's tools start faster so.
BRIEFLY=(-XX:TieredStopAtLevel=1 -XX:+UseSerialGC)

# Three JVMs in one recording: contended locks, a leak with collections, and odd names.
record_every_event() {
    # shellcheck disable=SC2016 # the inner shell expands them
    perf-jvm record -e all -F 499 -- bash -ec '
        trap "touch stop; wait" EXIT
        "$@" Waits locks >/dev/null &
        while [ ! -e ready ]; do sleep 0.05; done
        "$@" Heap "leak 8" collect "sites 8" collect "exit 0" >/dev/null
        "$@" Hostile' bash "${JAVA[@]}" 2>record.log
}

compile_reader() { # CLASS [CLASS PATH]
    mkdir -p readers
    "$JDK/bin/javac" "${BRIEFLY[@]/#/-J}" -cp "${2:-readers}" -d readers "$ROOT/tests/fixtures/jfr"/{Folded,"$1"}.java
}

# Leaves the lines that tests/fixtures/jfr/Folded.java describes in the file "parsed".
read_with() { # CLASS FILE [CLASS PATH]
    "$JDK/bin/java" "${BRIEFLY[@]}" -cp "readers:${3:-}" "$1" "$2" >parsed 2>read.log || fail "$(cat read.log)"
    equal "$(cat read.log)" ""
}

read_of() { # EVENT
    sed -n "s/^$1\t//p" parsed | LC_ALL=C sort
}

folded_of() { # FLAG...
    perf-jvm fold --by-process --by-thread --signatures --lines "$@" 2>/dev/null | LC_ALL=C sort
}

first_only_in() { # LINES OTHER LINES
    grep -vxF -m3 -f <(echo "$2") <<<"$1"
}

same_lines() { # EXPECTED ACTUAL, of which there are some
    [ -n "$1" ] || fail "there is nothing to compare" || return
    [ "$1" = "$2" ] || fail "expected: $(first_only_in "$1" "$2")" "     got: $(first_only_in "$2" "$1")"
}
