#!/bin/bash
# Shared by the end-to-end tests. tests/e2e/run sets BUILD, JDK and PERF.
# shellcheck disable=SC2034 # the tests use these variables

ROOT=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
AGENT=$BUILD/libperf-jvmti.so
FIXTURES=$BUILD/fixtures
# A shell starts background commands with SIGINT and SIGQUIT ignored.
JAVA=(env "--default-signal=INT,QUIT" "$JDK/bin/java" -cp "$FIXTURES/classes" -Xmx256m -XX:+PreserveFramePointer)
JDK_VERSION=$(sed -nE 's/^JAVA_VERSION="(1\.)?([0-9]+).*/\2/p' "$JDK/release" 2>/dev/null || true)
# Some of conda-forge's builds have no such file.
[ -n "$JDK_VERSION" ] || JDK_VERSION=$("$JDK/bin/java" -version 2>&1 | sed -nE 's/.* version "(1\.)?([0-9]+).*/\2/p')
PATH=$BUILD:$(dirname "$PERF"):$PATH
unset JITDUMPDIR JITDUMP_USE_ARCH_TIMESTAMP JAVA_TOOL_OPTIONS _JAVA_OPTIONS JDK_JAVA_OPTIONS DEBUGINFOD_URLS

# Works in a folder that is also HOME, so that ~/.debug is the test's own.
enter() {
    cd "$1" || return
    export HOME=$1
}

setup() {
    enter "$BATS_TEST_TMPDIR"
}

teardown() {
    stop_children
}

stop_children() {
    local pid
    for pid in ${SERVICE_PID:-} ${CHILDREN:-}; do
        { kill -9 "$pid" && wait "$pid"; } 2>/dev/null || true
    done
    SERVICE_PID='' CHILDREN=''
}

needs_root() {
    [ "$(id -u)" -eq 0 ] || skip "needs root"
}

# --- Assertions

fail() {
    printf '%s\n' "$@" >&2
    return 1
}

equal() { # ACTUAL EXPECTED
    [ "$1" = "$2" ] || fail "expected: $2" "     got: $1"
}

# awk would read a word such as NaN or undefined as 0, and "A - 5" with an empty A as -5, so those fail.
holds() { # an awk condition on numbers, such as "3 > 2.5"
    local word='(^|[^0-9.])[[:alpha:]]' gap='(^|[-+*/(<>=&|])[[:space:]]*[-+] '
    [[ ! $1 =~ $word && ! $1 =~ $gap ]] || fail "a number is missing in: $1" || return
    awk "BEGIN { exit !($1) }" || fail "does not hold: $1"
}

contains() { # TEXT PART
    [[ $1 == *"$2"* ]] || fail "expected to find: $2" "in: ${1:0:3000}"
}

# An empty text fails: it is what a command that failed leaves.
lacks() { # TEXT PART
    [ -n "$1" ] || fail "expected some text, without: $2" || return
    [[ $1 != *"$2"* ]] || fail "expected not to find: $2" "in: $(grep -F -m 5 -- "$2" <<<"$1")"
}

exits_with() { # PID CODE: waits for a child of this shell. A signal gives 128 plus its number.
    local code=0
    wait "$1" || code=$?
    equal "exit code $code" "exit code $2"
}

# Repeats the command until it succeeds. The limit, PATIENCE seconds, is only there to end a test that hangs.
eventually() {
    local deadline=$((SECONDS + ${PATIENCE:-180}))
    until "$@"; do
        [ "$SECONDS" -lt "$deadline" ] || fail "never succeeded: $*" || return
        sleep 0.03
    done
}

count() { # the number of input lines that match the regular expression
    grep -cE -- "$1" || true
}

# Of the lines on standard input, at least MINIMUM of which there must be, PERCENT or more are exactly this one.
mostly() { # LINE [PERCENT] [MINIMUM]
    local all
    all=$(cat)
    local total=$(($(grep -c . <<<"$all" || true))) same=$(($(grep -cxF -- "$1" <<<"$all" || true)))
    holds "$total >= ${3:-10} && 100 * $same >= ${2:-90} * $total" ||
        fail "expected mostly: $1" "$(sort <<<"$all" | uniq -c | sort -rn | head)"
}

line_of() { # TAG: the number of the source line that ends in "// @TAG"
    grep -rhn -- "// @$1\$" "$ROOT/tests/java" "$ROOT/tests/fixtures" | cut -d: -f1
}

# --- Stock perf

record() {
    perf record -q -N -k1 -g -e cpu-clock -F 1999 -o perf.data "$@"
}

inject() {
    perf inject --jit -i perf.data -o perf.jit.data 2>inject.log || fail "perf inject failed: $(cat inject.log)"
    equal "$(cat inject.log)" ""
}

leaves() { # [FILE]: a line per sample, "THREAD<tab>SYMBOL<tab>FILE"
    perf script -i "${1:-perf.jit.data}" -G -F comm,ip,sym,dso 2>/dev/null |
        sed -E 's/^ *(.*[^ ]) +[0-9a-f]{8,16} (.*) \(([^()]*( \(deleted\))?)\)$/\1\t\2\t\3/'
}

# Prints "NAMED TOTAL" for the samples in generated code. perf shows those it cannot name in a map file, or nowhere.
named_share() {
    leaves "$@" | awk -F'\t' '$3 ~ /jitted-|\.map$|unknown|anon/ { total++; named += $2 != "[unknown]" }
        END { print named + 0, total + 0 }'
}

all_is_named() { # at least 99.5%
    local named total
    read -r named total < <(named_share "$@")
    holds "$total >= 50 && $named >= 0.995 * $total"
}

files_of() { # SYMBOL: the names of the ELF files in which it was sampled, joined with commas
    leaves | SYMBOL=$1 awk -F'\t' '$2 == ENVIRON["SYMBOL"] { sub(".*/", "", $3); print $3 }' | sort -u | paste -sd,
}

lines_of() { # SYMBOL: "pkg/File.java:LINE" for each of its samples
    perf script -i perf.jit.data -G -F ip,srcline --full-source-path --dsos "$(files_of "$1")" |
        awk '/^  [^ ]/ { sub("^<unknown>/", "", $1); print $1 }'
}

# --- The agent's files

# shellcheck disable=SC2120 # the tests pass a folder
the_dump() {
    find "${1:-.}" -name 'jit-*.dump'
}

names_in() { # DUMP
    perf-jvm dump "$1" | sed -n 's/^[0-9]* load .* size=[0-9]* name=//p'
}

dump_has() { # NAME, in the one dump under this folder
    names_in "$(the_dump)" | grep -xF -- "$1" >/dev/null
}

has_no_repeats() { # DUMP: it has code, and no two loads have the same address and size
    local loads
    loads=$(perf-jvm dump "$1" | awk '$2 == "load" { print $5, $6 }')
    contains "$loads" address=
    equal "$(sort <<<"$loads" | uniq -d)" ""
}

rows_of() { # DUMP NAME: "FILE:LINE" for each row of each load with this name
    perf-jvm dump "$1" | NAME=$2 awk '
        /^  0x/ { rows = rows $2 "\n" }
        $2 == "load" { if (substr($0, index($0, " name=") + 6) == ENVIRON["NAME"]) printf "%s", rows; rows = "" }'
}

counted() { # CLASS METHOD: "COUNT EXACT"
    # shellcheck disable=SC2016 # it is JavaScript
    node -e 'const file = JSON.parse(fs.readFileSync(process.argv[1]));
        assert(file.version === 1 && process.argv[1].endsWith(`-${file.pid}.json`));
        assert(file.methods.every((m, i) => m.method_descriptor[0] === "(" && (!i || file.methods[i - 1].count >= m.count)));
        const m = file.methods.find((m) => m.class_name === process.argv[2] && m.method_name === process.argv[3]);
        console.log(`${m.count} ${m.exact}`)' out/*/counts-*.json "$1" "$2"
}

# --- A JVM that the test steers, through tests/java/Service.java

# Runs the command, which must end in Service, with its output in service.out and service.err.
start_service() {
    rm -f service.in
    mkfifo service.in
    : >service.out
    exec {SERVICE_INPUT}<>service.in
    "$@" <service.in >service.out 2>service.err 3>&- {SERVICE_INPUT}>&- &
    SERVICE_PID=$!
    # What a killed JVM with the same pid left, which one of another user cannot remove.
    find /tmp -maxdepth 1 -name ".java_pid$SERVICE_PID" -user "$UID" ! -newer service.in -delete
    tell ready
}

# As start_service, with a small disk on the folder "disk", which is then filled. Removing $DISK/filler makes room.
start_on_full_disk() { # COMMAND...
    mkdir disk
    start_service in_mount_namespace "mount -t tmpfs -o size=16m none disk" "$@"
    DISK=/proc/$SERVICE_PID/root$PWD/disk
    run dd if=/dev/zero of="$DISK/filler" bs=1M
}

tell() { # LINE: returns when it has been obeyed
    local before
    before=$(count '^done ' <service.out)
    echo "$1" >&"$SERVICE_INPUT"
    eventually has_answered "$before"
}

has_answered() {
    [ "$(count '^done ' <service.out)" -gt "$1" ]
}

# Ends the service, and checks that its exit code and its output are its own.
finish_service() {
    local pid=$SERVICE_PID
    echo "${1:-exit} 7" >&"$SERVICE_INPUT"
    SERVICE_PID=
    exits_with "$pid" 7
    equal "$(grep -v '^done ' service.out || true)" ""
}

# Starts perf on a running process, and returns once it samples.
start_perf() { # PID [FLAG...]
    rm -f perf.control perf.ack
    mkfifo perf.control perf.ack
    perf record -q -N -k1 -g -e cpu-clock -F 1999 -o perf.data --control fifo:perf.control,perf.ack -p "$@" \
        2>perf.log 3>&- &
    PERF_PID=$!
    CHILDREN="${CHILDREN:-} $PERF_PID"
    echo ping >perf.control
    read -r <perf.ack
}

stop_perf() {
    echo stop >perf.control
    wait "$PERF_PID"
}

# Runs "perf-jvm record -p" on the service until its thread of this name has had that much more CPU time.
record_while_running() { # THREAD MILLISECONDS
    local task recorder
    task=$(dirname "$(grep -lxF "$1" "/proc/$SERVICE_PID/task"/*/comm)")
    : >record.log
    perf-jvm record -p "$SERVICE_PID" 2>record.log 3>&- &
    recorder=$!
    CHILDREN="${CHILDREN:-} $recorder"
    eventually grep -q Ctrl-C record.log
    eventually has_run "$task" $(($(cut -d' ' -f1 "$task/schedstat") + $2 * 1000000))
    kill -INT "$recorder"
    exits_with "$recorder" 0
}

has_run() { # FOLDER NANOSECONDS
    [ "$(cut -d' ' -f1 "$1/schedstat")" -ge "$2" ]
}

# The first JVM among the descendants of a process.
jvm_under() {
    local child
    if grep -q libjvm.so "/proc/$1/maps"; then
        echo "$1"
    else
        for child in $(pgrep -P "$1"); do jvm_under "$child"; done | head -1
    fi
}

# Runs the command in a mount namespace of its own, after the shell commands in SETUP.
in_mount_namespace() { # SETUP COMMAND...
    local flags=(--mount)
    [ "$(id -u)" -eq 0 ] || flags+=(--map-root-user)
    exec unshare "${flags[@]}" sh -c "$1"' && exec "$@"' sh "${@:2}"
}

# Runs the command as a container would: in its own pid and mount namespaces, where this project's files are hidden
# and /tmp is empty. The test's programs are in /tmp/classes there.
# shellcheck disable=SC2016 # the inner shell expands them
in_container() {
    exec unshare --mount --pid --fork --kill-child --mount-proc sh -c '
        mount -t tmpfs none /mnt && mkdir /mnt/jdk && mount --rbind "$1" /mnt/jdk && cp -r "$2/fixtures/classes" /mnt &&
        mount -t tmpfs none "$2" && mount -t tmpfs none /tmp && mv /mnt/classes /tmp &&
        mkdir -p "$1" && mount --rbind /mnt/jdk "$1" && cd / && shift 2 && HOME=/tmp exec "$@"' sh "$JDK" "$BUILD" "$@"
}

warnings() { # the agent's lines in the service's standard error, but for the start-up line
    grep '^perf-jvm: ' service.err | grep -v '^perf-jvm: jitdump in ' || true
}

# Drops the warnings about cut or unnamed stacks that concern at most this percentage, 10 by default.
# shellcheck disable=SC2120 # the percentage is optional
without_stack_warnings() { # [PERCENT]
    awk -v most="${1:-10}" '!(/^perf-jvm: warning: [0-9]+% of the stacks (hold|are|end) / && $3 + 0 <= most)'
}

# The same for a recording with frame pointers, which fail in more of a JVM's own code, and name no interpreted method.
# The warning about those is dropped if it gives the share that the file "folded" has.
without_frame_pointer_warnings() {
    local java share
    java=$(grep '^java;' folded)
    share=$((100 * $(samples ';Interpreter_[j]' <<<"$java") / $(samples <<<"$java")))
    awk -v share="$share" '!(/because frame pointers do not tell which it is/ && ($3 - share) ^ 2 <= 4)' |
        without_stack_warnings 30
}

# --- Folded stacks

# Compiles Chain.outer with C2 before the measured thread starts, and keeps it a frame of its own.
CHAIN=(-Xbatch -XX:-TieredCompilation -XX:CompileThreshold=200 -XX:-UseOnStackReplacement -XX:LoopUnrollLimit=0
    -XX:CompileCommand=quiet '-XX:CompileCommand=dontinline,*.outer' Chain)
CHAIN_FRAMES='Chain.outer_[j];Chain.first_[i];Chain.second_[i];Chain.third_[i]'

samples() { # [TEXT]: the sum of the counts of the folded lines on standard input that hold the text
    TEXT=${1:-} awk 'ENVIRON["TEXT"] == "" || index($0, ENVIRON["TEXT"]) { sum += $NF } END { printf "%.0f\n", sum }'
}

# Of the samples in the folded lines that hold WHOLE, at least 20, this percentage hold PART too.
share_is() { # WHOLE PART PERCENT
    local lines
    lines=$(grep -F -- "$1" || true)
    holds "$(samples <<<"$lines") >= 20 && 100 * $(samples "$2" <<<"$lines") >= $3 * $(samples <<<"$lines")" ||
        fail "$(awk '{ print $NF, $0 }' <<<"$lines" | sort -rn | head -5)"
}

# Folds with these flags into the file "folded", and keeps the messages in "messages".
fold() {
    perf-jvm fold "$@" >folded 2>messages || fail "fold failed: $(cat messages)"
}

# The sum of what fold gives. After a failure it prints a text that equals no number, and no other failure's.
total() { # FLAG...
    local lines
    if lines=$(perf-jvm fold "$@" 2>/dev/null); then samples <<<"$lines"; else echo "failed: fold $*"; fi
}

# Stock perf's stacks, root first and folded, with the thread's name as the root.
stock_stacks() { # FILE
    perf script -i "$1" --max-stack 500 --no-inline -F comm,ip,sym | awk '
        /^\t/ { sub(/^[\t ]*[0-9a-f]+ /, ""); stack = ";" $0 stack; next }
        /./ { thread = $0; sub(/ +$/, "", thread); next }
        { print thread stack, 1; stack = "" }'
}
