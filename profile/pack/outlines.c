/* An event or a process is the same in two packs if all that they say of it is. Two that are alike in one pack stay
 * two. Events add up, but of a snapshot only the latest of each process counts. */
#include "profile/pack/outlines.h"

#include <ctype.h>

#include "base/cleanup.h"
#include "profile/pack/event_join.h"

/* The reading of one pack's outline. It is checked whole before the catalog is changed. */
struct reading {
    struct outlines *outlines;
    struct store *store;
    struct pack_file *file;
    struct cursor *columns;
    bool is_trial;
    struct pool keys;            /* of its events and processes */
    VECTOR(uint32_t) key_counts; /* in the same order */
};

static void reading_deinit(struct reading *reading) {
    pool_deinit(&reading->keys);
    free(reading->key_counts.items);
}

void outlines_deinit(struct outlines *outlines) {
    pool_deinit(&outlines->events);
    pool_deinit(&outlines->processes);
    map_deinit(&outlines->listed_jvms);
    map_deinit(&outlines->latest_snapshots);
    free(outlines->all_warnings.items);
    pool_deinit(&outlines->warning_shapes);
    free(outlines->warnings.items);
    pack_content_deinit(&outlines->content);
}

static uint32_t read_below(struct cursor *column, uint64_t limit) {
    uint64_t number = cursor_varint(column);
    if (number < limit)
        return (uint32_t)number;
    cursor_fail(column);
    return 0;
}

static uint32_t read_name(struct reading *reading, struct cursor *column) {
    return store_string(reading->store, cursor_string(column));
}

static const char *read_text(struct reading *reading, struct cursor *column) {
    return store_text(reading->store, read_name(reading, column));
}

/* The number in `known` of what the bytes from `start` to `end` describe. */
static uint32_t identify(struct reading *reading, struct pool *known, const uint8_t *start, const uint8_t *end) {
    AUTO(buffer) struct buffer key = {0};
    buffer_append(&key, start, (size_t)(end - start));
    must_succeed(!key.failed);
    uint32_t *count = vector_at(&reading->key_counts, pool_add(&reading->keys, key.data, key.size));
    (*count)++;
    buffer_append_varint(&key, *count);
    must_succeed(!key.failed);
    return pool_add(known, key.data, key.size);
}

/* One that a later release has added is shown as a plain number. */
static const char *known_unit(const char *text) {
    return !strcmp(text, "nanoseconds") || !strcmp(text, "bytes") ? text : "count";
}

static void read_event(struct reading *reading, struct cursor *column) {
    const uint8_t *start = column->at;
    struct sample_event event = {0};
    event.name = read_text(reading, column);
    event.quantity = read_text(reading, column);
    event.unit = known_unit(read_text(reading, column));
    uint64_t flags = cursor_varint(column);
    event.counts_weight = flags & PACK_COUNTS_WEIGHT;
    event.is_cpu = flags & PACK_IS_CPU;
    event.is_snapshot = flags & PACK_IS_SNAPSHOT;
    const uint8_t *end = column->at;
    struct pack_event entry = {.whole = read_below(column, UINT32_MAX)};
    entry.sample_count = cursor_varint(column);
    if (!reading->is_trial)
        entry.in_profile = identify(reading, &reading->outlines->events, start, end);
    if (!reading->is_trial && entry.in_profile == reading->outlines->catalog->events.count)
        catalog_add_event(reading->outlines->catalog, event);
    vector_push(&reading->file->events, entry);
}

static bool has_sound_events(const struct pack_file *file) {
    vector_for_each (event, &file->events) {
        if (event->whole >= file->events.count || file->events.items[event->whole].whole != event->whole)
            return false;
    }
    return file->events.count;
}

static void read_process(struct reading *reading, struct cursor *column) {
    struct catalog *catalog = reading->outlines->catalog;
    const uint8_t *start = column->at;
    struct pack_process process = {.id = read_below(column, 1ULL << 32)};
    process.main_name = read_name(reading, column);
    const char *library = read_text(reading, column);
    VECTOR(const char *) labels = {0};
    for (const char *label; *(label = read_text(reading, column));) {
        if (strchr(label, '='))
            vector_push(&labels, label);
    }
    size_t known = reading->outlines->processes.entries.count;
    if (!reading->is_trial)
        process.in_profile = identify(reading, &reading->outlines->processes, start, column->at);
    if (!reading->is_trial && process.in_profile == known)
        catalog_describe_process(catalog, process.in_profile,
                                 (struct process_facts){*library ? library : NULL, labels.items, labels.count});
    free(labels.items);
    vector_push(&reading->file->processes, process);
}

static void read_jvm(struct reading *reading, struct cursor *column) {
    uint32_t index = read_below(column, reading->file->processes.count);
    struct sample_process jvm = {.is_jvm = true};
    jvm.name = read_name(reading, column);
    jvm.title = read_name(reading, column);
    jvm.program = read_name(reading, column);
    if (reading->is_trial)
        return;
    jvm.id = reading->file->processes.items[index].id;
    jvm.number = reading->file->processes.items[index].in_profile;
    jvm.main_name = reading->file->processes.items[index].main_name;
    union map_value *is_listed = must_insert(&reading->outlines->listed_jvms, jvm.number);
    if (!is_listed->number)
        catalog_add_jvm(reading->outlines->catalog, jvm);
    is_listed->number = true;
}

/* One of a type that a later release has added is passed over. */
static void read_spans(struct reading *reading, struct cursor *column) {
    const struct pack_file *file = reading->file;
    for (uint64_t time = 0; cursor_left(column);) {
        uint64_t type = cursor_varint(column);
        struct span span = {.type = type < SPAN_TYPE_COUNT ? &span_types[type] : NULL};
        uint32_t process = read_below(column, file->processes.count);
        span.tid = read_below(column, 1ULL << 32);
        time += pack_read_change(column);
        span.period.from = pack_file_time(file, time);
        time += cursor_varint(column);
        span.period.until = pack_file_time(file, time);
        if (!reading->is_trial && span.type && period_length(span.period))
            span_set_add(&reading->outlines->catalog->spans, file->processes.items[process].in_profile, &span);
    }
}

static void keep_warning(struct outlines *outlines, struct pack_warning warning) {
    const struct pack_event *event = warning.scope ? &warning.pack->events.items[warning.scope - 1] : NULL;
    if (event && event->is_replaced)
        return;
    uint32_t scope = event ? event->in_profile + 1 : 0;
    AUTO(buffer) struct buffer shape = {0};
    buffer_append_varint(&shape, scope);
    for (const char *at = store_text(&outlines->catalog->store, warning.text); *at; at++)
        if (!outlines->is_merging || (!isdigit((unsigned char)*at) && *at != '.'))
            buffer_append_byte(&shape, (uint8_t)*at);
    must_succeed(!shape.failed);
    struct like_warnings *like =
        vector_at(&outlines->warnings, pool_add(&outlines->warning_shapes, shape.data, shape.size));
    if (!like->first_pack)
        *like = (struct like_warnings){.scope = scope, .text = warning.text, .first_pack = warning.pack};
    else
        like->more_count++;
}

static void read_warning(struct reading *reading, struct cursor *column) {
    uint32_t scope = read_below(column, reading->file->events.count + 1);
    uint32_t text = read_name(reading, column);
    if (!reading->is_trial)
        vector_push(&reading->outlines->all_warnings, (struct pack_warning){reading->file, scope, text});
}

static void read_facts(struct reading *reading, struct cursor *column) {
    struct profile_outline *outline = &reading->outlines->catalog->outline;
    const char *preferred = read_text(reading, column);
    bool has_jvm = cursor_varint(column);
    uint64_t shortest_interval = cursor_left(column) ? cursor_varint(column) : 0;
    uint64_t longest_interval = cursor_left(column) ? cursor_varint(column) : 0;
    if (reading->is_trial)
        return;
    sample_intervals_add(&outline->cpu_intervals, shortest_interval);
    sample_intervals_add(&outline->cpu_intervals, longest_interval);
    if (*preferred && !outline->preferred_event)
        outline->preferred_event = preferred;
    outline->has_jvm |= has_jvm;
}

static void read_each(struct reading *reading, size_t column, void (*read_one)(struct reading *, struct cursor *)) {
    while (cursor_left(&reading->columns[column]))
        read_one(reading, &reading->columns[column]);
}

static bool read_outline(struct outlines *outlines, struct pack_file *file, bool is_trial) {
    struct pack_content content = outlines->content;
    AUTO(reading)
    struct reading reading = {.outlines = outlines,
                              .store = &outlines->catalog->store,
                              .file = file,
                              .columns = content.of,
                              .is_trial = is_trial};
    file->events.count = 0;
    file->processes.count = 0;
    read_facts(&reading, &content.of[PACK_FACTS]);
    read_each(&reading, PACK_EVENTS, read_event);
    read_each(&reading, PACK_PROCESSES, read_process);
    read_each(&reading, PACK_JVMS, read_jvm);
    read_each(&reading, PACK_WARNINGS, read_warning);
    read_spans(&reading, &content.of[PACK_SPANS]);
    return !pack_has_overrun(&content) && has_sound_events(file);
}

/* It may come after blocks of types that a later release has added. */
static bool find_outline(struct cursor *blocks, struct pack_block *block) {
    while (pack_next_block(blocks, block))
        if (block->type <= PACK_END)
            return block->type == PACK_OUTLINE;
    return false;
}

/* That of the first CPU sample, or 0. A recording has one rate, and a merged pack has its range in the outline. */
static uint64_t first_cpu_interval(struct outlines *outlines, const struct pack_file *file, struct cursor blocks) {
    for (struct pack_block block; pack_next_block(&blocks, &block);) {
        if (block.type != PACK_SAMPLES || block.event >= file->events.count)
            continue;
        const struct sample_event *event = &outlines->catalog->events.items[file->events.items[block.event].in_profile];
        if (!event->is_cpu || !pack_unpack(&outlines->content, &block))
            continue;
        struct cursor *columns = outlines->content.of;
        return strcmp(event->unit, "nanoseconds") ? cursor_varint(&columns[PACK_INTERVAL_OF])
                                                  : pack_read_change(&columns[PACK_WEIGHT_OF]);
    }
    return 0;
}

bool outlines_add(struct outlines *outlines, struct pack_file *file, struct error *error) {
    AUTO(file_view) struct file_view view = {0};
    struct cursor blocks;
    if (!pack_file_open(file, &view, &file->header, &blocks, error))
        return false;
    struct pack_block block;
    if (!find_outline(&blocks, &block) || !pack_unpack(&outlines->content, &block) ||
        !read_outline(outlines, file, true) ||
        cursor_left(&block.packed) < pack_least_outline(file->events.count, file->processes.count)) {
        file->events.count = 0;
        return error_set(error, "%s is cut or damaged before its first sample", file->name);
    }
    read_outline(outlines, file, false);
    if (outlines->is_merging)
        sample_intervals_add(&outlines->catalog->outline.cpu_intervals, first_cpu_interval(outlines, file, blocks));
    return true;
}

static void count_samples(struct catalog *catalog, const struct pack_file *file) {
    vector_for_each (event, &file->events) {
        if (event->sample_count)
            catalog_count_samples(catalog, event->in_profile, event->sample_count,
                                  pack_file_time(file, file->header.first_time),
                                  pack_file_time(file, file->header.last_time));
    }
}

static void count_pack(struct catalog *catalog, const struct pack_file *file) {
    AUTO(map) struct map events = {0};
    bool has_cpu = false;
    vector_for_each (stored, &file->events) {
        const struct sample_event *event = &catalog->events.items[stored->in_profile];
        must_insert(&events, stored->in_profile);
        must_insert(&events, event->whole);
        has_cpu |= event->is_cpu;
    }
    map_for_each (slot, &events)
        catalog->events.items[slot->key_plus_one - 1].pack_count++;
    catalog->outline.all_cpu.pack_count += has_cpu;
    catalog->outline.pack_count += file->events.count > 0;
}

/* A single event will do for "cpu" if it has just the CPU samples, and each stands for as much time as any other. */
static void settle_cpu(struct catalog *catalog) {
    struct profile_outline *outline = &catalog->outline;
    const struct sample_event *whole = NULL;
    vector_for_each (event, &catalog->events) {
        if (!event->is_cpu)
            continue;
        outline->has_several_cpu_events |= whole && whole->whole != event->whole;
        whole = &catalog->events.items[event->whole];
    }
    outline->joins_cpu =
        whole && (outline->has_several_cpu_events || !whole->is_cpu || sample_intervals_differ(outline->cpu_intervals));
}

static uint64_t snapshot_key(const struct outlines *outlines, uint32_t event, uint32_t process) {
    return (uint64_t)outlines->catalog->events.items[event].whole << 32 | process;
}

static uint64_t end_of(const struct pack_file *file) {
    return pack_file_time(file, file->header.last_time);
}

/* One with no samples counts too: nothing was left. */
static void enter_snapshots(struct outlines *outlines, struct pack_file *file) {
    vector_for_each (event, &file->events) {
        if (!outlines->catalog->events.items[event->in_profile].is_snapshot)
            continue;
        vector_for_each (process, &file->processes) {
            uint64_t key = snapshot_key(outlines, event->in_profile, process->in_profile);
            union map_value *latest = must_insert(&outlines->latest_snapshots, key);
            if (!latest->pointer || end_of(latest->pointer) <= end_of(file))
                latest->pointer = file;
        }
    }
}

bool outlines_is_replaced(const struct outlines *outlines, const struct pack_file *file, uint32_t event,
                          uint32_t process) {
    const struct pack_file *latest =
        map_get(&outlines->latest_snapshots, snapshot_key(outlines, event, process)).pointer;
    return latest && latest != file;
}

static bool is_replaced_for_all(const struct outlines *outlines, const struct pack_file *file, uint32_t event) {
    vector_for_each (process, &file->processes) {
        if (!outlines_is_replaced(outlines, file, event, process->in_profile))
            return false;
    }
    return file->processes.count;
}

void outlines_settle(struct outlines *outlines, struct pack_files *files) {
    event_join(outlines->catalog, files);
    settle_cpu(outlines->catalog);
    vector_for_each (file, files) {
        count_samples(outlines->catalog, file);
        count_pack(outlines->catalog, file);
        enter_snapshots(outlines, file);
    }
    vector_for_each (file, files) {
        vector_for_each (event, &file->events) {
            event->is_replaced = is_replaced_for_all(outlines, file, event->in_profile);
        }
    }
    vector_for_each (warning, &outlines->all_warnings) {
        keep_warning(outlines, *warning);
    }
}

void outlines_warn(const struct outlines *outlines, uint32_t scope) {
    struct store *store = &outlines->catalog->store;
    vector_for_each (like, &outlines->warnings) {
        if (like->scope != scope)
            continue;
        const char *text = store_text(store, like->text);
        if (!outlines->is_merging)
            store_warn(store, "%s", text);
        else if (!like->more_count)
            store_warn(store, "in %s: %s", like->first_pack->name, text);
        else
            store_warn(store, "in %s, and %zu like it: %s", like->first_pack->name, like->more_count, text);
    }
}
