#!/usr/bin/env bats
# A JVM that is profiled still makes its archive of classes, and the next JVM can use that.
# bats file_tags=long
load ../helpers

# Archives take classes only from a jar.
start_from_jar() { # FLAG...
    (cd "$FIXTURES/classes" && "$JDK/bin/jar" cf "$BATS_TEST_TMPDIR/service.jar" Service*.class Spin*.class)
    start_service "${JAVA[@]}" -cp service.jar "$@" Service
}

# One agent has come and gone, and another is there at the exit.
record_and_exit() {
    perf-jvm record -p "$SERVICE_PID" -d 0.1 -e all
    perf-jvm attach "$SERVICE_PID" unwind,lock,alloc
    echo "exit 0" >&"$SERVICE_INPUT"
    exits_with "$SERVICE_PID" 0
    lacks "$(cat service.out service.err)" PerfJvmBinder
}

loads_service_from() { # FLAG
    contains "$("${JAVA[@]}" -cp service.jar "$1" -Xlog:class+load Service "exit 0")" " Service source: shared objects file"
}

@test "an AOT training run leaves a cache" {
    [ "$JDK_VERSION" -ge 25 ] || skip "not for this JDK"
    start_from_jar -XX:AOTCacheOutput=service.aot
    record_and_exit
    loads_service_from -XX:AOTCache=service.aot
}

@test "a dynamic CDS archive is made at exit" {
    [ "$JDK_VERSION" -ge 13 ] || skip "not for this JDK"
    start_from_jar -XX:ArchiveClassesAtExit=service.jsa
    record_and_exit
    loads_service_from -XX:SharedArchiveFile=service.jsa
}
