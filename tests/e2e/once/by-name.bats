#!/usr/bin/env bats
# Running JVMs are found by main class or jar. Every name holds $ID, so none can fit a JVM that is not the test's own.
load ../helpers

setup_file() {
    enter "$BATS_FILE_TMPDIR"
    ID=$(tr -d '\n-' </proc/sys/kernel/random/uuid)
    export ID SOURCE="$PWD/my sources/shop/Main$ID.java" JAR="$PWD/my libs/app $ID.jar"
    mkdir -p classes "my sources/shop" "my libs"
    echo "package shop; public class Main$ID { public static void main(String[] arguments) throws Exception {
        Class.forName(\"Service\").getMethod(\"main\", String[].class).invoke(null, (Object) arguments); } }" >"$SOURCE"
    "$JDK/bin/javac" -J-XX:TieredStopAtLevel=1 -d classes "$SOURCE"
    printf 'Main-Class: Service\n' >manifest
    "$JDK/bin/jar" cfm "$JAR" manifest -C "$FIXTURES/classes" . -C classes .
}

LAUNCHER=(env "--default-signal=INT,QUIT" "$JDK/bin/java" -Xmx256m)

noted_name() {
    perf-jvm dump "$(find . -name "jvm-$SERVICE_PID.sidecar")" | sed -n 's/.* name=main value=//p'
}

# With no agent there, detach only says which JVM it found.
finds() { # NAME PID
    run perf-jvm detach "$1"
    contains "$status:$output" "0:perf-jvm: "
    contains "$output" "no agent is running in JVM $2"
}

@test "attach, resume, detach and record -p take a main class" {
    start_service "${LAUNCHER[@]}" -cp "$JAR" "shop.Main$ID" "busy worker"
    perf-jvm attach "shop.Main$ID" "dir=$PWD/out"
    equal "$(noted_name)" "shop.Main$ID"
    run perf-jvm resume "*$ID"
    contains "$output" "shop.Main$ID is JVM $SERVICE_PID"
    perf-jvm detach " Main$ID "
    finds "Main$ID" "$SERVICE_PID"
    perf-jvm record -p "Main$ID" -d 0.1 -e wall=10ms
    fold --by-process
    equal "$(cut -d';' -f1 folded | sort -u)" "shop.Main$ID ($SERVICE_PID)"
    finish_service
}

@test "several JVMs or none are listed without their arguments, and none is disturbed" {
    start_service "${LAUNCHER[@]}" -jar "$JAR" hunter2
    first=$SERVICE_PID
    CHILDREN="${CHILDREN:-} $first"
    mkdir second
    cd second
    start_service "${LAUNCHER[@]}" -XX:-UsePerfData -cp "$JAR" "shop.Main$ID" hunter2
    run perf-jvm attach "*$ID*"
    contains "$status:$output" "1:perf-jvm: \"*$ID*\" fits 2 JVMs"
    equal "$(sed -nE 's/^perf-jvm: +([0-9]+)  /\1 /p' <<<"$output" | sort)" \
        "$(printf '%s\n' "$first $JAR" "$SERVICE_PID shop.Main$ID" | sort)"
    run perf-jvm record -p "main$ID"
    contains "$status:$output" "1:perf-jvm: no running JVM has the main class or jar \"main$ID\""
    contains "$output" "$first  $JAR"
    lacks "$(cat "/proc/$first/task"/*/comm "/proc/$SERVICE_PID/task"/*/comm)" "Attach Listener"
    finds "app $ID.jar" "$first"
    finish_service
}

@test "a source file is the name, also behind an @file" {
    [ "$JDK_VERSION" -ge 11 ] || skip "needs JDK 11"
    echo "-XX:TieredStopAtLevel=1 -cp '$FIXTURES/classes'" >flags
    ln -s "$BATS_FILE_TMPDIR/my sources" "our sources"
    start_service "${LAUNCHER[@]}" "-agentpath:$AGENT=dir=out" @flags "our sources/shop/Main$ID.java" hunter2.java
    equal "$(noted_name)" "our sources/shop/Main$ID.java"
    run perf-jvm detach "Main$ID"
    contains "$status:$output" "0:perf-jvm: our sources/shop/Main$ID.java is JVM $SERVICE_PID"
    finish_service
}

@test "a JVM in a container is found" {
    needs_root
    cp "$JAR" app.jar
    # shellcheck disable=SC2016 # the inner shell expands them
    start_service in_container sh -c 'cat <&9 >/tmp/app.jar && exec "$@"' sh "$JDK/bin/java" -cp /tmp/app.jar \
        "shop.Main$ID" 9<app.jar
    finds "Main$ID" "$(jvm_under "$SERVICE_PID")"
    finish_service
}
