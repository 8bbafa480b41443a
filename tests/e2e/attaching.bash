#!/bin/bash
# Shared by the tests of attaching, and of recorders that share a JVM. Load it after helpers.

# Starts "perf-jvm record -p" with its recording in NAME and its messages in NAME.log, and sets RECORDER.
spawn_recorder() { # NAME [FLAG...]
    : >"$1.log"
    perf-jvm record -p "${JVM:-$SERVICE_PID}" -o "$@" 2>"$1.log" 3>&- &
    RECORDER=$!
    CHILDREN="${CHILDREN:-} $RECORDER"
}

# The same, and returns once it samples and has copied the agent's files.
start_recorder() { # NAME [FLAG...]
    spawn_recorder "$@"
    await_recorder "$1" "$RECORDER"
}

await_recorder() { # NAME PID
    eventually is_recording_or_gone "$@"
    contains "$(cat "$1.log")" Ctrl-C
}

is_recording_or_gone() { # NAME PID
    ! kill -0 "$2" 2>/dev/null || { grep -q Ctrl-C "$1.log" && compgen -G "$1.jvm/*/jit-*.dump" >/dev/null; }
}

stop_recorder() { # PID
    kill -INT "$1"
    exits_with "$1" 0
}

# Its perf too, which would otherwise hold the JVM's events.
kill_recorder() { # PID
    local children
    children=$(pgrep -P "$1" || true)
    # shellcheck disable=SC2086 # split on purpose
    kill -9 "$1" $children
    exits_with "$1" 137
}

has_agent() {
    contains "$(ls -l "/proc/${JVM:-$SERVICE_PID}/fd")" .sidecar
}

has_no_agent() {
    lacks "$(ls -l "/proc/${JVM:-$SERVICE_PID}/fd")" .sidecar
}

left_in_home() {
    find .debug/jit -mindepth 1 2>/dev/null || true
}

names_class() { # RECORDING CLASS
    fold -i "$1"
    holds "$(samples ";$2." <folded) >= 20"
}

# Shell commands that stop the service, and wait for its last thread to stop.
stopping_commands() {
    echo "kill -STOP $SERVICE_PID; while grep -qE '^State:.[RSD]' /proc/$SERVICE_PID/task/*/status; do sleep 0.01; done"
}

# Puts a jattach first on PATH that runs these shell commands, in which $REAL is the real one.
mock_jattach() { # COMMANDS
    mkdir -p mocks
    printf '#!/bin/bash\nREAL=%q\n%s\n' "$(PATH=${PATH#"$PWD/mocks:"} command -v jattach)" "$1" >mocks/jattach
    chmod +x mocks/jattach
    PATH=$PWD/mocks:${PATH#"$PWD/mocks:"}
}

unmock_jattach() {
    PATH=${PATH#"$PWD/mocks:"}
    hash -r
}

refuses_attach() { # MESSAGE [PREFIX...]: TOOL may name another perf-jvm
    local output code=0
    output=$("${@:2}" "${TOOL:-perf-jvm}" attach "${JVM:-$SERVICE_PID}" 2>&1) || code=$?
    contains "$code:$output" "1:perf-jvm: "
    contains "$output" "$1"
}

# As finish_service, and checks that nothing has reached its standard error either.
finish_undisturbed() {
    finish_service
    equal "$(cat service.err)" ""
}
