#!/usr/bin/env bats
# A Maven build whose tests run in forked JVMs, recorded as a whole and read fork by fork.
load ../../helpers

MAVEN=org.codehaus.plexus.classworlds.launcher.Launcher

setup_file() {
    enter "$BATS_FILE_TMPDIR"
    cp -r "$ROOT/tests/e2e/peers/once/maven/." .
    JAVA_HOME=$JDK MAVEN_OPTS=-XX:TieredStopAtLevel=1 perf-jvm record -F 299 -- \
        mvn -o -B "-Dmaven.repo.local=$PEER_TOOLS/maven/repository" -Dpassword=hunter2 test >build.log 2>log ||
        fail "$(tail -n 20 build.log log)"
    perf-jvm fold --by-process >all
}

setup() {
    enter "$BATS_FILE_TMPDIR"
}

title_of() { # TEST: the roots of the stacks in which it ran
    grep -F ";$1.add_" all | cut -d';' -f1 | sort -u
}

samples_under() { # TITLE
    TITLE=$1 awk -F';' '$1 == ENVIRON["TITLE"]' all | samples
}

@test "each fork has a root of its own, with its jar and the pid that it saw" {
    contains "$(cat build.log)" "Tests run: 2, Failures: 0, Errors: 0"
    for name in RootsTest SharesTest; do
        [[ $(title_of $name) =~ ^surefirebooter[-_0-9]*\.jar\ \($(cat $name.pid)\)$ ]] || fail "$(title_of $name)"
        holds "$(samples ";$name.add_" <all) >= 100"
    done
    contains "$(grep -F ';org.apache.maven.cli.MavenCli.main_' all | cut -d';' -f1 | sort -u)" "$MAVEN ("
    lacks "$(perf-jvm dump perf.data.jvm/*/"jvm-$(sed -nE "s/^$MAVEN \(([0-9]+)\).*/\1/p;T;q" all).sidecar" |
        grep ' fact ')" hunter2
}

@test "a fork is chosen by its jar, and Maven by its simple class name" {
    title=$(title_of RootsTest)
    fold --by-process -p "${title% *}"
    equal "$(cut -d';' -f1 folded | sort -u)" "$title"
    equal "$(samples <folded)" "$(samples_under "$title")"
    fold -p Launcher
    equal "$(samples <folded)" "$(samples "$MAVEN (" <all)"
    run perf-jvm fold -p 'surefire*'
    contains "$status:$output" '1:perf-jvm: "surefire*" fits 2 JVMs'
    contains "$output" "$title"
    contains "$output" "$(title_of SharesTest)"
}

@test "record's summary lists the JVMs, and report --by process counts them" {
    perf-jvm report --by process -n 0 --format json >report.json
    contains "$(cat log)" "$MAVEN ("
    for name in RootsTest SharesTest; do
        title=$(title_of $name)
        contains "$(cat log)" "$title"
        equal "$(node -p 'require("./report.json").rows.find(row => row.name == process.argv[1]).total' "$title")" \
            "$(samples_under "$title")"
    done
}
