#!/usr/bin/env bats
# Code and lines that arrive by unusual ways.
# paired JDKs: 8
load ../helpers

KOTLIN_CLASSES=$FIXTURES/classes:/usr/share/java/kotlin-stdlib.jar

redefine() { # CLASS FILE
    "${JAVA[@]}" -cp "$KOTLIN_CLASSES" "-agentpath:$AGENT=dir=." "-javaagent:$FIXTURES/redefiner.jar" -Xbatch \
        Redefiner "$1" "$FIXTURES/moved/$2"
}

@test "a Kotlin inline fun has the line in its own file" {
    record -- "${JAVA[@]}" -cp "$KOTLIN_CLASSES" "-agentpath:$AGENT" -Xbatch -XX:CompileCommand=quiet \
        '-XX:CompileCommand=dontinline,*.run' RunMany app.Caller 200
    inject
    lines_of 'app.Caller.run()' | mostly "tools/Mixing.kt:$(line_of kotlin)"
}

@test "--lines gives a line of another file with that file, compiled or interpreted" {
    for mode in -Xbatch -Xint; do
        perf-jvm record -F 999 -- "${JAVA[@]}" -cp "$KOTLIN_CLASSES" "$mode" -XX:CompileCommand=quiet \
            '-XX:CompileCommand=dontinline,*.run' RunMany app.Caller 200
        fold --lines
        share_is app.Caller.run "app.Caller.run:tools/Mixing.kt:$(line_of kotlin)_[j]" 80 <folded
        lacks "$(cat folded)" app/Caller.kt
    done
}

@test "after an attach, a Kotlin class with inlined code has no lines, and one without keeps them" {
    start_service "${JAVA[@]}" -cp "$KOTLIN_CLASSES" -Xbatch -Xcheck:jni Service
    perf-jvm attach "$SERVICE_PID"
    start_perf "$SERVICE_PID"
    tell "runnable app.Caller 150"
    tell "runnable app.Plain 150"
    stop_perf
    fold --lines
    share_is app.Caller.run "app.Caller.run_[" 100 <folded
    share_is app.Plain.run "app.Plain.run:$(line_of plainkotlin)_[" 80 <folded
}

@test "a redefined class gets its new lines" {
    redefine Unsorted Unsorted.class
    rows=$(rows_of "$(the_dump)" 'Unsorted.run()')
    line=$(line_of unsorted)
    holds "$(head -1 <<<"$rows" | cut -d: -f2) < 100"
    contains "$rows" "Unsorted.java:$line"
    contains "$rows" "Unsorted.java:$((line + 100))"
}

@test "a redefinition that changes only the SMAP gets the new lines" {
    redefine app.Caller app/Caller.class
    rows=$(rows_of "$(the_dump)" 'app.Caller.run()')
    contains "$rows" "tools/Mixing.kt:$(line_of kotlin)"
    contains "$rows" "tools/Mixing.kt:$(($(line_of kotlin) + 100))"
}

@test "methods still queued at exit are written, once" {
    "${JAVA[@]}" "-agentpath:$FIXTURES/libslow.so" "-agentpath:$AGENT=dir=." -Xbatch Service "load Queued 100" "exit 0"
    dump_has 'Queued.work()'
    has_no_repeats "$(the_dump)"
}
