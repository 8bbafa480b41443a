#!/usr/bin/env bats
# Code and lines that arrive by unusual ways.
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
