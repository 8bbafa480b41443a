/* A marker's path is the one inside the process's mount namespace, and the pid in it that of its pid namespace. */
#include "profile/symbols/generated.h"

#include "base/cleanup.h"
#include "base/procfs.h"
#include "format/agent_folder.h"

/* A path that is there but closed to us counts too, so that the warning names the real obstacle. */
static bool may_exist(const char *path) {
    return !access(path, F_OK) || (errno == EACCES && strncmp(path, "/proc/", strlen("/proc/")) != 0);
}

/* The caller frees the result. NULL if it is nowhere. */
static char *find_dump(const struct generated_search *search, uint32_t pid, const char *recorded) {
    const char *name = strrchr(recorded, '/');
    const char *folder = name > recorded ? memrchr(recorded, '/', (size_t)(name - recorded)) : NULL;
    const char *with_folder = folder ? folder : name;
    AUTO_FREE char *root = must_format("/proc/%u/root", pid);
    /* The agent's folders have random names, which keep apart the many dumps that containers call jit-1.dump. */
    bool is_agents = !strncmp(with_folder, "/" AGENT_FOLDER_PREFIX, strlen("/" AGENT_FOLDER_PREFIX));
    const char *const places[][2] = {
        {search->jit_dir, with_folder},
        {search->jit_dir, name},
        {search->own_folder, is_agents ? with_folder : name},
        {is_agents ? "" : root, recorded},
        {is_agents ? root : "", recorded},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(places); i++) {
        char *path = places[i][0] ? must_format("%s%s", places[i][0], places[i][1]) : NULL;
        /* A folder that carries another agent's name holds another dump, whatever the pid. */
        bool is_other = path && is_agents && places[i][1] == name && strstr(path, AGENT_FOLDER_PREFIX) &&
                        !strstr(path, with_folder + 1);
        if (path && !is_other && may_exist(path))
            return path;
        free(path);
    }
    return NULL;
}

static bool is_still_running(const struct process *process, const struct dump_index *dump, const char *marker) {
    AUTO_FREE char *live = must_format("/proc/%u/root%s", process->pid, marker);
    return !access(live, F_OK) && procfs_own_id((pid_t)process->pid) == dump->header.pid;
}

/* Fills the map from a thread's id in the JVM's namespace to the one that perf saw. */
static void find_host_ids(const struct process *process, const struct dump_index *dump, const char *marker,
                          struct map *ids) {
    AUTO(buffer) struct buffer pairs = {0};
    AUTO_FREE char *kept =
        must_format("%.*s/" AGENT_FOLDER_THREAD_IDS, (int)(strrchr(dump->path, '/') - dump->path), dump->path);
    struct error ignored;
    if (!file_read(kept, &pairs, &ignored) && is_still_running(process, dump, marker))
        procfs_append_thread_ids((pid_t)process->pid, &pairs);
    for (char *at = must_text(&pairs);;) {
        unsigned long host = strtoul(at, &at, 10);
        unsigned long own = strtoul(at, &at, 10);
        if (!host)
            return;
        must_insert(ids, (uint32_t)own)->number = host;
    }
}

static void add_names_and_spans(struct process *process, const struct dump_index *dump, const char *marker,
                                struct threads *threads, struct span_set *spans) {
    if (!dump->is_timed)
        return;
    bool is_in_namespace = dump->header.pid != process->pid;
    AUTO(map) struct map host_ids = {0};
    if (is_in_namespace && dump->threads.count)
        find_host_ids(process, dump, marker, &host_ids);
    vector_for_each (thread, &dump->threads) {
        uint32_t tid = is_in_namespace ? (uint32_t)map_get(&host_ids, thread->tid).number : thread->tid;
        if (tid)
            threads_add_jvm_name(threads, process->pid, tid, thread->time, thread->name);
    }
    vector_for_each (span, &dump->spans) {
        uint32_t tid = is_in_namespace ? (uint32_t)map_get(&host_ids, span->tid).number : span->tid;
        span_set_add(spans, process->number, &(struct span){span->type, tid, span->period});
    }
}

/* At the same time, code leaves before other code arrives. */
static int compare_changes(const void *left, const void *right) {
    const struct dump_change *a = left, *b = right;
    if (a->time != b->time)
        return COMPARE(a->time, b->time);
    return a->is_arrival != b->is_arrival ? a->is_arrival - b->is_arrival : COMPARE(a->order, b->order);
}

static void enter_code(struct store *store, struct process *process) {
    VECTOR(struct dump_change) changes = {0};
    vector_for_each (dump, &process->dumps) {
        vector_for_each (change, &(*dump)->changes) {
            vector_push(&changes, *change);
        }
    }
    vector_sort(&changes, compare_changes);
    vector_for_each (change, &changes) {
        const struct history_entry *present =
            change->is_arrival ? NULL : history_find(&process->code, change->address, change->time, &PERIOD_ALWAYS);
        if (change->is_arrival || (present && present->value == change->code && present->start == change->address))
            history_put(&process->code, &store->memory, change->address, change->code->size, change->time,
                        change->is_arrival ? change->code : NULL);
    }
    free(changes.items);
}

void generated_load_dumps(struct store *store, struct process *process, const struct generated_search *search,
                          struct threads *threads, struct span_set *spans) {
    vector_for_each (marker, &process->markers) {
        AUTO_FREE char *path = find_dump(search, process->pid, *marker);
        struct dump_index *dump = path ? dump_index_create(store, path, &search->clock, process->is_jvm) : NULL;
        if (!path)
            store_warn(store,
                       "%s, the dump of process %u, is missing, so its generated code is not named; copy its "
                       "folder into %s, or name the place with --jit-dir",
                       *marker, process->pid, search->own_folder);
        if (dump) {
            vector_push(&process->dumps, dump);
            add_names_and_spans(process, dump, *marker, threads, spans);
        }
    }
    enter_code(store, process);
}

static void load_perf_map(struct process *process) {
    AUTO_FREE char *inside =
        must_format("/proc/%u/root/tmp/perf-%u.map", process->pid, procfs_own_id((pid_t)process->pid));
    AUTO_FREE char *outside = must_format("/tmp/perf-%u.map", process->pid);
    AUTO(file_view) struct file_view file;
    struct error ignored;
    if (!file_view_init(&file, inside, &ignored) && !file_view_init(&file, outside, &ignored))
        return;
    buffer_append(&process->perf_map_text, file.data, file.size);
    symbols_parse_perf_map(&process->perf_map, must_text(&process->perf_map_text));
}

const char *generated_perf_map_symbol(struct process *process, uint64_t address) {
    if (!process->has_tried_perf_map && !process->dumps.count)
        load_perf_map(process);
    process->has_tried_perf_map = true;
    const struct symbol *symbol = symbols_find(&process->perf_map, address);
    return symbol ? symbol->name : NULL;
}
