#!/usr/bin/env bats
# JDK 17.0.3 frees a replaced method, and leaves its id pointing to that memory.
load ../../helpers
load ../../attaching

@test "the sampler is suspended while the methods in the stacks that it has taken are freed" {
    start_service "$PEER_TOOLS/jdk-17.0.3/bin/java" -cp "$FIXTURES/classes" -Xmx64m -XX:+UseSerialGC \
        "-agentpath:$FIXTURES/libsuspender.so" "-javaagent:$FIXTURES/redefiner.jar" \
        "-agentpath:$AGENT=dir=out,quiet,wall=1ms" Editions
    echo "outrun 200" >&"$SERVICE_INPUT"
    finish_undisturbed
    contains "$(perf-jvm dump out/*/*.sidecar)" third
}
