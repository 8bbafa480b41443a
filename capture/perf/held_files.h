/* Holds open the files that the recorded processes have mapped, so that they can be read after they are deleted or
 * replaced, or their container has gone. */
#pragma once

#include "base/pool.h"
#include "format/perf_records.h"

/* A zeroed struct holds none. */
struct held_files {
    struct pool keys;
    VECTOR(struct held_file) files; /* by the key's number */
};

void held_files_deinit(struct held_files *held);

/* Call it soon after the mapping was made, while the process may still be there. */
void held_files_add(struct held_files *held, const struct perf_mapping *mapping);

/* Lets go of those that have not been added since this time, by clock_now. */
void held_files_release(struct held_files *held, uint64_t time);

/* For struct mapped_files. A file that has been written to since it was added counts as missing. */
int held_files_find(void *held, const char *path, uint64_t identity);
