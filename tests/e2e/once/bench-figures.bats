#!/usr/bin/env bats
# A benchmark fails if it saw no work.
load ../helpers

# Runs the shell commands as a benchmark, in the way that bench/run does.
benchmark() { # COMMANDS
    echo "$1" >made.bench
    # shellcheck disable=SC2016 # the inner shell expands them
    work=$(mktemp -d -p "$PWD") bash -euo pipefail -c '. "$1"; run_part ./made.bench; met_all_bars' bash "$ROOT/bench/figures.bash"
}

@test "a figure is printed with its verdict, and a missed bar fails only at the end" {
    # shellcheck disable=SC2016 # the benchmark expands it
    run benchmark 'judge ratio "$(printf "3\n1\n9\n2\n" | median)" "<=" 3; show --any-sign added -1; measure it echo text'
    [[ $status:$output =~ ^0:\ +ratio\ +2\.50\ +bar\ \<=\ 3:\ ok.\ +added\ +-1\.00 ]]
    run benchmark 'judge ratio 0.6 "<=" 0.5; judge --any-sign lost 0 "<" 1'
    [[ $status:$output =~ ^1:.*0\.60\ +bar\ \<=\ 0\.5:\ MISSED.*0\.00\ +bar\ \<\ 1:\ ok$ ]]
}

@test "a figure that was made from nothing fails, though it is within its bar" {
    while read -r commands; do
        run benchmark "$commands"
        contains "$commands: $status:$output" ": 1:"
        contains "$output" "bench: no work was seen: "
        lacks "$output" ": ok"
    done <<'END'
judge ratio 0 '<=' 0.5
judge ratio '' '<=' 0.5
judge ratio -nan '<=' 0.5
judge speed inf '>=' 10
judge ratio "$(calculate '0 / 251')" '<=' 0.5
judge speed "$(calculate '251 / 0')" '>=' 10
judge --any-sign share nan '<' 1
judge ratio "$(: | median)" '<=' 0.5
judge ratio "$(printf '0.1\n\n0.2\n' | median)" '<=' 0.5
judge --any-sign over "$(calculate "$(seconds never-measured) - 2")" '<=' 0.5
saw events 0; judge ratio 0.1 '<=' 0.5
saw events; judge ratio 0.1 '<=' 0.5
echo "$(saw events 5 '')"; judge ratio 0.1 '<=' 0.5
measure silent true; judge time 1 '<' 2
measure empty sh -c 'echo text; : >result' sh -o result; judge time 1 '<' 2
measure idle sh -c 'echo page; echo "x has no samples of cpu" >&2'; judge time 1 '<' 2
echo no figure
END
}

@test "the meter sees the agent's callbacks" {
    make -s -C "$ROOT" BUILD="$PWD" "$PWD/libmeter.so"
    METER_OPTIONS="dir=$PWD/out,quiet" "${JAVA[@]}" "-agentpath:$PWD/libmeter.so=$AGENT" Service "spin 50" "exit 0" 2>log
    read -r _ _ events nanoseconds < <(grep '^meter ' log)
    # The agent writes a load for each piece of code that a callback reports.
    loads=$(names_in "$(the_dump)" | wc -l)
    holds "$loads > 100 && $events >= $loads && $nanoseconds > $events"
}
