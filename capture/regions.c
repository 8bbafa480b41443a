/* A line is "START-END PERMISSIONS OFFSET DEVICE INODE PATH". */
#include "capture/regions.h"

#include "base/procfs.h"

void regions_init(struct regions *regions, uint32_t pid) {
    *regions = (struct regions){.pid = pid};
    struct error ignored;
    if (procfs_read((pid_t)pid, "maps", &regions->text, &ignored))
        regions->rest = must_text(&regions->text);
}

void regions_deinit(struct regions *regions) {
    buffer_deinit(&regions->text);
}

static char *next_field(char **line) {
    char *field = strsep(line, " ");
    return *line ? field : NULL;
}

bool regions_next(struct regions *regions, struct perf_mapping *region) {
    enum { RANGE, PERMISSIONS, OFFSET, DEVICE, FIELD_COUNT };
    char *line = strsep(&regions->rest, "\n");
    char *fields[FIELD_COUNT];
    for (size_t i = 0; i < FIELD_COUNT; i++) {
        fields[i] = next_field(&line);
        if (!fields[i])
            return false;
    }
    char *end;
    *region = (struct perf_mapping){.pid = regions->pid, .is_executable = strchr(fields[PERMISSIONS], 'x')};
    region->start = strtoull(fields[RANGE], &end, 16);
    region->size = strtoull(end + (*end == '-'), NULL, 16) - region->start;
    region->file_offset = strtoull(fields[OFFSET], NULL, 16);
    region->inode = strtoull(line, &end, 10);
    end += strspn(end, " ");
    region->path = *end ? end : "//anon";
    return true;
}
