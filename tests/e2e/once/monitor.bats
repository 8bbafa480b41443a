#!/usr/bin/env bats
# monitor and list: which JVMs are found, what their packs hold, and which packs are deleted.
load ../helpers
load ../attaching
load ../monitoring

teardown() {
    stop_children
    [ -z "${GROUP:-}" ] || eventually find "$GROUP" -depth -type d -delete
}

@test "JVMs that run, start later, or are in a container are listed, and packed with their labels" {
    needs_root
    OTEL_SERVICE_NAME=till start_service "${JAVA[@]}" -XX:-UsePerfData Service "busy first"
    first=$SERVICE_PID
    equal "$(listed "$first" 0 | xargs)" "$first root - $(sed -n 's/^JAVA_VERSION="\(.*\)"/\1/p' "$JDK/release") no Service"
    start_monitor --dir "my packs" --label "team = a b"
    start_another box in_container "$JDK/bin/java" -cp /tmp/classes -Xmx256m Service "busy a-thread-in-the-container"
    boxed=$(jvm_under "$SERVICE_PID")
    eventually has_packs 2 "$boxed" "my packs"
    eventually has_packs 2 "$first" "my packs"
    equal "$(listed "$first" 5) $(listed "$boxed" 3) $(listed "$boxed" 4) $(listed "$boxed" 5)" "yes unnamed $(listed "$first" 4) yes"
    stop_monitor
    equal "$(listed "$first" 5) $(listed "$boxed" 5) $(left_in_home)" "no no "
    equal "$(find "my packs/.monitor" -mindepth 1 -printf '%f\n' | sort | xargs)" "id unsent"
    equal "$(grep -c . monitor.log)" 3

    fold -i "my packs" --by-process --by-thread
    holds "$(samples "Service ($first);first;" <folded) >= 5"
    holds "$(grep -F "Service ($boxed);a-thread-in-the-container;" folded | samples Service.steady) >= 5"
    perf-jvm otlp -i "my packs" --pid "$first" -o exported
    resource=$(node "$ROOT/tests/e2e/once/otlp-read.js" resources exported)
    for label in '"service.name":"till"' '"team":"a b"' '"process.owner":"root"' "\"host.name\":\"$(uname -n)\""; do
        contains "$resource" "$label"
    done
}

@test "no sample and no time is lost or counted twice between periods, and SIGTERM writes the last pack" {
    needs_root
    start_service "${JAVA[@]}" Service "idle 1"
    start_monitor -p "$SERVICE_PID" -e context-switches/period=1/,wall
    eventually has_begun_rounds 2
    main=$(grep -lx java "/proc/$SERVICE_PID/task"/*/comm | sort -V | sed -n 2p)
    switches() { awk '/ctxt_switches/ { sum += $2 } END { print sum }' "${main%comm}status"; }
    before=$(switches)
    tell "nap 2500"
    tell "run $JDK/bin/java -Xint -cp $FIXTURES/classes Churn 1 1"
    eventually grep -q pipe "${main%comm}wchan"
    after=$(switches)
    asked=$EPOCHREALTIME
    stop_monitor
    holds "$(pack_count) >= 4 && $after - $before >= 2500"
    fold -i packs --event context-switches --weight samples --thread main
    equal "$(samples <folded)" $((after - before))
    fold -i packs --event cpu --by-process
    equal "$(grep -v "^Service ($SERVICE_PID);" folded || true)" ""

    starts=$(pack_starts)
    holds "$(perf-jvm fold -i packs --event wall --thread idle | samples) / 1e9 >= $asked - $(head -1 <<<"$starts")"
    mkdir last
    mv "$(find packs -name '*.jvmprof' | sort | tail -1)" last
    fold -i packs --event wall --thread idle
    holds "($(samples <folded) / 1e9 - ($(tail -1 <<<"$starts") - $(head -1 <<<"$starts"))) ^ 2 < 0.005 ^ 2"
}

@test "time for which the agent can account only later, as that of a long pause, is in its own period's pack" {
    start_service "${JAVA[@]}" Service "idle 1"
    start_monitor -e wall
    eventually has_begun_rounds 2
    kill -STOP "$SERVICE_PID"
    eventually has_begun_rounds 6
    kill -CONT "$SERVICE_PID"
    tell ready
    stop_monitor
    for pack in $(find packs -name '*.jvmprof' | sort | sed -n 2,5p); do
        holds "$(perf-jvm fold -i "$pack" --event wall --thread idle | samples) > 4e8"
    done
}

@test "live objects keep their stacks through renewals, and a folder gives the last snapshot" {
    start_service "${JAVA[@]}" Service
    start_monitor -e alloc=64K,live
    eventually has_begun_rounds 1
    tell "leak 40"
    await_renewal
    await_renewal
    stop_monitor
    fold -i packs --event live
    lacks "$(cat folded)" "[not sampled]"
    holds "($(samples 'java;Service.main_[j];Service.obey_[j];[new short[]]' <folded) / 2 ^ 20 / 40 - 1) ^ 2 < 0.2 ^ 2"
    finish_undisturbed
}

make_group() {
    GROUP=$(findmnt -fno TARGET -t cgroup2)$(sed -n 's|/$||; s/^0:://p' /proc/self/cgroup)/perf-jvm-test-$RANDOM$RANDOM
    mkdir -p "$GROUP"/{jvm,monitor}
}

# As containerd starts a container: in a group and a cgroup namespace of its own, with only that group mounted.
# shellcheck disable=SC2016 # the inner shell expands it
in_group() { # NAME COMMAND...
    echo 0 >"$GROUP/$1/cgroup.procs"
    exec unshare --cgroup --mount sh -c 'umount -R /sys/fs/cgroup && mount -t cgroup2 none /sys/fs/cgroup && exec "$@"' sh "${@:2}"
}

perf_samples_group() { # FOLDER
    grep -q :perf_event: /proc/self/cgroup && return
    local perf descriptor
    perf=$(pgrep -x perf)
    descriptor=$(ps -o args= -ww -p "$perf" | sed -nE 's|.* --cgroup=[^ ]*/([0-9]+)( .*)?$|\1|p')
    equal "$(stat -L -c %d:%i "/proc/$perf/fd/$descriptor")" "$(stat -c %d:%i "$1")"
}

@test "a JVM with too many threads is sampled through its control group, also from another cgroup namespace" {
    needs_root
    make_group
    start_another outside "${JAVA[@]}" Service "busy stranger"
    CHILDREN="${CHILDREN:-} $SERVICE_PID"
    start_service in_group jvm "$JDK/bin/java" -cp "$FIXTURES/classes" -Xmx256m Service "idle 80" "busy worker"
    MONITOR_RUNNER=(prlimit --nofile=150)
    start_monitor -p "$SERVICE_PID"
    eventually has_begun_rounds 2
    perf_samples_group "$GROUP/jvm"
    stop_monitor
    rm -r packs

    MONITOR_RUNNER=(in_group monitor prlimit --nofile=150)
    start_monitor -p "$SERVICE_PID" -F 199
    eventually has_begun_rounds 2
    perf_samples_group "$GROUP/jvm"
    tell "load Later 300"
    stop_monitor
    equal "$(times_said "too many threads") $(times_said warning)" "1 0"
    fold -i packs --by-thread
    lacks "$(cat folded)" stranger
    share_is ";worker;" ";java.lang.Thread.run_" 95 <folded
    share_is ";Later." ";Service.main_" 90 <folded
    finish_undisturbed
}

@test "--keep and --max-size delete its own packs, oldest first, and nothing else" {
    start_service "${JAVA[@]}" Service
    start_monitor --match 'Nothing*'
    stop_monitor
    equal "$(listed "$SERVICE_PID" 5) $(pack_count)" "no 0"
    id=$(cat packs/.monitor/id)
    others=(incident.jvmprof 20200101T000000.000Z-Service-1-00000000.jvmprof "20200101T000000.000Z-Service-1-$id.jvmprof.copy")
    for name in "${others[@]}"; do head -c 5000 /dev/zero >"packs/$name" && touch -d '1 year ago' "packs/$name"; done
    for age in 1 2 3 4 8; do
        head -c 1024 /dev/zero >"packs/2020010$((9 - age))T000000.000Z-Age$age-1-$id.jvmprof"
        touch -d "$age days ago" packs/*"-Age$age-"*
    done
    left() { # FLAG...
        start_monitor --match 'Nothing*' "$@"
        stop_monitor
        find packs -name '*-Age*' | grep -oE 'Age.' | sort | xargs
    }
    equal "$(left)" "Age1 Age2 Age3 Age4"
    equal "$(left --keep ' 90 H')" "Age1 Age2 Age3"
    equal "$(left --max-size 2kb)" "Age1 Age2"
    equal "$(left --keep 1s --max-size 1)" ""
    (cd packs && ls "${others[@]}")
}

@test "wrong flags, a process that is no JVM, and a folder that is in use are refused with the cause" {
    refused() { # CODE MESSAGE FLAG...
        needs_isolation
        run perf-jvm monitor "${@:3}"
        contains "$status:$output" "$1:perf-jvm: "
        contains "$output" "$2"
    }
    refused 2 "name the folder for the packs with --dir"
    refused 2 "--keep takes a time with its unit" --dir packs --keep 7
    refused 2 "--every takes a time from 1 second to an hour" --dir packs --every 0.5
    refused 2 "a size is a whole number" --dir packs --max-size lots
    refused 2 "--label takes KEY=VALUE" --dir packs --label team
    refused 2 "are not for monitor" --dir packs --agent count=all
    refused 2 "it runs no command" --dir packs -- java Main
    refused 1 "process $$ is not a JVM" --dir packs -p $$
    refused 1 "cannot create" --dir /proc/packs
    [ ! -e packs ]
    start_monitor
    refused 1 'another "perf-jvm monitor" is writing to packs' --dir packs
    stop_monitor
    run perf-jvm list
    contains "$status:$output" "no JVM is running here"
}

@test "without perf, the agent's events are packed, and with -p it ends when its JVM does" {
    mkdir bare
    ln -s "$(command -v jattach)" "$BUILD/perf-jvm" bare
    MONITOR_RUNNER=(env "PATH=$PWD/bare")
    run "${MONITOR_RUNNER[@]}" perf-jvm monitor --dir packs --match 'Nothing*'
    contains "$status:$output" '1:perf-jvm: perf is not installed'
    start_service "${JAVA[@]}" Service "idle 1"
    pid=$SERVICE_PID
    start_monitor -p Service -e wall=10ms
    eventually has_begun_rounds 2
    tell "spin 100"
    finish_undisturbed
    exits_with "$MONITOR_PID" 0
    equal "$(times_said "there will be no CPU samples") $(times_said "JVM $pid (Service) has exited") $(times_said warning)" "1 1 0"
    equal "$(left_in_home)" ""
    fold -i packs --by-thread
    holds "$(grep -F ';idle;' folded | samples LockSupport.park) > 5e8 && $(samples ';main;[running]' <folded) > 0"
}
