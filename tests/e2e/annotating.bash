#!/bin/bash
# For the tests of annotate.

# A method that is sampled is compiled by then, and "slow" never is.
record_priced() { # [FLAG...]
    perf-jvm record -F 1999 "$@" -- "$JDK/bin/java" -cp "$FIXTURES/classes" -Xmx256m -Xbatch -XX:-TieredCompilation \
        -XX:CompileThreshold=200 -XX:-UseOnStackReplacement -XX:CompileCommand=quiet \
        '-XX:CompileCommand=exclude,*.slow' '-XX:CompileCommand=dontinline,*.'{left,right,take,dispatch,copy} \
        PricedMain 2>record.log || fail "$(cat record.log)"
}

# Annotates into the file "annotated", and keeps the messages in "messages".
annotate() {
    perf-jvm annotate "$@" >annotated 2>messages || fail "annotate failed: $(cat messages)"
}

# "LINE SELF TOTAL" for each row of a line with samples. The columns are found by their heading.
costs_by_line() {
    awk '/^In / { exit }
        /^ +self +total +line$/ { self_end = index($0, "self") + 3; total_end = index($0, "total") + 4; next }
        self_end && substr($0, 1, total_end) ~ /^[ 0-9.%]*%[ 0-9]*$/ {
            split(substr($0, 1, self_end), self, " "); split(substr($0, self_end + 1), rest, " ")
            print rest[3], self[2] + 0, rest[2] }' annotated | sort
}

# The same from the file "folded", made with --lines.
folded_costs() { # METHOD
    METHOD=$1 awk '{
            weight = $NF; sub(/ [0-9]+$/, ""); depth = split($0, frames, ";"); split("", seen)
            for (i = 2; i <= depth; i++) {
                frame = frames[i]; sub(/_\[.\]$/, "", frame)
                if (frame != ENVIRON["METHOD"] && index(frame, ENVIRON["METHOD"] ":") != 1) continue
                line = frame == ENVIRON["METHOD"] ? "?" : frame; sub(/.*:/, "", line)
                if (i == depth) self[line] += weight
                if (!(line in seen)) total[line] += weight
                seen[line] = 1
            }
        }
        END { for (line in total) { print line, self[line] + 0, total[line]; found = 1 }
              if (!found) print "no folded stack has the method" }' folded | sort
}

# The row with the largest first share.
hottest_row() {
    grep -E '^ +[0-9.]+% |^100.0% ' annotated | sort -rn | sed -n 1p
}
