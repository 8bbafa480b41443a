/* Only the blocks of samples that are of the visitor's event are unpacked, and the tables that come before them. */
#include "profile/pack/sample_reader.h"

#include "base/cleanup.h"
#include "base/radix.h"

struct stored_sample {
    uint64_t time, weight;
    uint32_t thread, cpu, interval;
    uint32_t event; /* in the profile */
};

struct thread_stride {
    struct pack_stride stride;
    size_t block; /* for which it holds */
};

struct sample_reader {
    const struct outlines *outlines;
    struct catalog *catalog;
    const struct pack_file *file;
    const struct sample_visitor *visitor;
    struct table_reader tables;
    struct pack_content content;
    VECTOR(struct pack_block) unread_tables;
    VECTOR(struct thread_stride) strides; /* by thread */
    size_t block;                         /* of samples, from 1 */
    VECTOR(struct stored_sample) samples; /* of that block */
    VECTOR(struct radix_pair) order;      /* their stacks and indexes */
    uint64_t last_time, load_left;
};

static void sample_reader_deinit(struct sample_reader *reader) {
    table_reader_deinit(&reader->tables);
    pack_content_deinit(&reader->content);
    free(reader->unread_tables.items);
    free(reader->strides.items);
    free(reader->samples.items);
    free(reader->order.items);
}

/* Among all the pack's events, or with `whole` those that count as that one there. */
static bool wants_events(const struct sample_reader *reader, const uint32_t *whole) {
    const struct sample_event *wanted = reader->visitor->event;
    vector_for_each (event, &reader->file->events) {
        bool is_wanted = sample_event_covers(wanted, &reader->catalog->events.items[event->in_profile]);
        if (is_wanted && event->sample_count && !event->is_replaced && (!whole || event->whole == *whole))
            return true;
    }
    return false;
}

static void describe_thread(struct sample_reader *reader, const struct pack_thread *thread, struct sample *sample) {
    struct pack_process process = reader->file->processes.items[thread->process];
    sample->process = (struct sample_process){.id = process.id, .number = process.in_profile, .is_jvm = thread->is_jvm};
    uint32_t *names[ARRAY_LENGTH(thread->names)] = {&sample->process.name, &sample->process.title,
                                                    &sample->process.program, &sample->process.main_name,
                                                    &sample->thread.name};
    for (size_t i = 0; i < ARRAY_LENGTH(names); i++)
        *names[i] = table_reader_name(&reader->tables, thread->names[i]);
    sample->thread.id = thread->id;
}

static struct pack_stride *stride_of(struct sample_reader *reader, uint64_t thread) {
    struct thread_stride *kept = vector_at(&reader->strides, thread);
    if (kept->block != reader->block)
        *kept = (struct thread_stride){.block = reader->block};
    return &kept->stride;
}

/* Blocks are skipped by their event and by the outline's counts, so a sample that contradicts those is damage. */
static bool belongs_in_block(const struct pack_file *file, uint64_t event, uint32_t whole) {
    return event < file->events.count && file->events.items[event].whole == whole &&
           file->events.items[event].sample_count;
}

static bool read_sample(struct sample_reader *reader, uint32_t whole) {
    struct cursor *columns = reader->content.of;
    uint64_t thread = cursor_varint(&columns[PACK_THREAD_OF]);
    uint64_t event = cursor_varint(&columns[PACK_EVENT_OF]);
    uint64_t stack = cursor_varint(&columns[PACK_STACK_OF]);
    if (thread >= reader->tables.threads.count || !belongs_in_block(reader->file, event, whole) ||
        stack >= reader->tables.stacks.count)
        return false;
    struct pack_stride *stride = stride_of(reader, thread);
    struct stored_sample sample = {.thread = (uint32_t)thread, .event = reader->file->events.items[event].in_profile};
    sample.cpu = (uint32_t)(cursor_varint(&columns[PACK_CPU_OF]) - 1);
    sample.time = pack_expected_time(stride, reader->last_time) + pack_read_change(&columns[PACK_TIME_OF]);
    sample.weight = stride->weight + pack_read_change(&columns[PACK_WEIGHT_OF]);
    if (cursor_left(&columns[PACK_INTERVAL_OF]))
        sample.interval = (uint32_t)cursor_varint(&columns[PACK_INTERVAL_OF]);
    pack_take_step(stride, sample.time, sample.weight);
    reader->last_time = sample.time;
    vector_push(&reader->order, (struct radix_pair){(uint32_t)stack, (uint32_t)reader->samples.count});
    vector_push(&reader->samples, sample);
    return !pack_has_overrun(&reader->content);
}

static bool read_samples(struct sample_reader *reader, uint32_t whole) {
    reader->block++;
    reader->last_time = 0;
    reader->samples.count = 0;
    reader->order.count = 0;
    while (cursor_left(&reader->content.of[PACK_THREAD_OF]))
        if (reader->samples.count == PACK_MOST_SAMPLES || !read_sample(reader, whole))
            return false;
    return true;
}

static bool visit_sample(struct sample_reader *reader, const struct stored_sample *stored, uint32_t stack) {
    const struct pack_thread *thread = &reader->tables.threads.items[stored->thread];
    uint64_t load = thread->load + reader->tables.stacks.items[stack].load;
    if (thread->process >= reader->file->processes.count || load > reader->load_left)
        return false;
    reader->load_left -= load;
    struct sample sample = {.time = pack_file_time(reader->file, stored->time),
                            .cpu = stored->cpu,
                            .interval = stored->interval,
                            .event = &reader->catalog->events.items[stored->event],
                            .weight = stored->weight};
    describe_thread(reader, thread, &sample);
    if (outlines_is_replaced(reader->outlines, reader->file, stored->event, sample.process.number))
        return true;
    const struct sample_visitor *visitor = reader->visitor;
    if (visitor->wants && !visitor->wants(visitor->argument, &sample))
        return true;
    sample.stack = table_reader_stack(&reader->tables, stack);
    visitor->visit(visitor->argument, &sample);
    return true;
}

static bool read_tables(struct sample_reader *reader) {
    vector_for_each (block, &reader->unread_tables) {
        if (!pack_unpack(&reader->content, block))
            return false;
        if (!table_reader_take(&reader->tables, &reader->content, cursor_left(&block->packed)))
            return false;
    }
    reader->unread_tables.count = 0;
    return true;
}

static bool visit_samples(struct sample_reader *reader, const struct pack_block *block) {
    if (!read_tables(reader) || !pack_unpack(&reader->content, block) || !read_samples(reader, block->event))
        return false;
    if (reader->visitor->prefers_stack_order)
        radix_sort(reader->order.items, reader->order.count);
    reader->load_left = PACK_LOAD_PER_BYTE * cursor_left(&block->packed);
    vector_for_each (next, &reader->order) {
        if (!visit_sample(reader, &reader->samples.items[next->index], next->key))
            return false;
    }
    return true;
}

/* One of a type that a later release has added is passed over. */
static bool take_block(struct sample_reader *reader, const struct pack_block *block) {
    if (block->type == PACK_TABLES)
        vector_push(&reader->unread_tables, *block);
    if (block->type == PACK_SAMPLES && wants_events(reader, &block->event))
        return visit_samples(reader, block);
    return true;
}

static bool read_blocks(struct sample_reader *reader, struct error *error) {
    const struct pack_file *file = reader->file;
    AUTO(file_view) struct file_view view = {0};
    struct pack_header header;
    struct cursor blocks;
    if (!pack_file_open(file, &view, &header, &blocks, error))
        return false;
    if (memcmp(&header, &file->header, sizeof header) != 0)
        return error_set(error, "%s was replaced while it was being read", file->name);
    for (struct pack_block block; pack_next_block(&blocks, &block);) {
        if (block.type == PACK_END)
            return true;
        if (!take_block(reader, &block))
            break;
    }
    return error_set(error, "%s is cut or damaged", file->name);
}

void sample_reader_visit(const struct outlines *outlines, struct shared_places *places, const struct pack_file *file,
                         const struct sample_visitor *visitor) {
    struct catalog *catalog = outlines->catalog;
    AUTO(sample_reader)
    struct sample_reader reader = {.outlines = outlines,
                                   .catalog = catalog,
                                   .file = file,
                                   .visitor = visitor,
                                   .tables = {.store = &catalog->store, .shared = places}};
    struct error error;
    if (wants_events(&reader, NULL) && !read_blocks(&reader, &error))
        store_warn(&catalog->store, "%s; all that is whole of it is used", error.text);
}
