/* Puts the lines in the terms of perf's records. */
#include "capture/perf/regions.h"

#include "base/procfs.h"

void regions_init(struct regions *regions, uint32_t pid) {
    *regions = (struct regions){.pid = pid};
    struct error ignored;
    if (!procfs_read((pid_t)pid, "maps", &regions->text, &ignored))
        buffer_clear(&regions->text);
    regions->rest = must_text(&regions->text);
}

void regions_deinit(struct regions *regions) {
    buffer_deinit(&regions->text);
    buffer_deinit(&regions->path);
}

bool regions_next(struct regions *regions, struct perf_mapping *region) {
    struct procfs_mapping line;
    if (!procfs_next_mapping(&regions->rest, "", &line))
        return false;
    buffer_clear(&regions->path);
    buffer_append(&regions->path, line.path, line.path_length);
    *region = (struct perf_mapping){.pid = regions->pid,
                                    .start = line.start,
                                    .size = line.end - line.start,
                                    .file_offset = line.offset,
                                    .inode = line.inode,
                                    .path = line.path_length ? must_text(&regions->path) : "//anon",
                                    .is_executable = line.is_executable};
    return true;
}
