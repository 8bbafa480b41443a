#!/usr/bin/env bats
# Where fold finds names, and when it must not give one.
# bats file_tags=long
load ../helpers

record_chain() { # AGENT OPTIONS, [ARGUMENT...]
    record -- "${JAVA[@]}" "-agentpath:$AGENT=quiet,$1" "${CHAIN[@]}" 150 "${@:2}"
}

@test "a version 1 recording still folds to the same Java stacks" {
    tar xf "$ROOT/tests/fixtures/version-1.tar.gz"
    fold --by-thread --lines
    equal "$(samples <folded)" "$(cat expected-samples)"
    equal "$(samples "$(cat expected-frames)" <folded)" "$(cat expected-count)"
    holds "$(cat expected-count) > 20"
    contains "$(cat folded)" "java;a-thread-with-a-long-name;"
    for file in perf.data.jvm/*/*; do contains "$(perf-jvm dump --check "$file")" valid; done
}

@test "a moved dump is found in INPUT.jvm or --jit-dir, and is otherwise reported missing" {
    record_chain dir=out
    mv out "else where"
    fold
    contains "$(cat messages)" "is missing, so its generated code is not named; copy its folder into perf.data.jvm"
    equal "$(samples ';Chain.' <folded)" 0
    for place in "else where" "else where"/java-jit-*; do
        fold --jit-dir "$place"
        share_is Chain.outer "$CHAIN_FRAMES" 90 <folded
    done
    mv "else where" perf.data.jvm
    fold
    share_is Chain.outer "$CHAIN_FRAMES" 90 <folded
}

@test "without a sidecar, and with names=jvm, methods are named but get no inlined method's line" {
    record_chain dir=.,names=jvm
    rm java-jit-*/*.sidecar
    fold --lines --thread 'a-thread-with-a'
    share_is "" ";Chain.outer_[j] " 80 <folded
}

@test "a perf map names code when there is no dump" {
    record_chain dir=out,perfmap
    map=/tmp/perf-$(the_dump | sed -E 's/.*jit-([0-9]+).dump/\1/').map
    rm -r out
    fold
    rm "$map"
    holds "$(samples 'Chain.outer_[j]' <folded) >= 50"
}

@test "another runtime's dump: Node.js" {
    record -- node --perf-prof -e 'function hot(n) { let x = 1; while (n--) x = (x * 31 + n) % 1009; return x; }
        for (const start = process.cpuUsage(); process.cpuUsage(start).user < 3e5;) hot(1e5)'
    fold
    holds "$(grep -E 'hot \[eval\][^;]*_\[j\]' folded | samples) >= 50"
}

@test "at reused addresses, at most 0.2% of the samples are wrong, and a renamed thread has the kernel's name" {
    record -- "${JAVA[@]}" -XX:ReservedCodeCacheSize=4m "-agentpath:$AGENT" Churn 1000 12
    fold --by-thread --thread 'C[0-9]*[0-9]'
    read -r wrong total < <(awk '{ depth = split($1, frame, ";") }
        frame[depth] ~ /^C[0-9]+\.|^\[unknown/ { total += $NF; wrong += $NF * (index(frame[depth], frame[2] ".") != 1) }
        END { print wrong + 0, total + 0 }' folded)
    holds "$total >= 500 && $wrong <= 0.002 * $total"
}

@test "a container's JVM has whole thread names while it lives, and Java names also after it has gone" {
    needs_root
    start_service in_container "${JAVA[@]}" -cp /tmp/classes Service
    jvm=$(jvm_under "$SERVICE_PID")
    folder=$(perf-jvm attach "$jvm")
    start_perf "$jvm"
    tell "busy inside-a-container"
    tell "load Inside 200"
    stop_perf
    fold --by-thread
    holds "$(samples 'java;inside-a-container;' <folded) >= 20 && $(samples ';Inside.' <folded) >= 20"
    mkdir perf.data.jvm
    cp -r "$folder" perf.data.jvm
    finish_service
    fold --by-thread
    holds "$(samples 'java;inside-a-contai;' <folded) >= 20 && $(samples ';Inside.' <folded) >= 20"
}

@test "after detach, code is left unnamed until the next attach" {
    start_service "${JAVA[@]}" "-agentpath:$AGENT" Service "spin 100"
    start_perf "$SERVICE_PID"
    tell "load Before 100"
    perf-jvm detach "$SERVICE_PID"
    tell "spin 200"
    perf-jvm attach "$SERVICE_PID"
    tell "load After 100"
    stop_perf
    fold
    holds "$(samples ';Before.' <folded) >= 10 && $(samples ';After.' <folded) >= 10"
    equal "$(samples Service.steady <folded)" 0
    holds "$(samples '[unknown] ' <folded) >= 20"
    contains "$(cat messages)" "are not named, because the agent was detached"
}

@test "after maxsize= is reached, nothing is named" {
    start_service record -- "${JAVA[@]}" "-agentpath:$AGENT=maxsize=1200K" -Xbatch Service "spin 100" churn
    eventually grep -q maxsize service.err
    tell "load Late 100"
    finish_service
    since=$(perf-jvm dump .debug/jit/*/*.sidecar | sed -nE '1s/.*state=limit since=([0-9]+)([0-9]{9})/\1.\2/p')
    fold --time "$since,"
    holds "$(samples <folded) > 100 && $(samples '_[j]' <folded) == 0"
    contains "$(cat messages)" "the agent stopped at maxsize="
    holds "$(perf-jvm fold --time ",$since" | samples 'Service.steady') > 0"
}

@test "code is unnamed while the disk is full, and named again afterwards" {
    mkdir disk perf.data.jvm
    start_service in_mount_namespace "mount -t tmpfs -o size=16m none disk" \
        "${JAVA[@]}" "-agentpath:$AGENT=dir=disk" -Xbatch Service
    disk=/proc/$SERVICE_PID/root$PWD/disk
    start_perf "$SERVICE_PID"
    run dd if=/dev/zero of="$disk/filler" bs=1M
    for class in Fill{1..6}; do tell "load $class 20"; done
    eventually grep -q 'No space left' service.err
    tell "load During 150"
    rm "$disk/filler"
    is_recovered() {
        tell "load Fresh$RANDOM 20"
        perf-jvm dump "$disk"/*/*.sidecar | grep '^[0-9]* gap ' >/dev/null
    }
    eventually is_recovered
    tell "load After 150"
    stop_perf
    fold
    holds "$(samples ';During.' <folded) == 0 && $(samples ';After.' <folded) >= 20"
    contains "$(cat messages)" "the agent could not write"
}

@test "a stack that perf cut short starts with [truncated], also after inject" {
    record_chain dir=. 200
    fold --thread 'a-thread-*'
    share_is Chain.outer "java;[truncated];" 100 <folded
    perf-jvm inject -o ours.data
    holds "$(stock_stacks ours.data | samples 'long-name;[truncated];') >= 20"
    record_chain dir=. 20
    perf-jvm fold | grep -F Chain.outer | grep -F thread_native_entry | share_is Chain.outer "$CHAIN_FRAMES" 90
    equal "$(perf-jvm fold | grep -F Chain.outer | samples '[truncated]')" 0
}

@test "no name can break a line, and flamegraph.pl takes the output as it is" {
    record -- "${JAVA[@]}" "-agentpath:$AGENT" Hostile
    fold --by-thread
    equal "$(grep -cvE '^(java|env|perf-exec);.*[^ ] [0-9]+$' folded || true)" 0
    holds "$(samples 'java;</script><!--:��_12;' <folded) >= 50"
    holds "$(samples '<img src=x onerror=alert(1)>.two�lines "&\ 7_[' <folded) >= 50"
    perl /usr/share/perl5/Devel/NYTProf/flamegraph.pl --color=java folded >flame.svg 2>errors
    equal "$(cat errors)" ""
    contains "$(grep '<title>all' flame.svg | tr -d ,)" "all ($(samples <folded) samples"
}

@test "native code: a debug file is found, and a file that was replaced is not used" {
    printf 'static volatile long x; static __attribute__((noinline)) void %s(void) { while (x < 1e8) x++; }
        int main(void) { %s(); }' hidden hidden >program.c
    cc -O1 -g -Wl,--build-id program.c -o program
    objcopy --only-keep-debug program program.debug
    objcopy --strip-all --add-gnu-debuglink=program.debug program
    record -- ./program
    fold
    share_is program ";hidden" 80 <folded
    mkdir -p "root$PWD"
    mv program program.debug "root$PWD"
    sed s/hidden/impostor/g program.c | cc -O1 -Wl,--build-id -x c - -o program
    fold
    share_is program ";[program]" 80 <folded
    contains "$(cat messages)" "$PWD/program is missing or is not the file that was recorded"
    fold --symfs root
    share_is program ";hidden" 80 <folded
}

@test "the vdso is named" {
    printf '#include <time.h>\nint main(void) { for (long i = 0; i < 1e8; i++) time(0); }' | cc -O1 -x c - -o program
    record -- ./program
    fold
    holds "$(grep -E ';(__vdso_|__kernel_)?time [0-9]+$' folded | samples) >= 20"
}
