/* A marker's path is the one inside the process's mount namespace, and the pid in it that of its pid namespace. */
#include "profile/symbols/generated.h"

#include "base/cleanup.h"
#include "base/procfs.h"
#include "format/agent_folder.h"

#define MEGABYTE (1ULL << 20)
#define LARGEST_DUMP (65536 * MEGABYTE) /* or sidecar; they are mapped */
#define LARGEST_PERF_MAP (1024 * MEGABYTE)
#define LARGEST_THREAD_IDS (16 * MEGABYTE)

/* Where a dump may be. */
struct dump_place {
    const char *folder; /* NULL if there is no such place */
    const char *rest;
    bool is_users; /* the user put it there; otherwise the process did, and is not trusted */
};

/* The user as whom the process makes files; any, if it has gone. */
static uid_t user_of(const struct process *process) {
    AUTO(buffer) struct buffer status = {0};
    struct error ignored;
    if (!procfs_read((pid_t)process->pid, "status", &status, &ignored))
        return ROOT_ANY_OWNER;
    return (uid_t)procfs_number(buffer_text(&status), "Uid", 4);
}

/* The pid may be another process's by now, so its user counts only while it maps the dump. */
static uid_t owner_of_dump(const struct process *process, const char *marker) {
    AUTO(buffer) struct buffer maps = {0};
    struct error ignored;
    if (!procfs_read((pid_t)process->pid, "maps", &maps, &ignored))
        return ROOT_ANY_OWNER;
    return strstr(buffer_text(&maps), marker) ? user_of(process) : ROOT_ANY_OWNER;
}

/* The first place that has anything under that name decides. NULL, with a warning, if there is no usable dump. */
static struct dump_index *load_dump(struct store *store, const struct process *process,
                                    const struct generated_search *search, const char *marker) {
    const char *name = strrchr(marker, '/');
    const char *folder = name > marker ? memrchr(marker, '/', (size_t)(name - marker)) : NULL;
    const char *with_folder = folder ? folder : name;
    AUTO_FREE char *root = must_format("/proc/%u/root", process->pid);
    /* The agent's folders have random names, which keep apart the many dumps that containers call jit-1.dump. */
    bool is_agents = !strncmp(with_folder, "/" AGENT_FOLDER_PREFIX, strlen("/" AGENT_FOLDER_PREFIX));
    const struct dump_place places[] = {
        {search->jit_dir, with_folder, true},
        {search->jit_dir, name, true},
        {search->own_folder, is_agents ? with_folder : name, true},
        {is_agents ? "" : root, marker, false},
        {is_agents ? root : "", marker, false},
    };
    for (const struct dump_place *place = places; place < places + ARRAY_LENGTH(places); place++) {
        if (!place->folder)
            continue;
        AUTO_FREE char *path = must_format("%s%s", place->folder, place->rest);
        /* A folder that carries another agent's name holds another dump, whatever the pid. */
        if (is_agents && place->rest == name && strstr(path, AGENT_FOLDER_PREFIX) && !strstr(path, with_folder + 1))
            continue;
        uid_t owner = place->is_users ? ROOT_ANY_OWNER : owner_of_dump(process, marker);
        struct rooted_rules rules = {{owner, LARGEST_DUMP}, .may_be_link = place->is_users};
        struct file_view file;
        struct error error;
        if (rooted_path_view(&file, path, rules, &error))
            return dump_index_create(store, path, file, rules, &search->clock, process->is_jvm);
        if (error.system_code == ENOENT)
            continue;
        store_warn(store, "%s; its code is not named%s", error.text,
                   error.system_code == EACCES ? "; run perf-jvm as the JVM's user or as root" : "");
        return NULL;
    }
    store_warn(store,
               "%s, the dump of process %u, is missing, so its generated code is not named; copy its folder into %s, "
               "or name the place with --jit-dir",
               marker, process->pid, search->own_folder);
    return NULL;
}

static bool is_still_running(const struct process *process, const struct dump_index *dump, const char *marker) {
    AUTO(root) struct root root;
    struct error ignored;
    if (!root_init(&root, (pid_t)process->pid, &ignored))
        return false;
    AUTO_CLOSE int found = root_find(&root, marker);
    return found >= 0 && procfs_own_id((pid_t)process->pid) == dump->header.pid;
}

static bool read_kept_ids(struct store *store, const struct dump_index *dump, struct buffer *pairs) {
    AUTO_FREE char *path =
        must_format("%.*s/" AGENT_FOLDER_THREAD_IDS, (int)(strrchr(dump->path, '/') - dump->path), dump->path);
    struct rooted_rules rules = dump->rules;
    rules.limits.largest_size = LARGEST_THREAD_IDS;
    AUTO(file_view) struct file_view file;
    struct error error;
    if (rooted_path_view(&file, path, rules, &error)) {
        buffer_append(pairs, file.data, file.size);
        return true;
    }
    if (error.system_code != ENOENT)
        store_warn(store, "%s; without it, only threads that still run have whole names", error.text);
    return false;
}

/* Fills the map from a thread's id in the JVM's namespace to the one that perf saw. */
static void find_host_ids(const struct process *process, const struct dump_index *dump, const char *marker,
                          struct map *ids) {
    AUTO(buffer) struct buffer pairs = {0};
    if (!read_kept_ids(process->all->store, dump, &pairs) && is_still_running(process, dump, marker))
        procfs_append_thread_ids((pid_t)process->pid, &pairs);
    for (char *at = must_text(&pairs);;) {
        unsigned long host = strtoul(at, &at, 10);
        unsigned long own = strtoul(at, &at, 10);
        if (!host)
            return;
        must_insert(ids, (uint32_t)own)->number = host;
    }
}

/* Once renames go unwritten, only a name that cannot change still holds. */
static void add_name(struct threads *threads, const struct dump_index *dump, uint32_t pid, uint32_t tid,
                     struct jvm_name name) {
    bool ends = dump->names_end && name.origin != JVM_NAME_LIFELONG;
    if (ends && name.time >= dump->names_end)
        return;
    threads_add_jvm_name(threads, pid, tid, name);
    if (ends)
        threads_add_jvm_name(threads, pid, tid, (struct jvm_name){.time = dump->names_end});
}

uint32_t generated_thread_id(const struct process *process, const struct dump_index *dump, uint32_t own_id) {
    enum { ID_BITS = 22 }; /* the kernel's ids have no more */
    if (dump->header.pid == process->pid)
        return own_id;
    uint32_t id = (uint32_t)map_get(&dump->host_ids, own_id).number;
    return id ? id : UINT32_C(1) << 31 | process->number << ID_BITS | own_id;
}

/* The times of a pause's events differ a little from its own. Theirs count, as "perf-jvm events" shows them. */
static void add_pause(struct span_set *spans, const struct process *process, struct period pause) {
    const struct span_type *type = span_type_of_event(EVENT_GARBAGE_COLLECTION_START);
    struct period next = {.until = pause.from};
    if (!span_set_next(spans, type, process->number, &next) || next.from >= pause.until)
        span_set_add(spans, process->number, &(struct span){type, 0, pause});
}

static void add_names_and_spans(struct process *process, struct dump_index *dump, const char *marker,
                                struct threads *threads, struct span_set *spans, struct period spanned) {
    if (!dump->is_timed)
        return;
    if (dump->header.pid != process->pid && dump->threads.count)
        find_host_ids(process, dump, marker, &dump->host_ids);
    vector_for_each (thread, &dump->threads) {
        uint32_t tid = generated_thread_id(process, dump, thread->tid);
        if (dump->has_samples)
            threads_add(threads, tid);
        add_name(threads, dump, process->pid, tid, thread->name);
    }
    vector_for_each (span, &dump->spans) {
        uint32_t tid = generated_thread_id(process, dump, span->tid);
        if (period_length(period_common(span->period, spanned)))
            span_set_add(spans, process->number, &(struct span){span->type, tid, span->period});
    }
    vector_for_each (pause, &dump->pauses) {
        if (period_length(period_common(*pause, spanned)))
            add_pause(spans, process, *pause);
    }
}

/* At the same time, code leaves before other code arrives. */
static int compare_changes(const void *left, const void *right) {
    const struct dump_change *a = left, *b = right;
    if (a->time != b->time)
        return COMPARE(a->time, b->time);
    return a->is_arrival != b->is_arrival ? a->is_arrival - b->is_arrival : COMPARE(a->order, b->order);
}

static void enter_change(struct store *store, struct history *history, const struct dump_change *change) {
    struct dump_code *code = change->code;
    uint64_t time = change->time > code->dump->attach_end ? change->time : code->dump->attach_end;
    if (change->is_arrival) {
        history_put(history, &store->memory, change->address, code->size, time, code);
        return;
    }
    const struct history_entry *present = history_find(history, change->address, time, &PERIOD_ALWAYS);
    if (present && present->value == code && present->start == change->address)
        history_put(history, &store->memory, change->address, code->size, time, NULL);
}

static void enter_code(struct store *store, struct process *process) {
    VECTOR(struct dump_change) changes = {0};
    vector_for_each (dump, &process->dumps) {
        vector_for_each (change, &(*dump)->changes) {
            vector_push(&changes, *change);
        }
        free((*dump)->changes.items);
        memset(&(*dump)->changes, 0, sizeof(*dump)->changes);
    }
    vector_sort(&changes, compare_changes);
    vector_for_each (change, &changes) {
        enter_change(store, &process->code, change);
    }
    free(changes.items);
}

void generated_load_dumps(struct store *store, struct process *process, const struct generated_search *search,
                          struct threads *threads, struct span_set *spans) {
    vector_for_each (marker, &process->markers) {
        struct dump_index *dump = load_dump(store, process, search, *marker);
        if (dump) {
            dump->in_use = &process->all->tables_in_use;
            vector_push(&process->dumps, dump);
            add_names_and_spans(process, dump, *marker, threads, spans, search->spanned);
        }
    }
    enter_code(store, process);
}

/* False if nothing is there. Anyone may write to /tmp, so a link is never followed. */
static bool try_perf_map(struct process *process, const char *path, uid_t owner) {
    AUTO(file_view) struct file_view file;
    struct error error;
    if (rooted_path_view(&file, path, (struct rooted_rules){.limits = {owner, LARGEST_PERF_MAP}}, &error)) {
        buffer_append(&process->perf_map_text, file.data, file.size);
        symbols_parse_perf_map(&process->perf_map, must_text(&process->perf_map_text));
        return true;
    }
    if (error.system_code == ENOENT)
        return false;
    store_warn(process->all->store, "%s; the code of process %u is not named from it", error.text, process->pid);
    return true;
}

static void load_perf_map(struct process *process) {
    AUTO_FREE char *inside =
        must_format("/proc/%u/root/tmp/perf-%u.map", process->pid, procfs_own_id((pid_t)process->pid));
    AUTO_FREE char *outside = must_format("/tmp/perf-%u.map", process->pid);
    if (!try_perf_map(process, inside, user_of(process)))
        try_perf_map(process, outside, ROOT_ANY_OWNER);
}

const char *generated_perf_map_symbol(struct process *process, uint64_t address) {
    if (!process->has_tried_perf_map && !process->dumps.count)
        load_perf_map(process);
    process->has_tried_perf_map = true;
    const struct symbol *symbol = symbols_find(&process->perf_map, address);
    return symbol ? symbol->name : NULL;
}
