#!/bin/bash
# Calculates, prints and judges the benchmarks' figures, and fails a benchmark that saw no work.
# Set $work to an empty folder first. Failures are noted in files there, because bash ignores the status of a
# $(...) in an argument.
# shellcheck disable=SC2154 # see above

NUMBER='^-?[0-9]+(\.[0-9]*)?(e[-+]?[0-9]+)?$'

no_work() { # WHAT
    echo "bench: no work was seen: $1" | tee -a "$work/no-work" >&2
    return 1
}

# Fails unless each count, of events, samples, bytes or the like, is a number above 0.
saw() { # WHAT COUNT...
    [ $# -gt 1 ] || no_work "$1: there is no count" || return
    local count
    for count in "${@:2}"; do
        [[ $count =~ $NUMBER ]] && awk "BEGIN { exit !($count > 0) }" || no_work "$1: got \"$count\"" || return
    done
}

median() { # of the lines on standard input
    local values
    values=$(sort -g)
    ! grep -qvE "$NUMBER" <<<"$values" || no_work "a median of \"${values//$'\n'/, }\"" || return
    awk '{ value[NR] = $1 } END { print (value[int((NR + 1) / 2)] + value[int(NR / 2) + 1]) / 2 }' <<<"$values"
}

calculate() { # EXPRESSION
    local result
    result=$(awk "BEGIN { print $1 }") || true
    [[ $result =~ $NUMBER ]] || no_work "\"$1\" has no value" || return
    echo "$result"
}

# A figure must be above 0. With --any-sign it need only be a number: use that for a difference or a share of faults,
# and check with saw what it was made from.
show() { # [--any-sign] LABEL VALUE [NOTE]
    if [ "$1" = --any-sign ]; then
        shift
        [[ $2 =~ $NUMBER ]] || no_work "$1: got \"$2\"" || return
    else
        saw "$1" "$2" || return
    fi
    [ ! -e "$work/no-work" ] || return
    printf '  %-58s %9.2f  %s\n' "$1" "$2" "${3:-}"
    echo "$1" >>"$work/figures"
}

judge() { # [--any-sign] LABEL VALUE OPERATOR BAR
    local operator=${*: -2:1} bar=${*: -1} value=${*: -3:1} verdict=ok
    if [[ $value =~ $NUMBER ]] && [ "$(calculate "($value $operator $bar)")" != 1 ]; then
        verdict=MISSED
        : >"$work/missed"
    fi
    show "${@:1:$#-2}" "bar $operator $bar: $verdict"
}

# Where a command leaves its result: after -o, in javac's classes, or else on standard output.
result_of() { # COMMAND...
    local result=$work/output
    [ "${1##*/}" != javac ] || result=$work/classes
    while [ $# -gt 1 ]; do
        [ "$1" != -o ] || [ "$2" = - ] || result=$2
        shift
    done
    echo "$result"
}

# Notes the command's wall time and peak memory under the name. Its output goes to a new file. It must leave a result,
# and must not say that it found no samples.
measure() { # NAME COMMAND...
    rm -rf "$work/output" "$work/ours.data" "$work/ours.data.jvm" "$work/classes"
    local start=$EPOCHREALTIME result
    /usr/bin/time -f %M -o "$work/memory" "${@:2}" >"$work/output" 2>"$work/log" || { cat "$work/log" && return 1; }
    echo "$(calculate "$EPOCHREALTIME - $start") $(tail -1 "$work/memory")" >>"$work/measured-$1"
    result=$(result_of "${@:2}")
    [ "$result" = /dev/null ] || saw "$1: files with its result" "$(find "$result" -type f -size +0 | wc -l)" || return
    ! grep -E 'has no samples|no sample of' "$work/log" >&2 || no_work "$1: there were no samples"
}

seconds() { # NAME
    cut -d' ' -f1 "$work/measured-$1" | median
}

megabytes() { # NAME
    awk '{ print $2 * 1024 / 1e6 }' "$work/measured-$1" | median
}

# Runs a benchmark, which must show a figure. Call it with "set -e", and not in a condition.
run_part() { # FILE
    rm -f "$work/figures"
    # shellcheck source=/dev/null
    . "$1"
    [ -e "$work/figures" ] || no_work "${1##*/} showed no figure"
    [ ! -e "$work/no-work" ]
}

met_all_bars() {
    [ ! -e "$work/missed" ]
}
