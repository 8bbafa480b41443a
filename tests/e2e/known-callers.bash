#!/bin/bash
# Judges the stacks in the file "folded" by programs that know their own callers. Load it after helpers.bash.
# shellcheck disable=SC2034 # the tests use these variables

# --- tests/java/graph/Graph.java

# 99.9% of the pairs of caller and callee are in its call graph.
pairs_are_known() { # LABEL
    local wrong pairs methods
    # An interpreted frame with no name could hide a method, so no pair is made across it.
    read -r wrong pairs methods < <(awk '
        FNR == NR { if (match($0, /[A-Za-z]+\(.*\/\/ calls:/)) { name = substr($0, RSTART); sub(/\(.*/, "", name)
            split(substr($0, index($0, "calls:") + 6), list, " "); for (i in list) edge[name, list[i]] }; next }
        { weight = $NF; depth = split($0, frame, ";"); caller = ""
          for (i = 2; i <= depth; i++) {
              if (frame[i] ~ /^Interpreter/) caller = ""
              if (frame[i] !~ /^graph\.Graph\./) continue
              callee = substr(frame[i], 13); sub(/_\[.*/, "", callee); methods += !seen[callee]++
              if (caller != "") { pairs += weight; if (!((caller, callee) in edge)) { wrong += weight; print > "wrong" } }
              caller = callee } }
        END { print wrong + 0, pairs + 0, methods + 0 }' "$ROOT/tests/java/graph/Graph.java" folded)
    echo "# $1: $wrong of $pairs pairs wrong" >&3
    holds "$pairs >= 2000 && $methods >= 14 && $wrong <= 0.001 * $pairs" || fail "$(head -3 wrong)"
}

# --- tests/java/Leaves.java

# Each of Leaves' methods keeps a frame of its own, and is compiled in its first rounds unless it is excluded.
LEAVES_FLAGS=(-Xmx256m -Xbatch -XX:-OmitStackTraceInFastThrow
    -XX:Tier4InvocationThreshold=600 -XX:Tier4MinInvocationThreshold=100 -XX:Tier4CompileThreshold=1000
    -XX:CompileCommand=quiet '-XX:CompileCommand=dontinline,Leaves::*' '-XX:CompileCommand=exclude,Leaves::run'
    '-XX:CompileCommand=exclude,Leaves::interpreted' '-XX:CompileCommand=exclude,Leaves::signals')
KINDS=(hashes ciphers bigIntegers checksums base64 copies math dispatch handles adapters exceptions signals traps clock)

# Of the samples in "folded" that match the first expression, at least 5, this percentage match the second.
matching() { # AMONG WANTED PERCENT
    local all good
    all=$(grep -E -- "$1" folded || true)
    good=$(grep -E -- "$2" <<<"$all" || true)
    holds "$(samples <<<"$all") >= 5 && 100 * $(samples <<<"$good") >= $3 * $(samples <<<"$all")" ||
        fail "among $1, expected $2" "$(grep -vE -- "$2" <<<"$all" | head -3)"
}

# The lines of "folded" in which one of Leaves' methods hangs under another that does not call it, with no mark between.
# It also prints a line if there was no pair to judge.
wrong_lines() {
    awk -v kinds="${KINDS[*]} allocations" '
        BEGIN { split(kinds, list, " "); for (i in list) caller[list[i]] = "run"
                caller["repeat"] = "main"; caller["run"] = "repeat"; caller["digest"] = "hashes"
                caller["encrypt"] = "ciphers"; caller["handled"] = "handles"; caller["interpreted"] = "adapters"
                caller["compiled"] = "interpreted"; caller["passer"] = "exceptions"; caller["thrower"] = "passer" }
        { depth = split($0, frame, ";"); above = ""
          for (i = 2; i <= depth; i++) {
              if (frame[i] ~ /^(Interpreter_|\[missing caller\])/) above = ""
              if (frame[i] !~ /^Leaves\./) continue
              name = substr(frame[i], 8); sub(/_\[.*/, "", name)
              if (above != "" && name in caller) { pairs++; if (caller[name] != above) print }
              above = name } }
        END { if (!pairs) print "no stack has two methods of Leaves" }' folded
}

under() { # METHOD: an expression for a whole stack through it
    echo ";Leaves\.main_...;Leaves\.repeat_...;Leaves\.run_...;Leaves\.($1)_"
}
