#!/usr/bin/env bats
# Which compiler made the code, and whether it kept fine debug information.
# paired JDKs: 8 25
load ../helpers

JVMCI=(-XX:+UnlockExperimentalVMOptions -XX:+EnableJVMCI)
COARSE="lines and inlined frames are coarse"

# Prints "COMPILER NAME" for each method in the dump.
compiled_with() { # FLAG...
    rm -rf out
    "${JAVA[@]}" "-agentpath:$AGENT=dir=out,quiet" -Xbatch -XX:CompileCommand=quiet \
        -XX:CompileCommand=compileonly,Service::steady "$@" Service "spin 100" "exit 0" >/dev/null
    perf-jvm dump --check out/*/*.sidecar >&2
    { perf-jvm dump out/*/*.sidecar && perf-jvm dump out/*/*.dump; } | awk '
        /^  index=.* compiler=/ { made[$1] = substr($2, 10) }
        $2 == "load" && /\)$/ { print $4 in made ? made[$4] : "missing", substr($7, 6) }'
}

compilers_of_steady() { # FLAG...
    compiled_with "$@" | awk '$2 == "Service.steady()" { print $1 }' | uniq | paste -sd' '
}

@test "a method is C1's, C2's, or first one's and then the other's" {
    equal "$(compilers_of_steady -XX:TieredStopAtLevel=1)" C1
    equal "$(compilers_of_steady -XX:-TieredCompilation)" C2
    equal "$(compilers_of_steady)" "C1 C2"
}

@test "a native method's wrapper is no compiler's" {
    contains "$(compiled_with -Xcomp -XX:CompileCommand=compileonly,java.lang.System::nanoTime)" \
        "none java.lang.System.nanoTime()"
}

@test "JVMCI's code is told from C2's" {
    [ "$JDK_VERSION" -ge 11 ] || skip "not for this JDK"
    equal "$(compilers_of_steady "${JVMCI[@]}" -XX:-UseJVMCICompiler -XX:-TieredCompilation)" C2
    [ "$JDK_VERSION" -eq 11 ] || return 0
    equal "$(compilers_of_steady "${JVMCI[@]}" -XX:+UseJVMCICompiler)" "C1 JVMCI"
}

start_warm() { # FLAG...
    start_service "${JAVA[@]}" -Xbatch -XX:CompileCommand=quiet '-XX:CompileCommand=dontinline,*.steady' "$@" \
        Service "spin 200"
}

attach_and_fold() {
    perf-jvm attach "$SERVICE_PID"
    start_perf "$SERVICE_PID"
    tell "spin 100"
    stop_perf
    fold
    share_is Service.steady Service.steady 100 <folded
}

@test "earlier code is coarse though another tool has set DebugNonSafepoints, or the agent has been there before" {
    start_warm
    perf-jvm attach "$SERVICE_PID"
    perf-jvm detach "$SERVICE_PID"
    jattach "$SERVICE_PID" load "$FIXTURES/libflagsetter.so" true
    attach_and_fold
    contains "$(cat messages)" "$COARSE"
}

@test "earlier code is not coarse if the JVM was started with DebugNonSafepoints" {
    start_warm -XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints
    attach_and_fold
    equal "$(count "$COARSE" <messages)" 0
}

@test "all code is coarse if the JVM was started with DebugNonSafepoints off" {
    record -- "${JAVA[@]}" "-agentpath:$AGENT" -XX:+UnlockDiagnosticVMOptions -XX:-DebugNonSafepoints "${CHAIN[@]}" 150
    fold
    contains "$(cat messages)" "$COARSE; start the JVM without that flag"
}
