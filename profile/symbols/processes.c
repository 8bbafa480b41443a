/* Address spaces over time. */
#include "profile/symbols/processes.h"

#include <fnmatch.h>

#include "base/cleanup.h"

void processes_deinit(struct processes *processes) {
    vector_for_each (entry, &processes->list) {
        struct process *process = *entry;
        vector_for_each (dump, &process->dumps) {
            dump_index_destroy(*dump);
        }
        free(process->dumps.items);
        free(process->markers.items);
        history_deinit(&process->mappings);
        history_deinit(&process->code);
        buffer_deinit(&process->perf_map_text);
        symbols_deinit(&process->perf_map);
        map_deinit(&process->locations);
    }
    free(processes->list.items);
    dump_tables_in_use_deinit(&processes->tables_in_use);
    map_deinit(&processes->by_pid);
}

static struct process *begin(struct processes *processes, uint32_t pid, uint64_t time, struct process *parent) {
    struct process *process = pool_allocate(&processes->store->memory, sizeof *process);
    union map_value *latest = must_insert(&processes->by_pid, pid);
    *process = (struct process){.all = processes,
                                .pid = pid,
                                .number = (uint32_t)processes->list.count,
                                .start_time = time,
                                .earlier = latest->pointer,
                                .parent = parent};
    vector_push(&processes->list, process);
    latest->pointer = process;
    return process;
}

struct process *processes_find(struct processes *processes, uint32_t pid, uint64_t time) {
    struct process *process = map_get(&processes->by_pid, pid).pointer;
    if (!process)
        return begin(processes, pid, 0, NULL);
    while (process->start_time > time && process->earlier)
        process = process->earlier;
    return process;
}

void processes_fork(struct processes *processes, uint32_t pid, uint32_t parent_pid, uint64_t time) {
    /* perf makes up a fork, at time 0, for each process that is already running, and then lists its mappings. */
    if (pid != parent_pid && time)
        begin(processes, pid, time, processes_find(processes, parent_pid, time));
}

void processes_exec(struct processes *processes, uint32_t pid, uint64_t time) {
    if (time)
        begin(processes, pid, time, NULL);
}

bool processes_is_marker(const char *path) {
    const char *name = strrchr(path, '/');
    return name && (!fnmatch("/jit-[0-9]*.dump", name, 0) || !fnmatch("/jit-[0-9]*.dump (deleted)", name, 0));
}

static bool is_anonymous(const char *path) {
    static const char *const prefixes[] = {
        "//anon", "/anon_hugepage", "/dev/zero", "/memfd:", "/SYSV", "[anon", "[heap]", "[stack"};
    for (size_t i = 0; i < ARRAY_LENGTH(prefixes); i++)
        if (!strncmp(path, prefixes[i], strlen(prefixes[i])))
            return true;
    return !*path;
}

static void add_marker(struct processes *processes, struct process *process, const char *path) {
    struct pool *memory = &processes->store->memory;
    const char *ending = strstr(strrchr(path, '/'), ".dump");
    const char *marker = pool_text(memory, pool_add(memory, path, (size_t)(ending - path) + strlen(".dump")));
    vector_for_each (known, &process->markers) {
        if (*known == marker)
            return;
    }
    vector_push(&process->markers, marker);
}

void processes_map(struct processes *processes, struct images *images, const struct perf_mapping *mapping,
                   uint64_t time) {
    struct process *process = processes_find(processes, mapping->pid, time);
    struct pool *memory = &processes->store->memory;
    bool is_marker = processes_is_marker(mapping->path);
    if (is_marker)
        add_marker(processes, process, mapping->path);
    if (is_marker || !mapping->is_executable) {
        history_put(&process->mappings, memory, mapping->start, mapping->size, time, NULL);
    } else if (is_anonymous(mapping->path)) {
        /* Each time the code cache grows, the kernel reports all of it again. */
        static struct mapping anonymous;
        history_fill(&process->mappings, memory, mapping->start, mapping->size, time, &anonymous);
    } else {
        struct mapping *entry = pool_allocate(memory, sizeof *entry);
        *entry = (struct mapping){images_add(images, mapping), mapping->file_offset};
        process->is_jvm |= entry->image->is_jvm;
        if (entry->image->is_jvm)
            process->jvm_library = entry->image->path;
        history_put(&process->mappings, memory, mapping->start, mapping->size, time, entry);
    }
}
