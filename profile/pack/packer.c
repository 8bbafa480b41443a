/* One event follows another, each with its samples in the order in which its source gave them. The outline comes first
 * in the file, and is known last. */
#include "profile/pack/packer.h"

#include "base/cleanup.h"
#include "profile/pack/table_writer.h"

/* Blocks grow, so that a cut leaves something of a short pack, and a long one has few. */
enum { FIRST_BLOCK = 1 << 12 };

struct packer {
    const struct catalog *catalog;
    const struct profile_packing *packing;
    struct pack_header header;
    struct buffer blocks;
    struct table_writer tables;
    struct pack_columns outline, samples;
    size_t block_size;
    VECTOR(uint32_t) stacks;            /* the handles of the block's samples */
    VECTOR(struct pack_stride) strides; /* by thread */
    uint64_t last_time, load;
    bool has_intervals;                /* some sample of the block has one */
    struct map taken_wholes;           /* by event */
    size_t event;                      /* that is being written, in the catalog */
    struct number_list events_in_file; /* by event */
    VECTOR(uint64_t) sample_counts;    /* by event */
    struct map processes;              /* by number: that in the file, plus 1 */
};

static void packer_deinit(struct packer *packer) {
    buffer_deinit(&packer->blocks);
    table_writer_deinit(&packer->tables);
    pack_columns_deinit(&packer->outline);
    pack_columns_deinit(&packer->samples);
    free(packer->stacks.items);
    free(packer->strides.items);
    free(packer->events_in_file.items);
    free(packer->sample_counts.items);
    map_deinit(&packer->processes);
    map_deinit(&packer->taken_wholes);
}

static void append_name(const struct packer *packer, struct buffer *column, uint32_t name) {
    buffer_append_string(column, store_text(&packer->catalog->store, name));
}

/* --- Processes */

static void append_process(struct packer *packer, const struct sample_process *process) {
    struct buffer *column = &packer->outline.of[PACK_PROCESSES];
    struct process_facts facts = catalog_process_facts(packer->catalog, process->number);
    buffer_append_varint(column, process->id);
    append_name(packer, column, process->main_name);
    buffer_append_string(column, facts.jvm_library ? facts.jvm_library : "");
    for (size_t i = 0; i < facts.label_count; i++)
        buffer_append_string(column, facts.labels[i]);
    buffer_append_string(column, "");
}

static uint32_t add_process(struct packer *packer, const struct sample_process *process) {
    union map_value *in_file = must_insert(&packer->processes, process->number);
    if (!in_file->number) {
        in_file->number = packer->processes.count;
        append_process(packer, process);
    }
    return (uint32_t)in_file->number - 1;
}

/* A selection tells nothing of the JVMs that it has left out. */
static void append_jvms(struct packer *packer) {
    struct buffer *column = &packer->outline.of[PACK_JVMS];
    vector_for_each (jvm, &packer->catalog->jvms) {
        if (packer->packing->is_selection && !map_get(&packer->processes, jvm->number).number)
            continue;
        buffer_append_varint(column, add_process(packer, jvm));
        append_name(packer, column, jvm->name);
        append_name(packer, column, jvm->title);
        append_name(packer, column, jvm->program);
    }
}

static void append_span(void *argument, uint32_t process, const struct span *span) {
    struct packer *packer = argument;
    uint64_t in_file = map_get(&packer->processes, process).number;
    bool is_outside = span->period.until <= packer->header.earliest || span->period.from > packer->header.latest;
    if (!in_file || (packer->packing->is_selection && is_outside))
        return;
    struct buffer *column = &packer->outline.of[PACK_SPANS];
    buffer_append_varint(column, (uint64_t)(span->type - span_types));
    buffer_append_varint(column, in_file - 1);
    buffer_append_varint(column, span->tid);
    pack_append_change(column, span->period.from - packer->last_time);
    buffer_append_varint(column, period_length(span->period));
    packer->last_time = span->period.until;
}

/* --- Samples */

static void flush(struct packer *packer) {
    if (!packer->stacks.count)
        return;
    table_writer_flush(&packer->tables, &packer->blocks);
    vector_for_each (handle, &packer->stacks) {
        buffer_append_varint(&packer->samples.of[PACK_STACK_OF], table_writer_stack_number(&packer->tables, *handle));
    }
    if (!packer->has_intervals)
        buffer_clear(&packer->samples.of[PACK_INTERVAL_OF]);
    packer->has_intervals = false;
    packer->samples.least_size = packer->load / PACK_LOAD_PER_BYTE + 1;
    pack_append_block(&packer->blocks, PACK_SAMPLES, packer->events_in_file.items[packer->event], &packer->samples);
    packer->stacks.count = 0;
    packer->strides.count = 0;
    packer->last_time = 0;
    packer->load = 0;
}

static bool wants_sample(void *argument, const struct sample *sample) {
    const struct packer *packer = argument;
    return sample->event->whole == packer->event;
}

static void count_sample(struct packer *packer, size_t event, uint64_t time) {
    struct pack_header *header = &packer->header;
    packer->sample_counts.items[event]++;
    if (!(header->flags & PACK_HAS_SAMPLES) || time < header->earliest)
        header->earliest = time;
    if (time > header->latest)
        header->latest = time;
    header->flags |= PACK_HAS_SAMPLES;
}

static void add_sample(void *argument, const struct sample *sample) {
    struct packer *packer = argument;
    struct buffer *columns = packer->samples.of;
    size_t event = (size_t)(sample->event - packer->catalog->events.items);
    uint32_t thread = table_writer_add_thread(&packer->tables, sample, add_process(packer, &sample->process));
    struct pack_stride *stride = vector_at(&packer->strides, thread);
    buffer_append_varint(&columns[PACK_THREAD_OF], thread);
    buffer_append_varint(&columns[PACK_EVENT_OF], packer->events_in_file.items[event]);
    buffer_append_varint(&columns[PACK_CPU_OF], (uint32_t)(sample->cpu + 1));
    pack_append_change(&columns[PACK_TIME_OF], sample->time - pack_expected_time(stride, packer->last_time));
    pack_append_change(&columns[PACK_WEIGHT_OF], sample->weight - stride->weight);
    uint32_t interval = sample->event->is_cpu ? sample->interval : 0;
    buffer_append_varint(&columns[PACK_INTERVAL_OF], interval);
    packer->has_intervals |= interval != 0;
    pack_take_step(stride, sample->time, sample->weight);
    packer->last_time = sample->time;
    uint32_t stack = table_writer_add_stack(&packer->tables, sample->stack);
    vector_push(&packer->stacks, stack);
    packer->load += table_writer_load(&packer->tables, thread, stack);
    count_sample(packer, event, sample->time);
    if (packer->stacks.count < packer->block_size)
        return;
    flush(packer);
    if (packer->block_size < PACK_MOST_SAMPLES)
        packer->block_size *= 2;
}

/* --- Events */

static bool takes_event(const struct packer *packer, const struct sample_event *event) {
    return map_get(&packer->taken_wholes, event->whole).number;
}

static void number_events(struct packer *packer) {
    vector_for_each (event, &packer->catalog->events) {
        if (sample_event_covers(packer->packing->event, event))
            must_insert(&packer->taken_wholes, event->whole)->number = true;
    }
    uint32_t count = 0;
    vector_for_each (event, &packer->catalog->events) {
        vector_push(&packer->events_in_file, count);
        vector_push(&packer->sample_counts, 0);
        count += takes_event(packer, event);
    }
}

/* `scope` is an event plus 1, or 0 for all. */
static void append_warning(struct packer *packer, uint32_t scope, uint32_t warning) {
    buffer_append_varint(&packer->outline.of[PACK_WARNINGS], scope);
    buffer_append_string(&packer->outline.of[PACK_WARNINGS], pool_text(&packer->catalog->store.warnings, warning));
}

static void write_event(struct packer *packer, struct profile *profile, size_t event) {
    const struct store *store = &packer->catalog->store;
    uint64_t told = store->warnings_told;
    packer->event = event;
    struct sample_visitor visitor = {wants_sample, add_sample, packer, &packer->catalog->events.items[event], false};
    if (packer->packing->visit)
        packer->packing->visit(packer->packing->argument, profile, &visitor);
    else
        profile_visit(profile, &visitor);
    flush(packer);
    for (uint32_t i = 0; i < store->last_told.count; i++)
        if (store->last_told.items[i] > told)
            append_warning(packer, packer->events_in_file.items[event] + 1, i);
}

static uint32_t flags_of(const struct sample_event *event) {
    return (event->counts_weight ? PACK_COUNTS_WEIGHT : 0) | (event->is_cpu ? PACK_IS_CPU : 0) |
           (event->is_snapshot ? PACK_IS_SNAPSHOT : 0);
}

static void append_event(struct packer *packer, size_t index) {
    const struct sample_event *event = &packer->catalog->events.items[index];
    struct buffer *column = &packer->outline.of[PACK_EVENTS];
    buffer_append_string(column, event->name);
    buffer_append_string(column, event->quantity);
    buffer_append_string(column, event->unit);
    buffer_append_varint(column, flags_of(event));
    buffer_append_varint(column, packer->events_in_file.items[event->whole]);
    buffer_append_varint(column, packer->sample_counts.items[index]);
}

static void complete_outline(struct packer *packer) {
    const struct profile_outline *outline = &packer->catalog->outline;
    bool has_preferred = outline->preferred_event && !packer->packing->event;
    buffer_append_string(&packer->outline.of[PACK_FACTS], has_preferred ? outline->preferred_event : "");
    buffer_append_varint(&packer->outline.of[PACK_FACTS], outline->has_jvm);
    buffer_append_varint(&packer->outline.of[PACK_FACTS], outline->cpu_intervals.shortest);
    buffer_append_varint(&packer->outline.of[PACK_FACTS], outline->cpu_intervals.longest);
    for (size_t i = 0; i < outline->event_count; i++)
        if (takes_event(packer, &outline->events[i]))
            append_event(packer, i);
    append_jvms(packer);
    span_set_visit(&packer->catalog->spans, append_span, packer);
    packer->outline.least_size = pack_least_outline(outline->event_count, packer->processes.count);
}

static void complete_header(struct packer *packer) {
    const struct profile_outline *outline = &packer->catalog->outline;
    struct pack_header *header = &packer->header;
    header->flags |= outline->has_wall_clock ? PACK_HAS_WALL_CLOCK : 0;
    header->wall_clock_offset = outline->has_wall_clock ? outline->wall_clock_offset : 0;
    header->first_time = packer->packing->is_selection ? header->earliest : outline->first_time;
    header->last_time = packer->packing->is_selection ? header->latest : outline->last_time;
}

void packer_append(struct buffer *out, struct profile *profile, const struct catalog *catalog,
                   const struct profile_packing *packing) {
    AUTO(packer)
    struct packer packer = {
        .catalog = catalog, .packing = packing, .tables.store = &catalog->store, .block_size = FIRST_BLOCK};
    number_events(&packer);
    for (uint32_t i = 0; i < catalog->store.warnings.entries.count; i++)
        append_warning(&packer, 0, i);
    for (size_t i = 0; i < catalog->events.count; i++)
        if (catalog->events.items[i].whole == i && takes_event(&packer, &catalog->events.items[i]))
            write_event(&packer, profile, i);
    pack_append_block(&packer.blocks, PACK_END, 0, &packer.samples);
    complete_outline(&packer);
    complete_header(&packer);
    pack_append_header(out, packer.header);
    pack_append_block(out, PACK_OUTLINE, 0, &packer.outline);
    buffer_append(out, packer.blocks.data, packer.blocks.size);
    must_succeed(!packer.blocks.failed && !out->failed);
}
