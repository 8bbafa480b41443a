#!/usr/bin/env bats
# Programs in other languages of the JVM, with record's defaults. In each, outer calls middle, which calls inner.
# bats file_tags=long
load ../helpers

SOURCES=$ROOT/tests/fixtures/languages

setup() {
    enter "$BATS_TEST_TMPDIR"
    unset JAVA_HOME # Debian's packages run on Debian's default JDK
}

profile() { # COMMAND...
    perf-jvm record -- "$@" 2>record.log || fail "$(cat record.log)"
    fold --thread main
    holds "$(samples 'Interpreter_[j]' <folded) <= 0.02 * $(samples <folded)"
}

# Keeps the frames that match, without their kinds, and any mark.
own_frames() { # EXPRESSION
    OWN=$1 awk '{ weight = $NF; sub(/ [0-9]+$/, ""); depth = split($0, frame, ";"); stack = ""
                  for (i = 2; i <= depth; i++) {
                      sub(/_\[.\]$/, "", frame[i])
                      if (frame[i] ~ ENVIRON["OWN"] || frame[i] == "[truncated]") stack = stack ";" frame[i] }
                  print "root" stack, weight }' folded
}

@test "Clojure's functions are under their true callers" {
    profile clojure "$SOURCES/work.clj"
    own_frames '^(clojure\.main\.main|work[$](outer|middle|inner)\.invokeStatic)$' >own
    share_is "work\$inner" \
        "root;clojure.main.main;work\$outer.invokeStatic;work\$middle.invokeStatic;work\$inner.invokeStatic " 98 <own
}

@test "Groovy's methods and closures are under their true callers" {
    profile groovy "$SOURCES/work.groovy"
    own_frames '^work\.(run|outer|middle|inner)$|^work.*doCall$' | sed -E 's/closure[0-9]*/closure/' >own
    share_is work.inner "root;work.run;work.outer;work.middle;work\$_middle_closure.doCall;work.inner " 98 <own
}

@test "Scala's methods are under their true callers" {
    JAVA_OPTS='-Xmx512m -XX:TieredStopAtLevel=1' scalac -d . "$SOURCES/Work.scala"
    profile scala -cp . Work
    own_frames '^Work[$]\.(main|outer|middle|inner)$' >own
    share_is "Work\$.inner" "root;Work\$.main;Work\$.outer;Work\$.middle;Work\$.inner " 98 <own
}
