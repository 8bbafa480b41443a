#!/usr/bin/env bats
# The agent's files are renewed under monitor, and names stay whole and right meanwhile.
# paired JDKs: 25
load ../helpers
load ../attaching
load ../monitoring

# The thread of the churn has the name of the class that it runs.
wrong_names() {
    awk '{ split($1, frame, ";") } frame[2] ~ /^C[0-9]+$/ && match($1, /;C[0-9]+\./) && substr($1, RSTART + 1, RLENGTH - 2) != frame[2]' folded
}

@test "after a renewal with no attach, code, methods, threads and samples have their names, also for a recorder" {
    # shellcheck disable=SC2016 # the mock expands them
    mock_jattach 'echo "$*" >>attaches; exec "$REAL" "$@"'
    start_service "$JDK/bin/java" -cp "$FIXTURES/classes" -Xmx256m -XX:ReservedCodeCacheSize=16m -Xcheck:jni \
        -XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints Service "busy a-worker-with-a-long-name" "idle 1" churn
    said_before=$(cat service.out)
    start_monitor -F 299 -e wall,alloc=4K
    eventually has_said "monitoring JVM $SERVICE_PID"
    eventually has_begun_rounds 1
    tell "pad 1"
    has_first_pad() { grep -qa 'Pad_0;' "$@"; }
    eventually has_first_pad packs/.monitor/jvm-*/*/*.sidecar
    await_renewal
    run has_first_pad .debug/jit/*/*.sidecar packs/.monitor/jvm-*/*/*.sidecar
    equal "$status:$output" 1:
    equal "$(count ' load ' <attaches)" 1
    lacks "$(grep jit- "/proc/$SERVICE_PID/maps")" deleted
    mkdir earlier
    mv packs/*.jvmprof earlier

    start_recorder joined -e wall
    tell "spin 300"
    stop_recorder "$RECORDER"
    await_more_packs 1
    stop_monitor
    has_no_agent
    equal "$(left_in_home)" ""

    for input in earlier packs joined; do
        fold -i $input --event cpu --by-thread
        share_is ";a-worker-with-a-long-name;" ";java.lang.Thread.run_" 97 <folded
        share_is ";a-worker-with-a-long-name;" ";Service.steady_" 95 <folded
        holds "$(samples '[unknown]' <folded) <= 0.02 * $(samples <folded)"
        [ "$JDK_VERSION" -eq 8 ] || equal "$(wrong_names)" "" # which does not tell the kernel of a rename
        fold -i $input --event wall --thread idle --exclude '*JVM pause*'
        share_is java "LockSupport.park_[j];" 99 <folded
    done
    fold -i earlier -i packs --event cpu --by-thread
    holds "$(samples .work_ <folded) > 0"
    if [ "$JDK_VERSION" -ge 11 ]; then
        fold -i packs --event alloc --exclude '*Thread.exit'
        share_is "[new " ";Churn.step_" 50 <folded
        lacks "$(cat folded)" "[not sampled]"
    fi
    # JDK 8's launcher draws warnings of its own.
    equal "$(grep -v '^done ' service.out || true)" "$(grep -v '^done ' <<<"$said_before" || true)"
    equal "$(grep -vE '^WARNING: (A JVM TI agent has been loaded|If a serviceability tool|Dynamic loading of agents)' service.err || true)" ""
}
