/* Reads a dump and its sidecar once, from start to end. */
#include "profile/symbols/dump_index.h"

#include "format/agent_folder.h"
#include "format/renames.h"
#include "format/sampling.h"
#include "profile/symbols/dump_tables.h"

uint64_t dump_index_time(const struct dump_index *dump, uint64_t timestamp) {
    bool counts_cycles = dump->header.flags & JITDUMP_FLAG_ARCH_TIMESTAMP;
    return counts_cycles && dump->is_timed ? perf_convert_cycles(&dump->clock.from_cycles, timestamp) : timestamp;
}

static void note_timestamp(struct dump_index *dump, const struct record *record) {
    if (record->timestamp > dump->last_timestamp)
        dump->last_timestamp = record->timestamp;
}

static void add_change(struct dump_index *dump, uint64_t timestamp, struct dump_code *code, uint64_t address,
                       bool is_arrival) {
    vector_push(&dump->changes,
                (struct dump_change){dump_index_time(dump, timestamp), address, code, dump->changes.count, is_arrival});
}

static void add_load(struct dump_index *dump, struct store *store, const struct jitdump_record *record,
                     const struct jitdump_record *debug) {
    const struct jitdump_load *load = &record->load.fields;
    struct dump_code *code = pool_allocate(&store->memory, sizeof *code);
    *code = (struct dump_code){.dump = dump,
                               .index = load->code_index,
                               .address = load->code_addr,
                               .size = load->code_size,
                               .name = record->load.name,
                               .bytes = record->load.code};
    if (debug->common.id == JIT_CODE_DEBUG_INFO && debug->debug.code_addr == code->address)
        code->rows = debug->debug.rows;
    must_insert(&dump->codes, code->index)->pointer = code;
    add_change(dump, record->common.timestamp, code, code->address, true);
}

static void add_move(struct dump_index *dump, const struct jitdump_record *record) {
    struct dump_code *code = map_get(&dump->codes, record->move.code_index).pointer;
    if (!code || code->size != record->move.code_size)
        return;
    add_change(dump, record->common.timestamp, code, record->move.old_code_addr, false);
    add_change(dump, record->common.timestamp, code, record->move.new_code_addr, true);
}

/* Returns when the dump ends: at its close record, or never. */
static uint64_t read_dump(struct dump_index *dump, struct store *store, struct record_reader *reader) {
    struct jitdump_record record, debug = {0};
    struct error error;
    enum record_status status;
    while ((status = jitdump_next(reader, &record, &error)) == RECORD_FOUND) {
        note_timestamp(dump, &record.common);
        if (record.common.id == JIT_CODE_CLOSE)
            return dump_index_time(dump, record.common.timestamp);
        if (record.common.id == JIT_CODE_DEBUG_INFO) {
            debug = record;
        } else if (record.common.id == JIT_CODE_MOVE) {
            add_move(dump, &record);
        } else if (record.common.id == JIT_CODE_LOAD) {
            add_load(dump, store, &record, &debug);
            debug.common.id = JIT_CODE_LOAD;
        }
    }
    if (status != RECORD_END)
        store_warn(store, "%s; the code before it is named, later code is not", error.text);
    return UINT64_MAX;
}

static void add_gap(struct dump_index *dump, uint64_t from, uint64_t until) {
    const struct period *last = dump->gaps.count ? &dump->gaps.items[dump->gaps.count - 1] : NULL;
    from = last && from < last->until ? last->until : from;
    if (from < until)
        vector_push(&dump->gaps, (struct period){from, until});
}

static void add_fact(struct dump_index *dump, struct store *store, const char *name, const char *value, uint64_t time) {
    if (!strcmp(name, SIDECAR_FACT_ATTACHED))
        dump->attach_end = time;
    else if (!strcmp(name, SIDECAR_FACT_MAIN))
        dump->main_name = store_string(store, value);
    else if (!strcmp(name, SIDECAR_FACT_FRAME_POINTERS))
        dump->lacks_frame_pointers = !strcmp(value, "no");
    else if (!strcmp(name, SIDECAR_FACT_COARSE_THROUGH))
        dump->coarse_through = strtoull(value, NULL, 10);
}

static void add_event(struct dump_index *dump, const struct span_event *event) {
    struct span span;
    if (span_pairing_take(&dump->pairing, event, &span) == SPAN_ENDED)
        vector_push(&dump->spans, span);
}

/* The name is copied, because it is needed also if nothing else of the sidecar is. */
static void add_thread(struct dump_index *dump, struct store *store, uint32_t tid, struct jvm_name name) {
    if (name.text)
        name.text = pool_text(&store->memory, pool_add_text(&store->memory, name.text));
    vector_push(&dump->threads, (struct dump_thread){tid, name});
}

static enum jvm_name_origin origin_of_thread(struct cursor rest) {
    return cursor_varint(&rest) == SIDECAR_THREAD_LIFELONG ? JVM_NAME_LIFELONG : JVM_NAME_FOUND;
}

static void add_renames(struct dump_index *dump, struct store *store, const struct record *record) {
    struct renames_reader reader = renames_reader_over(record);
    for (struct rename rename; renames_reader_next(&reader, &rename);) {
        enum jvm_name_origin origin = rename.is_by_itself ? JVM_NAME_OWN_CHOICE : JVM_NAME_GIVEN;
        add_thread(dump, store, rename.tid, (struct jvm_name){dump_index_time(dump, rename.time), rename.name, origin});
    }
}

/* The sidecar is written first, so the code may be missing from the dump. */
static void add_to_code(struct dump_index *dump, const struct sidecar_record *record) {
    struct dump_code *code = map_get(&dump->codes, record->numbers[0]).pointer;
    if (!code)
        return;
    if (record->common.id == SIDECAR_INLINES)
        code->inlines = record->rest;
    else if (record->common.id == SIDECAR_RULES)
        code->rule_rows = record->rest;
    else
        add_change(dump, record->common.timestamp, code, code->address, false);
}

static void add_compilers(struct dump_index *dump, struct cursor entries) {
    uint64_t index;
    enum compiler compiler;
    while (sidecar_next_compiler(&entries, &index, &compiler)) {
        struct dump_code *code = map_get(&dump->codes, index).pointer;
        if (code)
            code->compiler = compiler;
    }
}

static void add_pauses(struct dump_index *dump, const struct record *record) {
    struct cursor rest = record->payload;
    uint64_t end = record->timestamp;
    for (struct period pause; sampling_next_pause(&rest, &end, &pause);)
        vector_push(&dump->pauses,
                    (struct period){dump_index_time(dump, pause.from), dump_index_time(dump, pause.until)});
}

static void add_sidecar_record(struct dump_index *dump, struct store *store, const struct sidecar_record *record) {
    uint64_t number = record->numbers[0];
    uint64_t time = dump_index_time(dump, record->common.timestamp);
    note_timestamp(dump, &record->common);
    switch (record->common.id) {
    case SIDECAR_FACT:
        add_fact(dump, store, record->texts[0], record->texts[1], time);
        break;
    case SIDECAR_INLINES:
        add_to_code(dump, record);
        dump->described_through = number;
        break;
    case SIDECAR_UNLOAD:
    case SIDECAR_RULES:
        add_to_code(dump, record);
        break;
    case SIDECAR_COMPILERS:
        add_compilers(dump, record->rest);
        break;
    case SIDECAR_THREAD:
        add_thread(dump, store, (uint32_t)number,
                   (struct jvm_name){time, record->texts[0], origin_of_thread(record->rest)});
        break;
    case SIDECAR_RENAMES:
        add_renames(dump, store, &record->common);
        break;
    case SIDECAR_NAMES_END:
        dump->names_end = time;
        break;
    case SIDECAR_EVENT:
        add_event(dump, &(struct span_event){number, (uint32_t)record->numbers[1], time, record->rest});
        break;
    case SIDECAR_PAUSES:
        add_pauses(dump, &record->common);
        break;
    case SIDECAR_SAMPLING:
        dump->has_samples = true;
        break;
    case SIDECAR_GAP:
        add_gap(dump, dump_index_time(dump, number), time);
        break;
    default:
        break;
    }
}

static void read_sidecar(struct dump_index *dump, struct store *store, const char *path, struct cursor bytes) {
    struct record_reader reader;
    struct sidecar_state state;
    struct error error;
    if (!sidecar_reader_init(&reader, &state, path, bytes, &error)) {
        store_warn(store, "%s; there are no inlined frames or whole thread names without it", error.text);
        return;
    }
    if (reader.header.timestamp != dump->header.timestamp) {
        store_warn(store, "%s belongs to another dump, and is not used", path);
        return;
    }
    dump->has_sidecar = true;
    dump->is_jvm = true;
    dump->sidecar_records = reader;
    struct sidecar_record record;
    enum record_status status;
    while ((status = sidecar_next(&reader, &record, &error)) == RECORD_FOUND)
        add_sidecar_record(dump, store, &record);
    if (status == RECORD_END)
        dump->described_through = UINT64_MAX;
    else
        store_warn(store, "%s; later code has no inlined frames", error.text);
    dump->stop_reason = state.stop_reason;
    if (state.stop_reason != SIDECAR_RUNNING && state.stop_reason != SIDECAR_EXITED)
        add_gap(dump, dump_index_time(dump, state.stop_time), UINT64_MAX);
}

static void map_sidecar(struct dump_index *dump, struct store *store) {
    const char *name = strrchr(dump->path, '/');
    int folder_length = name ? (int)(name + 1 - dump->path) : 0;
    dump->sidecar_path = must_format("%.*s" AGENT_FOLDER_SIDECAR, folder_length, dump->path, dump->header.pid);
    const char *path = dump->sidecar_path;
    struct error error;
    if (rooted_path_view(&dump->sidecar, path, dump->rules, &error))
        read_sidecar(dump, store, path, cursor_over(dump->sidecar.data, dump->sidecar.size));
    else if (error.system_code != ENOENT)
        store_warn(store, "%s; there are no inlined frames or whole thread names without it", error.text);
}

/* With NULL for the sidecar's bytes, it is looked for beside the dump. */
static struct dump_index *load(struct dump_index *dump, struct store *store, struct cursor file,
                               const struct cursor *sidecar) {
    struct record_reader reader;
    struct error error;
    if (!record_reader_init(&reader, &jitdump_format, dump->path, file, &error)) {
        store_warn(store, "%s; its code is not named", error.text);
        dump_index_destroy(dump);
        return NULL;
    }
    dump->header = reader.header;
    dump->is_timed = dump->header.flags & JITDUMP_FLAG_ARCH_TIMESTAMP ? dump->clock.from_cycles.multiplier != 0
                                                                      : dump->clock.is_monotonic;
    uint64_t end = read_dump(dump, store, &reader);
    if (sidecar)
        read_sidecar(dump, store, "sidecar", *sidecar);
    else
        map_sidecar(dump, store);
    /* Without a sidecar, nothing tells an exit from a detach. */
    if (!dump->has_sidecar)
        add_gap(dump, end, UINT64_MAX);
    map_deinit(&dump->codes);
    dump_index_release_pages(dump);
    return dump;
}

struct dump_index *dump_index_create(struct store *store, const char *path, struct file_view file,
                                     struct rooted_rules rules, const struct dump_clock *clock, bool is_jvm) {
    struct dump_index *dump = must_create(struct dump_index);
    *dump = (struct dump_index){
        .path = must(strdup(path)), .file = file, .rules = rules, .clock = *clock, .is_jvm = is_jvm};
    return load(dump, store, cursor_over(file.data, file.size), NULL);
}

struct dump_index *dump_index_create_from_bytes(struct store *store, const char *path, struct cursor file,
                                                struct cursor sidecar, const struct dump_clock *clock) {
    struct dump_index *dump = must_create(struct dump_index);
    *dump = (struct dump_index){.path = must(strdup(path)), .clock = *clock};
    return load(dump, store, file, &sidecar);
}

void dump_index_destroy(struct dump_index *dump) {
    if (!dump)
        return;
    dump_tables_close(dump);
    free(dump->path);
    free(dump->sidecar_path);
    file_view_deinit(&dump->file);
    file_view_deinit(&dump->sidecar);
    free(dump->changes.items);
    free(dump->gaps.items);
    free(dump->threads.items);
    free(dump->spans.items);
    free(dump->pauses.items);
    span_pairing_deinit(&dump->pairing);
    map_deinit(&dump->host_ids);
    map_deinit(&dump->method_frames);
    map_deinit(&dump->kept_methods);
    map_deinit(&dump->method_answers);
    free(dump);
}

void dump_index_release_pages(const struct dump_index *dump) {
    file_view_release_pages(&dump->file);
    file_view_release_pages(&dump->sidecar);
}

bool dump_index_is_in_gap(const struct dump_index *dump, uint64_t time, struct period *valid) {
    if (!dump->is_timed)
        return dump->has_sidecar && dump->gaps.count;
    size_t rank = vector_rank(&dump->gaps, from, time);
    if (rank < dump->gaps.count)
        period_cut(valid, time, dump->gaps.items[rank].from);
    if (!rank)
        return false;
    struct period gap = dump->gaps.items[rank - 1];
    period_cut(valid, time, gap.from);
    period_cut(valid, time, gap.until);
    return period_holds(gap, time);
}
