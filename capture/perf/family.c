/* Each processor has its own buffer, so a process's records can come before that of its fork. /proc is asked then. */
#include "capture/perf/family.h"

#include "base/cleanup.h"
#include "base/memory.h"
#include "base/procfs.h"

enum { STRANGER = 1, MEMBER = 2 };

void family_deinit(struct family *family) {
    map_deinit(&family->members);
}

static uint32_t parent_of(uint32_t pid) {
    AUTO(buffer) struct buffer status = {0};
    struct error ignored;
    procfs_read((pid_t)pid, "status", &status, &ignored);
    return (uint32_t)procfs_number(buffer_text(&status), "PPid", 1);
}

void family_add_fork(struct family *family, uint32_t pid, uint32_t parent) {
    if (!family->head || family->is_head_alone || pid == parent)
        return;
    bool is_member = family_has(family, parent);
    must_insert(&family->members, pid)->number = is_member ? MEMBER : STRANGER;
}

bool family_has(struct family *family, uint32_t pid) {
    if (!family->head || pid == family->head)
        return true;
    if (family->is_head_alone)
        return false;
    if (!map_get(&family->members, pid).number) {
        must_insert(&family->members, pid)->number = STRANGER;
        family_add_fork(family, pid, parent_of(pid));
    }
    return map_get(&family->members, pid).number == MEMBER;
}
