/* The records are dated 0, as perf dates its own. */
#include "capture/perf/snapshot.h"

#include <dirent.h>

#include "base/cleanup.h"
#include "base/procfs.h"
#include "capture/perf/regions.h"
#include "format/perf_encode.h"

struct snapshot {
    struct held_files *held;
    const struct perf_event *event;
    struct buffer *records;
    uint32_t pid;
};

static void for_each_id(const char *folder, struct snapshot *snapshot, void (*action)(struct snapshot *, uint32_t)) {
    DIR *entries = opendir(folder);
    if (!entries)
        return;
    for (const struct dirent *entry; (entry = readdir(entries));) {
        uint32_t id = (uint32_t)strtoul(entry->d_name, NULL, 10);
        if (id)
            action(snapshot, id);
    }
    closedir(entries);
}

static void add_thread(struct snapshot *snapshot, uint32_t tid) {
    AUTO_FREE char *file = must_format("task/%u/comm", tid);
    AUTO(buffer) struct buffer name = {0};
    struct error ignored;
    if (!procfs_read((pid_t)snapshot->pid, file, &name, &ignored) || !name.size)
        return;
    name.size--; /* the line end */
    struct perf_task task = {.pid = snapshot->pid, .tid = tid, .name = buffer_text(&name)};
    perf_encode_name(snapshot->records, snapshot->event, &task, 0);
}

static void add_process(struct snapshot *snapshot, uint32_t pid) {
    snapshot->pid = pid;
    AUTO_FREE char *tasks = must_format("/proc/%u/task", pid);
    if (snapshot->event)
        for_each_id(tasks, snapshot, add_thread);
    AUTO(regions) struct regions regions;
    regions_init(&regions, pid);
    for (struct perf_mapping region; regions_next(&regions, &region);) {
        if (snapshot->held)
            held_files_add(snapshot->held, &region);
        if (snapshot->event && region.is_executable)
            perf_encode_mapping(snapshot->records, snapshot->event, &region, 0);
    }
}

void snapshot_take(pid_t pid, struct held_files *held, const struct perf_event *event, struct buffer *records) {
    struct snapshot snapshot = {held, event, records, 0};
    if (pid)
        add_process(&snapshot, (uint32_t)pid);
    else
        for_each_id("/proc", &snapshot, add_process);
}
