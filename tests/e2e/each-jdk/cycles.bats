#!/usr/bin/env bats
# Attach and detach with every sampler, again and again, while classes are unloaded and threads start and end.
# paired JDKs: 8 25
# bats file_tags=long
load ../helpers
load ../bustle

# The first copy of the agent in a JVM serves all later ones, so this one's heap is also that of attach and record.
METERED=$BUILD/libperf-jvmti-heap.so
CYCLES=20
if [ -n "${CI:-}" ] && [ "$JDK" -ef "$("$ROOT/scripts/find-jdk")" ] && [ "$PERF" -ef "$OWN_PERF" ]; then CYCLES=200; fi

descriptors() {
    find "/proc/$SERVICE_PID/fd" -mindepth 1 ! -lname '*.class' ! -lname 'socket:*' ! -lname '*/schedstat' 2>/dev/null | wc -l
}

jni_references() { # global and weak together
    jattach "$SERVICE_PID" threaddump | awk '/^JNI global ref/ { gsub(/[^0-9]+/, " "); print $1 + $2 }'
}

unloaded_classes() {
    "$JDK/bin/jstat" -class "$SERVICE_PID" | awk 'NR == 2 { print $3 }'
}

is_at_most() { # NUMBER COMMAND
    [ "$("$2")" -le "$1" ]
}

attached_cycle() { # COMMAND...: is given the agent's options
    "$@" "dir=$PWD/out,quiet,$SAMPLERS" >/dev/null
    eventually samplers_are 1
    tell "brief worker 20"
    perf-jvm detach "$SERVICE_PID" >/dev/null
    contains "$(perf-jvm dump --check out/*/*.sidecar)" valid
    if has_sampled out/*/*.sidecar; then sampled=$((sampled + 1)); fi
    rm -r out
}

recorded_cycle() {
    perf-jvm record -e all -p "$SERVICE_PID" -d 0.3 --stacks fp 2>record.log || fail "$(cat record.log)"
    fold --event wall --thread 'keeper-*'
    contains "$(cat folded)" Bustle.keepUnderLock
}

cycles_do_no_harm() { # COLLECTOR
    local flags=(-XX:+UnlockExperimentalVMOptions "-XX:+Use$1GC")
    if ! "${JAVA[@]}" "${flags[@]}" -version 2>/dev/null; then
        holds "$JDK_VERSION < 17" # later ones have both
        return
    fi
    start_service "${JAVA[@]}" "${flags[@]}" -Xcheck:jni -XX:+DisplayVMOutputToStderr Bustle "brief worker 5"
    references=$(jni_references)
    open=$(descriptors)
    # JDK 8's launcher draws warnings of its own.
    cp service.err before.err

    sampled=0
    attached_cycle jattach "$SERVICE_PID" load "$METERED" true
    for cycle in $(seq 2 "$CYCLES"); do
        case $((cycle % 20)) in
        5) recorded_cycle ;;
        15) record_bustle ;;
        *) attached_cycle perf-jvm attach "$SERVICE_PID" ;;
        esac
    done
    holds "$sampled >= $CYCLES / 2"

    eventually samplers_are 0
    # The JIT holds a few references while it works, and the JDK makes a few on first use.
    eventually is_at_most $((references + 10)) jni_references
    eventually is_at_most "$open" descriptors
    # ZGC unloads classes from JDK 12.
    [ "$1$JDK_VERSION" = Z11 ] || holds "$(unloaded_classes) >= $CYCLES"
    finish_service
    equal "$(grep -v '^heap ' service.err || true)" "$(cat before.err)"
    equal "$(awk '$1 == "heap" { print ($2 > 10000 && $2 < 16e6), $3 }' service.err)" "1 0"
}

@test "$CYCLES cycles with G1, under -Xcheck:jni, take samples and leave no thread, descriptor, reference or memory" {
    cycles_do_no_harm G1
}

@test "so do $CYCLES with ZGC" {
    cycles_do_no_harm Z
}
