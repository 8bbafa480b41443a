#!/usr/bin/env bats
# alloc, against the bytes that the JVM itself has counted.
load ../helpers

# The agent samples less often on so slow a machine, and says by how much. The tolerance is four standard deviations.
@test "alloc gives each site its bytes" {
    record_there -F 49 -e alloc=64K -- "${PLAIN[@]}" -Xmx256m Heap 'sites 96' 'exit 0'
    there cat allocated >counted
    fold --event alloc
    interval=$(sed -n 's/.* a sample only every \([0-9]*\) bytes.*/\1/p' messages)
    holds "${interval:=65536} <= 2 ^ 24"
    for site in tiny medium large huge '[a-z]*'; do
        truth=$(grep "^$site " counted | samples)
        sampled=$(grep -E ";Heap\.${site}_...;\[new " folded | samples)
        holds "$truth > 0 && $sampled > 0 && ($sampled / $truth - 1) ^ 2 <= 4 ^ 2 * $interval / $truth"
    done
    share_is ';Heap.large_[j];' ';Heap.large_[j];[new byte[]] ' 99 <folded
}
