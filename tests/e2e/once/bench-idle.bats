#!/usr/bin/env bats
# Each real benchmark fails when what it measures succeeds at once and does nothing.
# shellcheck disable=SC2016 # the mocks expand them
load ../helpers

mock() { # PATH: the script is on standard input
    { echo '#!/bin/bash' && cat; } >"$1"
    chmod +x "$1"
}

# A copy of bench/, in which the tool, the agents, perf and the JVM are mocks that leave empty results.
setup() {
    enter "$BATS_TEST_TMPDIR"
    mkdir -p scripts build bin jdk/{bin,lib} src/java.base/java/util peers/agent
    cp -r "$ROOT/bench" .
    ln -s "$ROOT"/{base,tests} .
    ln -s "$JDK/include" jdk/include
    touch src/java.base/java/util/A.java peers/agent/libperf-jvmti.so
    (cd src && "$JDK/bin/jar" cf ../jdk/lib/src.zip java.base)
    for script in find-jdk fetch-jdk fetch-async-profiler; do mock "scripts/$script" <<<"echo '$PWD/jdk'"; done
    mock scripts/isolate <<<'ISOLATED=yes exec "$@"'
    for program in build/{perf-jvm,day} bin/{perf,jattach,node,sleep} jdk/bin/{javac,jfr}; do
        mock "$program" <<<'while [ $# -gt 1 ]; do [[ $1 != -o || $2 == - ]] || touch "$2"; shift; done'
    done
    # A recorder with no -d waits for Ctrl-C.
    mv build/perf-jvm build/idle
    mock build/perf-jvm <<'END'
[[ $* == record*" -p "*" -e "* ]] || exec "${0%/*}/idle" "$@"
exec /usr/bin/env --default-signal=INT /bin/bash -c 'trap "exit 0" INT; echo Ctrl-C >&2; while /bin/sleep 0.05; do :; done'
END
    # The programs that the benchmarks steer answer each line.
    mock jdk/bin/java <<<'[[ $* == *Target* ]] && echo ready; [[ $* != *@(Target|Sampled)* ]] || while read -r; do echo 0; done'
}

@test "no benchmark meets a bar, or succeeds, without work" {
    # Its first half minute only warms the JVM up.
    sed -i 's/SECONDS + 30/SECONDS/' bench/monitor.bench
    for part in bench/*.bench; do
        run env PATH="$PWD/bin:$PATH" JDKS= PEERS="$PWD/peers" ROUNDS=1 timeout 60 bench/run build "$part" </dev/null
        echo "$output"
        equal "$part: $status" "$part: 1"
        # That one ends sooner, when it finds that monitor has not stayed.
        [ "$part" = bench/monitor.bench ] || contains "$output" "bench: no work was seen: "
        lacks "$output" ": ok"
    done
    holds "$(find bench -name '*.bench' | wc -l) >= 11"
}
