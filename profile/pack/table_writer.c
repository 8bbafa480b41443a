/* A text, method or place is spelled out where it is first used, and later named by its number.
 *
 * Sorted stacks are a walk through their tree. A place has few callees, so a step down is named by its rank among those
 * that have followed the same place, which is nearly always one small byte. */
#include "profile/pack/table_writer.h"

#include "base/cleanup.h"

void table_writer_deinit(struct table_writer *writer) {
    pack_columns_deinit(&writer->columns);
    pool_deinit(&writer->threads);
    pool_deinit(&writer->methods);
    pool_deinit(&writer->places);
    pool_deinit(&writer->stacks);
    map_deinit(&writer->choices);
    free(writer->texts_in_file.items);
    free(writer->place_of.items);
    free(writer->places_in_file.items);
    free(writer->stacks_in_file.items);
    free(writer->scratch.items);
    free(writer->callee_counts.items);
    free(writer->thread_loads.items);
    free(writer->place_loads.items);
    free(writer->stack_loads.items);
}

static void append(struct table_writer *writer, size_t column, uint64_t number) {
    buffer_append_varint(&writer->columns.of[column], number);
}

static void append_text(struct table_writer *writer, uint32_t name) {
    uint32_t *in_file = vector_at(&writer->texts_in_file, name);
    append(writer, PACK_NAMES, *in_file);
    if (*in_file)
        return;
    writer->text_count++;
    *in_file = writer->text_count;
    buffer_append_string(&writer->columns.of[PACK_TEXTS], store_text(writer->store, name));
}

static uint64_t length_of(const struct table_writer *writer, const uint32_t *names, size_t count) {
    uint64_t length = 0;
    for (size_t i = 0; i < count; i++)
        length += strlen(store_text(writer->store, names[i]));
    return length;
}

uint32_t table_writer_add_thread(struct table_writer *writer, const struct sample *sample, uint32_t process) {
    const struct sample_process *own = &sample->process;
    uint32_t numbers[] = {process, own->is_jvm, sample->thread.id};
    uint32_t names[] = {own->name, own->title, own->program, own->main_name, sample->thread.name};
    uint32_t key[ARRAY_LENGTH(numbers) + ARRAY_LENGTH(names)];
    memcpy(key, numbers, sizeof numbers);
    memcpy(key + ARRAY_LENGTH(numbers), names, sizeof names);
    size_t known = writer->threads.entries.count;
    uint32_t thread = pool_add(&writer->threads, key, sizeof key);
    if (thread < known)
        return thread;
    for (size_t i = 0; i < ARRAY_LENGTH(numbers); i++)
        append(writer, PACK_THREADS, numbers[i]);
    for (size_t i = 0; i < ARRAY_LENGTH(names); i++)
        append_text(writer, names[i]);
    vector_push(&writer->thread_loads, length_of(writer, names, ARRAY_LENGTH(names)));
    return thread;
}

static uint64_t load_of(const struct table_writer *writer, struct frame_list frames) {
    uint64_t load = 0;
    for (const struct frame *frame = frames.items; frame < frames.items + frames.count; frame++) {
        uint32_t names[] = {frame->name, frame->full_name, frame->file};
        load += PACK_FRAME_LOAD + length_of(writer, names, ARRAY_LENGTH(names));
    }
    return load;
}

/* In the pool, a place is its frames, and then a byte that says whether it is named. */
static uint32_t add_place(struct table_writer *writer, const struct place *place) {
    uint32_t *known = vector_at(&writer->place_of, place->number);
    if (!*known) {
        AUTO(buffer) struct buffer key = {0};
        buffer_append(&key, place->frames.items, place->frames.count * sizeof(struct frame));
        buffer_append_byte(&key, place->is_named);
        must_succeed(!key.failed);
        *known = 1 + pool_add(&writer->places, key.data, key.size);
        *vector_at(&writer->place_loads, *known - 1) = load_of(writer, place->frames);
    }
    return *known - 1;
}

uint32_t table_writer_add_stack(struct table_writer *writer, struct stack stack) {
    size_t depth = stack.depth < PACK_MOST_DEPTH ? stack.depth : PACK_MOST_DEPTH;
    vector_reserve(&writer->scratch, 1 + depth);
    uint32_t *key = writer->scratch.items;
    key[0] = stack.is_whole && depth == stack.depth;
    uint64_t load = 0;
    for (size_t i = 0; i < depth; i++) {
        key[depth - i] = add_place(writer, stack.places[i]);
        load += writer->place_loads.items[key[depth - i]];
    }
    uint32_t handle = pool_add(&writer->stacks, key, (1 + depth) * sizeof *key);
    *vector_at(&writer->stack_loads, handle) = load;
    return handle;
}

static void append_frame(struct table_writer *writer, const struct frame *frame) {
    uint32_t names[] = {frame->name, frame->full_name, frame->file};
    size_t known = writer->methods.entries.count;
    uint32_t method = pool_add(&writer->methods, names, sizeof names);
    append(writer, PACK_METHODS, method < known ? method + 1 : 0);
    for (size_t i = 0; method == known && i < ARRAY_LENGTH(names); i++)
        append_text(writer, names[i]);
    append(writer, PACK_LINES, frame->line);
    append(writer, PACK_KINDS,
           frame->kind | frame->maker << PACK_MAKER_SHIFT | frame->is_elsewhere * PACK_IS_ELSEWHERE);
}

static void append_place(struct table_writer *writer, uint32_t place) {
    uint32_t *in_file = vector_at(&writer->places_in_file, place);
    append(writer, PACK_PLACES, *in_file);
    if (*in_file)
        return;
    writer->place_count++;
    *in_file = writer->place_count;
    struct pool_entry stored = writer->places.entries.items[place];
    const struct frame *frames = stored.data;
    size_t count = stored.size / sizeof *frames;
    append(writer, PACK_KINDS, count << 1 | *(const uint8_t *)(frames + count));
    for (size_t i = 0; i < count; i++)
        append_frame(writer, &frames[i]);
}

/* `caller` is a place plus 1, or 0 at the root. */
static void append_step(struct table_writer *writer, uint32_t caller, uint32_t callee) {
    union map_value *choice = must_insert(&writer->choices, (uint64_t)caller << 32 | callee);
    append(writer, PACK_CHOICES, choice->number);
    if (choice->number)
        return;
    uint32_t *count = vector_at(&writer->callee_counts, caller);
    (*count)++;
    choice->number = *count;
    append_place(writer, callee);
}

struct new_stack {
    const uint32_t *places;
    size_t depth;
    uint32_t handle, is_whole;
};

static size_t shared_depth(const struct new_stack *a, const struct new_stack *b) {
    size_t depth = 0;
    while (depth < a->depth && depth < b->depth && a->places[depth] == b->places[depth])
        depth++;
    return depth;
}

static int compare_stacks(const void *left, const void *right) {
    const struct new_stack *a = left, *b = right;
    size_t i = shared_depth(a, b);
    if (i < a->depth && i < b->depth)
        return COMPARE(a->places[i], b->places[i]);
    return a->depth == b->depth ? COMPARE(a->is_whole, b->is_whole) : COMPARE(a->depth, b->depth);
}

/* Returns the number of frames that it adds. */
static size_t append_stack(struct table_writer *writer, const struct new_stack *last, const struct new_stack *stack) {
    size_t kept = shared_depth(last, stack);
    append(writer, PACK_SHAPES, last->depth - kept);
    append(writer, PACK_SHAPES, (stack->depth - kept) << 1 | stack->is_whole);
    size_t frame_count = 0;
    for (size_t i = kept; i < stack->depth; i++) {
        append_step(writer, i ? stack->places[i - 1] + 1 : 0, stack->places[i]);
        frame_count += writer->places.entries.items[stack->places[i]].size / sizeof(struct frame);
    }
    return frame_count;
}

void table_writer_flush(struct table_writer *writer, struct buffer *out) {
    size_t written = writer->stacks_in_file.count;
    size_t count = writer->stacks.entries.count - written;
    AUTO_FREE struct new_stack *stacks = must(calloc(count + 1, sizeof *stacks));
    for (size_t i = 0; i < count; i++) {
        struct pool_entry stored = writer->stacks.entries.items[written + i];
        const uint32_t *key = stored.data;
        stacks[i] = (struct new_stack){key + 1, stored.size / sizeof *key - 1, (uint32_t)(written + i), key[0]};
    }
    qsort(stacks, count, sizeof *stacks, compare_stacks);
    size_t frame_count = 0;
    for (size_t i = 0; i < count; i++) {
        frame_count += append_stack(writer, i ? &stacks[i - 1] : &(struct new_stack){0}, &stacks[i]);
        *vector_at(&writer->stacks_in_file, stacks[i].handle) = (uint32_t)(written + i);
    }
    writer->columns.least_size = frame_count / PACK_FRAMES_PER_BYTE + 1;
    pack_append_block(out, PACK_TABLES, 0, &writer->columns);
}
