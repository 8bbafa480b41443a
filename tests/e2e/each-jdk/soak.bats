#!/usr/bin/env bats
# Profiles tests/java/Soak.java with "-e all", on each collector in turn, for SOAK_SECONDS in all. Without that variable
# there is one attach on G1 and one on another collector, which differs by JDK, as does the way to attach.
# bats file_tags=long
load ../helpers
load ../attaching
load ../bustle
load ../collectors

# How much of the heap the program keeps. With its garbage, that leaves each collector just enough.
kept_percent() { # FLAGS
    case $1 in
    *UseZGC*) echo 60 ;;
    *Shenandoah*) echo 68 ;;
    *Parallel*) echo 76 ;;
    *) echo 82 ;;
    esac
}

start_soak() { # FLAG...
    local size=256m
    [[ $* != *UseZGC* || $JDK_VERSION -gt 11 ]] || size=768m # its pages for medium objects take 32 MB each
    start_service "${JAVA[@]}" -Xms$size -Xmx$size -XX:+ExitOnOutOfMemoryError "-agentpath:$FIXTURES/libsuspender.so" \
        "-javaagent:$FIXTURES/redefiner.jar" "$@" Soak "$(kept_percent "$*")"
}

is_done_or_dead() { # ANSWERS
    has_answered "$1" || ! kill -0 "$SERVICE_PID" 2>/dev/null
}

makes_progress() {
    local before
    before=$(count '^done ' <service.out)
    echo progress >&"$SERVICE_INPUT"
    if eventually is_done_or_dead "$before" && has_answered "$before"; then return; fi
    fail "the JVM has died or hangs" "$(grep -v '^done ' service.out)" "$(cat service.err)" \
        "$(head -40 hs_err_*.log 2>/dev/null)" "$(timeout 10 jattach "$SERVICE_PID" threaddump 2>&1)"
}

# Whether the sampler ran at all depends on the heap, so the samples are counted over the whole run.
read_samples() { # INPUT
    local event
    for event in cpu wall alloc; do
        perf-jvm fold -i "$1" --event $event --weight samples 2>/dev/null | samples '_[j]' >>"$event.samples"
    done
}

with_record() {
    start_recorder perf.data -F 99 -e all
    makes_progress
    sleep 1
    stop_recorder "$RECORDER"
    read_samples perf.data
}

# The recorder joins an agent that the user has attached.
with_attach_and_record() {
    perf-jvm attach "$SERVICE_PID" "dir=$PWD/out,quiet,unwind,$SAMPLERS" >/dev/null
    with_record
    perf-jvm detach "$SERVICE_PID" >/dev/null
    contains "$(perf-jvm dump --check out/*/*.sidecar)" valid
    rm -r out
}

has_pack() {
    compgen -G 'packs/*.jvmprof' >/dev/null
}

with_monitor() {
    perf-jvm monitor --dir packs -p "$SERVICE_PID" -e all --every 2 2>monitor.log 3>&- &
    local monitor=$!
    CHILDREN="${CHILDREN:-} $monitor"
    eventually has_pack
    makes_progress
    kill "$monitor"
    exits_with "$monitor" 0
    read_samples packs
    rm -r packs
}

WAYS=(with_record with_monitor with_attach_and_record)

soak() { # SECONDS FLAG...
    local end=$((SECONDS + $1)) first=$ATTACHES
    start_soak "${@:2}"
    while [ "$ATTACHES" -eq "$first" ] || [ "$SECONDS" -lt "$end" ]; do
        "${WAYS[(ATTACHES + JDK_VERSION) % ${#WAYS[@]}]}"
        ATTACHES=$((ATTACHES + 1))
        has_no_agent
    done
    makes_progress
    finish_service
    equal "$(grep -v 'warning: Option UseConcMarkSweepGC' service.err || true)" ""
    echo "# ${*:3}: $((ATTACHES - first)) attaches, $(cat progress)" >&3
    [ "$1" -eq 0 ] || holds "$(sed 's/.* \([0-9]*\)%$/\1/' progress) >= 90"
}

@test "no crash, hang or OutOfMemoryError under redefinition, unloading, churn, suspension and a nearly full heap" {
    mapfile -t collectors < <(list_collectors "$JDK")
    holds "${#collectors[@]} >= 3"
    [ -n "${SOAK_SECONDS:-}" ] || collectors=("${collectors[0]}" "${collectors[JDK_VERSION % (${#collectors[@]} - 1) + 1]}")
    ATTACHES=0
    for flags in "${collectors[@]}"; do
        echo "with $flags"
        # shellcheck disable=SC2086 # split on purpose
        soak $((${SOAK_SECONDS:-0} / ${#collectors[@]})) $flags
    done
    echo "# samples with Java frames: $(samples <cpu.samples) cpu, $(samples <wall.samples) wall," \
        "$(samples <alloc.samples) alloc" >&3
    holds "$(samples <cpu.samples) > 0 && $(samples <wall.samples) > 0"
    [ "$JDK_VERSION" -lt 11 ] || holds "$(samples <alloc.samples) > 0"
}
