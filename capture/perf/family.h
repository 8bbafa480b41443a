/* One process and those that it starts, for picking their records out of the whole system's. */
#pragma once

#include "base/map.h"

/* A zeroed struct holds every process. */
struct family {
    uint32_t head;
    bool is_head_alone; /* those that it starts do not count */
    struct map members; /* by pid: 1 for no, 2 for yes */
};

void family_deinit(struct family *family);
void family_add_fork(struct family *family, uint32_t pid, uint32_t parent);
bool family_has(struct family *family, uint32_t pid);
