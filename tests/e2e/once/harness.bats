#!/usr/bin/env bats
# The tests' own assertions can fail, and their runner uses the cores that it is given.
load ../helpers

@test "a condition with a word or a gap in place of a number does not hold" {
    holds "-2 < 1e-3 * 2.5e6 && (3 - 5) ^ 2 == 4"
    for condition in "NaN < 1" "undefined < 1" "1 > -nan" " - 5 < 1" "1 > 2 * ( - 5)" " < 1" "2 < 1"; do
        run holds "$condition"
        equal "$condition: $status" "$condition: 1"
    done
}

@test "a warning about stacks is dropped only if its share is small, or is the true one" {
    small='perf-jvm: warning: 10% of the stacks are truncated' large='perf-jvm: warning: 31% of the stacks are truncated'
    equal "$(printf '%s\n' "$small" "$large" other | without_stack_warnings)" "$large"$'\n'other
    printf '%s\n' 'java;Interpreter_[j] 80' 'java;main 20' >folded
    unnamed='of the stacks hold an interpreted method, because frame pointers do not tell which it is'
    equal "$(printf '%s\n' "perf-jvm: warning: "{80,100}"% $unnamed" "$large" | without_frame_pointer_warnings)" \
        "perf-jvm: warning: 100% $unnamed"$'\n'"$large"
}

@test "the runner has a file running on each core, or as many as make was told" {
    mkdir -p tests/e2e/{once,each-jdk,each-perf} bin build started
    cp "$ROOT/tests/e2e/run" tests/e2e
    ln -s "$ROOT/scripts" scripts
    touch tests/e2e/once/{a,b,c}-chosen.bats
    # Each file passes only once all three have begun.
    cat >bin/bats <<'END'
#!/bin/bash
touch "started/$$"
timeout 60 sh -c 'until [ "$(ls started | wc -l)" -eq 3 ]; do sleep 0.05; done' && echo ok 1
END
    # shellcheck disable=SC2016 # the mock expands it
    printf '#!/bin/sh\necho "$CORES"\n' >bin/nproc
    chmod +x bin/*
    contains "$(PATH=$PWD/bin:$PATH CORES=3 MAKEFLAGS='' tests/e2e/run build chosen)" "3 passed, 0 failed"
    rm started/*
    contains "$(PATH=$PWD/bin:$PATH CORES=1 MAKEFLAGS='s -j3' tests/e2e/run build chosen)" "3 passed, 0 failed"
}
