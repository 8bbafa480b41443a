#!/usr/bin/env bats
# The agent does the JVM no harm, on every JDK. A time limit is only there to end a JVM that hangs.
# paired JDKs: 21
load ../helpers
load ../bustle

LIMIT=(timeout -s KILL "${HANG_SECONDS:-180}")

teardown() {
    stop_children
    local dump
    for dump in $(the_dump); do rm -f "/tmp/perf-$(basename "${dump##*/jit-}" .dump).map"; done
}

files_are_valid() {
    local file
    for file in out/*/*.{dump,sidecar}; do contains "$(perf-jvm dump --check "$file")" valid; done
}

@test "1,000 suspensions during class loading and compiling, with every option, hang nothing" {
    options='dir=out,quiet,names=jvm,perfmap,unwind,events=all,log,thread=*,maxsize=1G,count=W10*.two+Suspended.check'
    options+=',start=prepare:W*0,stop=load:M*,hold=throw:None'
    options+=,$SAMPLERS
    output=$("${LIMIT[@]}" "${JAVA[@]}" "-agentpath:$FIXTURES/libsuspender.so" "-agentpath:$AGENT=$options" Suspended 1000 2>log)
    equal "$output" "rounds 1000"
    contains "$(cat out/*/counts-*)" '"method_name": "check", "method_descriptor": "(I)V", "count": 2000'
    has_sampled out/*/*.sidecar
    files_are_valid
}

@test "a debugger suspends and resumes threads, and the whole JVM" {
    "${LIMIT[@]}" "${JAVA[@]}" -agentlib:jdwp=transport=dt_socket,server=y,suspend=n,address=127.0.0.1:0 \
        "-agentpath:$AGENT=dir=out,quiet,perfmap,unwind,events=ClassPrepare,$SAMPLERS" Suspended 0 >output 3>&- &
    jvm=$!
    eventually grep -q ready output
    CHILDREN+=" $(jvm_under $jvm) $jvm"
    "${LIMIT[@]}" java "$ROOT/tests/fixtures/Debugger.java" "$(sed -n 's/^Listening.*[: ]//p' output)" 100
    exits_with $jvm 0
    contains "$(cat output)" "rounds 200"
    has_sampled out/*/*.sidecar
    files_are_valid
}

@test "a thread that is stopped in the agent holds up neither classes nor detach, and frees the agent when it goes on" {
    metered=$BUILD/libperf-jvmti-heap.so
    STUCK=Template.java start_service "${JAVA[@]}" "-agentpath:$FIXTURES/libmeddler.so=$metered,dir=out,quiet,unwind" Service churn
    eventually test -e stuck
    tell "load Meanwhile 30"
    "${LIMIT[@]}" jattach "$SERVICE_PID" load "$metered" true detach
    lacks "$(ls -l "/proc/$SERVICE_PID/fd")$(cat "/proc/$SERVICE_PID/maps")" java-jit-
    contains "$(perf-jvm dump out/*/*.sidecar)" "LMeanwhile;"
    files_are_valid

    jattach "$SERVICE_PID" load "$metered" true dir=again,quiet,unwind
    rm stuck
    has_gone_on() { perf-jvm dump again/*/*.sidecar 2>/dev/null | grep -F 'LC2;' >/dev/null; }
    eventually has_gone_on
    jattach "$SERVICE_PID" load "$metered" true detach
    finish_service
    equal "$(awk '$1 == "heap" { print $3 }' service.err)" 0
}

@test "a thread that is stopped while it describes code does not hold up exit, and its code is written" {
    STUCK=Template.java start_service "${LIMIT[@]}" "${JAVA[@]}" "-agentpath:$FIXTURES/libmeddler.so=$AGENT,dir=out,quiet" \
        -Xbatch Service "load Late 50"
    eventually test -e stuck
    finish_service
    dump_has 'Late.work()'
    files_are_valid
}

# As the JVM counts its own memory. HotSpot makes ids for compiled methods itself, so none is compiled.
@test "the method table leaves nothing in the JVM of classes that have gone, and makes no method ids" {
    kept() { # CLASSES
        "${JAVA[@]}" -Xint -XX:NativeMemoryTracking=summary -XX:+UnlockDiagnosticVMOptions -XX:+PrintNMTStatistics \
            "-agentpath:$AGENT=dir=$1,quiet,interpreter" Definer "$1" 250 |
            awk '/^- +[A-Z]/ { kind = $2 } (kind == "Internal" || kind == "Serviceability") && sub(/.*\(malloc=/, "") {
                sum += $1 ~ /KB/ ? 1024 * $1 : $1 } END { print sum }'
    }
    few=$(kept 500)
    many=$(kept 2500)
    contains "$(perf-jvm dump 2500/*/*.sidecar | grep -F 'LT2499;')" Ten.java
    # An id takes a word, and these classes have ten methods.
    holds "$few > 0 && $many - $few < 2000 * 16"
}

@test "classes are read safely while they are retransformed and freed, also under -Xcheck:jni" {
    printf 'Premain-Class: Reread\nCan-Retransform-Classes: true\n' >manifest
    "$JDK/bin/jar" cfm reread.jar manifest
    start_service "${JAVA[@]}" -Xcheck:jni -XX:+DisplayVMOutputToStderr -javaagent:reread.jar Reread
    before=$(count WARNING <service.err)
    for _ in $(seq 8); do
        jattach "$SERVICE_PID" load "$AGENT" true detach >/dev/null
        jattach "$SERVICE_PID" load "$AGENT" true dir=out,quiet,interpreter >/dev/null
    done
    # shellcheck disable=SC2012 # the names are the agent's
    newest=$(ls -t out/*/*.sidecar | head -1)
    is_written_again() { [ "$(perf-jvm dump "$newest" 2>/dev/null | count 'LTen;')" -ge 3 ]; }
    eventually is_written_again
    finish_service
    equal "$(count 'WARNING in native|WARNING: JNI|FATAL' <service.err) $(warnings)" "$before "
    files_are_valid
}

@test "with descriptors 0 to 2 closed, the agent's files are whole" {
    "${JAVA[@]}" "-agentpath:$AGENT=dir=out,perfmap,unwind,count=Ten.one,events=ClassLoad,log" Definer 20 20 <&- >&- 2>&-
    files_are_valid
    contains "$(perf-jvm dump out/*/*.sidecar)" 'LT19;'
    equal "$(count '^[0-9a-f]{16} [0-9a-f]{8} ' <"/tmp/perf-$(basename out/*/*.dump .dump | cut -c5-).map")" \
        "$(names_in "$(the_dump)" | wc -l)"
}
