#!/usr/bin/env bats
# The method table, where the agent learns late or cannot write.
load ../helpers

# The meddler gives the agent a table of functions of its own, so its hooks are passed by.
@test "a redefinition whose return is not heard leaves the time in doubt unnamed" {
    perf record -q -N -k1 -e cpu-clock -F 999 --call-graph dwarf,8192 -- "${JAVA[@]}" -Xint \
        "-agentpath:$FIXTURES/libmeddler.so=$AGENT,dir=.,quiet,unwind" "-javaagent:$FIXTURES/redefiner.jar" \
        Redefiner Unsorted "$FIXTURES/moved/Unsorted.class"
    fold --lines
    share_is ";Unsorted.run:" "Redefiner.main:$(line_of before)_[j]" 100 <folded
    equal "$(perf-jvm dump ./*/*.sidecar | count ' class .*LUnsorted;')" 2
}

@test "after a full disk the table is declared void, and written again" {
    start_on_full_disk "${JAVA[@]}" "-agentpath:$AGENT=dir=disk,interpreter" -Xbatch Service
    for class in Fill{1..40}; do tell "load $class 1"; done
    eventually grep -q 'No space left' service.err
    rm "$DISK/filler"
    is_written_again() {
        tell "load Fresh$RANDOM 20"
        perf-jvm dump "$DISK"/*/*.sidecar | awk '$2 == "vacated" { is_void = 1 } is_void && $2 == "gap" { has_ended = 1 }
            has_ended && /signature=Ljava.lang.Void;/ { found = 1 } END { exit !found }'
    }
    eventually is_written_again
    finish_service
}
