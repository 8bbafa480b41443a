#!/usr/bin/env bats
# Methods and code whose memory changes hands all the time. The caller's name tells the class and its version.
# paired JDKs: 25
# bats file_tags=long
load ../helpers

# The callers stay frames of their own, and each class has a method that stays interpreted. Some are never compiled,
# so that their old versions are freed at once.
VERSIONS=(-XX:CompileCommand=quiet '-XX:CompileCommand=dontinline,Calls_*.*' '-XX:CompileCommand=dontinline,K*.run'
    '-XX:CompileCommand=exclude,K*.interpreted' '-XX:CompileCommand=exclude,K1*.*' -XX:+UseSerialGC -Xms32m -javaagent:versions.jar Versions)

setup() {
    enter "$BATS_TEST_TMPDIR"
    printf 'Premain-Class: Versions\nCan-Redefine-Classes: true\n' >manifest
    "$JDK/bin/jar" cfm versions.jar manifest
}

# Prints, in samples: those under a known caller; those of them with a wrong frame; those in the classes, as far as can
# be told; and those of them where the leaf has no name or no line.
judge() {
    awk -v first="$(line_of versioned-first)" -v last="$(line_of versioned-last)" '
        { weight = $NF; depth = split(substr($0, 1, length($0) - length(weight) - 1), frame, ";")
          class = ""; is_wrong = in_class = 0
          for (i = 2; i <= depth; i++) {
              if (frame[i] ~ /^Calls_/) { split(frame[i], part, /[_.]/); class = part[2]; moved = 100 * part[3]; continue }
              if (frame[i] ~ /^call_stub/) class = "" # the JVM calls Java, to load a class for one
              if (frame[i] !~ /^K[0-9]+\./) { is_wrong += class != "" && frame[i] ~ /^[a-z]+\..*_\[[ji]\]$/; continue }
              in_class = 1
              if (class == "") continue
              split(frame[i], part, /[.:_]/); line = frame[i] ~ /:/ ? part[3] - moved : first
              is_wrong += part[1] != class || part[2] !~ /^(run|interpreted|compiled)$/ || line < first || line > last }
          is_nameless = frame[depth] ~ /^(\[unknown\]|Interpreter)/
          if (class != "" && in_class) judged += weight
          if (is_wrong) { wrong += weight; print > "wrong" }
          if (frame[depth] ~ /^K[0-9]/ || is_nameless) {
              total += weight; if (is_nameless || frame[depth] !~ /:/) unnamed += weight } }
        END { print judged + 0, wrong + 0, total + 0, unnamed + 0 }' folded
}

# Sets judged, total and unnamed.
run_versions() { # redefine|unload STACKS MILLISECONDS [JAVA FLAG...]
    perf-jvm record -F 5999 --stacks "$2" -- "$JDK/bin/java" -cp "$FIXTURES/classes" -Xmx256m "${@:4}" "${VERSIONS[@]}" "$1" "$3" \
        >output 2>record.log
    fold --lines --thread versions
    read -r turns rate < <(tail -1 output)
    read -r judged wrong total unnamed < <(judge)
    echo "# $1, $2: $wrong of $judged samples wrong, $unnamed of $total unnamed; $turns classes, $rate a second" >&3
    equal "$wrong" 0 || fail "$(awk '{ print $NF, $0 }' wrong | sort -rn | head -5)"
}

# With -Xbatch, code runs as soon as it is made, and the share of it does not depend on the machine's load.
has_no_wrong_frame() { # redefine|unload STACKS
    run_versions "$1" "$2" 2400 -Xbatch -XX:TieredStopAtLevel=1
    holds "$judged >= 10000 && $unnamed <= 0.2 * $total" || fail "$(cat record.log)"
}

@test "no frame or line is wrong while classes are redefined, with frame pointers" {
    has_no_wrong_frame redefine fp
}

@test "no frame or line is wrong while classes are redefined, with stack copies" {
    has_no_wrong_frame redefine dwarf
}

@test "no frame or line is wrong while classes are unloaded, with frame pointers" {
    has_no_wrong_frame unload fp
}

@test "no frame or line is wrong while classes are unloaded, with stack copies" {
    has_no_wrong_frame unload dwarf
}

@test "no frame or line is wrong when another agent holds up the events of compiled code" {
    run_versions redefine dwarf 800 -Xcheck:jni "-agentpath:$FIXTURES/liblaggard.so"
    lacks "$(cat output)" "JNI local refs"
    holds "$judged >= 1000"
}

@test "the hooks on redefinition come with each attach, and go with detach" {
    start_service "${JAVA[@]}" "-agentpath:$AGENT=dir=out,quiet" Service
    owners() { jattach "$SERVICE_PID" load "$FIXTURES/libtableowner.so" true "$PWD/owners" >/dev/null && cat owners; }
    equal "$(owners)" "libperf-jvmti.so libperf-jvmti.so"
    for _ in 1 2; do
        jattach "$SERVICE_PID" load "$AGENT" true dir=out,quiet,interpreter
        equal "$(owners)" "libperf-jvmti.so libperf-jvmti.so"
        jattach "$SERVICE_PID" load "$AGENT" true detach
        equal "$(owners)" "libjvm.so libjvm.so"
    done
    finish_service
}

@test "a redefined method's count is not exact, and its neighbour's is" {
    "${JAVA[@]}" -Xcheck:jni "-agentpath:$AGENT=dir=out,quiet,count=Unsorted.run+Spin.repeat" "-javaagent:$FIXTURES/redefiner.jar" \
        Redefiner Unsorted "$FIXTURES/moved/Unsorted.class"
    contains "$(grep -F '"Unsorted"' out/*/counts-*)" '"exact": false'
    contains "$(grep -F '"Spin"' out/*/counts-*)" '"count": 2, "exact": true'
}
