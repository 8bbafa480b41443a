#!/usr/bin/env bats
# perf-jvm's own flags, and the dump command.
load ../helpers

make_dump() {
    "${JAVA[@]}" "-agentpath:$AGENT=dir=.,quiet" Service "exit 0"
    cp "$(the_dump)" "my dump"
    offset=$(perf-jvm dump "my dump" | awk '$2 == "load" && ++n == 5 { print $1 }')
}

@test "--help and --version print to standard output, and wrong usage exits 2" {
    contains "$(perf-jvm --help)" "  dump "
    contains "$(perf-jvm dump --help)" "Usage: perf-jvm dump [--check] FILE"
    [[ $(perf-jvm --version) =~ ^perf-jvm\ [0-9]+\.[0-9]+\.[0-9]+$ ]]
    for words in "" nonsense dump "dump --nonsense x" "dump -x y" "dump a b"; do
        # shellcheck disable=SC2086 # split on purpose
        run perf-jvm $words
        equal "$status" 2
    done
}

@test "a cut dump prints up to the cut with a warning, and fails --check at that offset" {
    make_dump
    truncate -s $((offset + 20)) "my dump"
    run perf-jvm dump "my dump"
    equal "$status" 0
    equal "$(count '^[0-9]+ load ' <<<"$output")" 4
    contains "$output" "warning: my dump: offset $offset: the file ends inside this record"
    run perf-jvm dump --check "my dump"
    equal "$status:$output" "1:perf-jvm: my dump: offset $offset: the file ends inside this record"
}

@test "a damaged record is named by its offset" {
    make_dump
    printf '\377\377\377' | dd of="my dump" bs=1 seek=$((offset + 40)) conv=notrunc status=none
    run perf-jvm dump --check "my dump"
    equal "$status:$output" "1:perf-jvm: my dump: offset $offset: the code is larger than its load record"
}

@test "a missing file, a folder and another kind of file each get their message" {
    run perf-jvm dump nothing
    equal "$status:$output" "1:perf-jvm: cannot open nothing: No such file or directory"
    run perf-jvm dump .
    equal "$status:$output" "1:perf-jvm: . is a folder"
    run perf-jvm dump "$AGENT"
    contains "$status:$output" "1:perf-jvm: $AGENT: offset 0: not a jitdump"
}

@test "a dump from Node.js is valid" {
    node --perf-prof --perf-prof-unwinding-info -e 'function hot(n) { return n * n; } for (let i = 0; i < 1e6; i++) hot(i)'
    contains "$(perf-jvm dump --check "$(the_dump)")" valid
    contains "$(names_in "$(the_dump)")" "hot [eval]"
}
