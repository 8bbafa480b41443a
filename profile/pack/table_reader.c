/* The reverse of table_writer.c. A number that is out of range fails its column, which ends every loop. */
#include "profile/pack/table_reader.h"

#include "base/cleanup.h"

void table_reader_deinit(struct table_reader *reader) {
    buffer_deinit(&reader->letters);
    free(reader->spelled.items);
    free(reader->texts.items);
    free(reader->threads.items);
    free(reader->methods.items);
    free(reader->frames.items);
    free(reader->places.items);
    free(reader->nodes.items);
    free(reader->stacks.items);
    free(reader->callees.items);
    free(reader->path.items);
    free(reader->built);
}

static uint32_t read_at_most(struct cursor *column, uint64_t most) {
    uint64_t number = cursor_varint(column);
    if (number <= most)
        return (uint32_t)number;
    cursor_fail(column);
    return 0;
}

static uint32_t read_text(struct table_reader *reader, struct cursor *columns) {
    uint32_t known = read_at_most(&columns[PACK_NAMES], reader->texts.count);
    if (known)
        return known - 1;
    const char *text = cursor_string(&columns[PACK_TEXTS]);
    vector_push(&reader->texts, (struct stored_text){.offset = reader->letters.size, .length = (uint32_t)strlen(text)});
    buffer_append_string(&reader->letters, text);
    must_succeed(!reader->letters.failed);
    return (uint32_t)reader->texts.count - 1;
}

static void read_thread(struct table_reader *reader, struct cursor *columns) {
    struct pack_thread thread = {0};
    thread.process = read_at_most(&columns[PACK_THREADS], UINT32_MAX);
    thread.is_jvm = cursor_varint(&columns[PACK_THREADS]) & 1;
    thread.id = read_at_most(&columns[PACK_THREADS], UINT32_MAX);
    for (size_t i = 0; i < ARRAY_LENGTH(thread.names); i++) {
        thread.names[i] = read_text(reader, columns);
        thread.load += reader->texts.items[thread.names[i]].length;
    }
    vector_push(&reader->threads, thread);
}

static uint32_t read_method(struct table_reader *reader, struct cursor *columns) {
    uint32_t known = read_at_most(&columns[PACK_METHODS], reader->methods.count);
    if (known)
        return known - 1;
    struct stored_method method = {.load = PACK_FRAME_LOAD};
    for (size_t i = 0; i < ARRAY_LENGTH(method.names); i++) {
        method.names[i] = read_text(reader, columns);
        method.load += reader->texts.items[method.names[i]].length;
    }
    vector_push(&reader->methods, method);
    return (uint32_t)reader->methods.count - 1;
}

/* Returns its load. */
static uint32_t read_frame(struct table_reader *reader, struct cursor *columns) {
    struct stored_frame frame;
    frame.method = read_method(reader, columns);
    frame.line = read_at_most(&columns[PACK_LINES], UINT32_MAX);
    frame.kind = cursor_varint(&columns[PACK_KINDS]) & UINT8_MAX;
    vector_push(&reader->frames, frame);
    return reader->methods.items[frame.method].load;
}

static uint32_t read_place(struct table_reader *reader, struct cursor *columns) {
    uint32_t known = read_at_most(&columns[PACK_PLACES], reader->places.count);
    if (known)
        return known - 1;
    uint32_t head = read_at_most(&columns[PACK_KINDS], 2 * PACK_MOST_DEPTH);
    struct stored_place place = {
        .first_frame = (uint32_t)reader->frames.count, .frame_count = (uint16_t)(head >> 1), .is_named = head & 1};
    if (!place.frame_count)
        cursor_fail(&columns[PACK_KINDS]);
    for (size_t i = 0; i < place.frame_count && !columns[PACK_KINDS].overrun; i++)
        place.load += read_frame(reader, columns);
    vector_push(&reader->places, place);
    return (uint32_t)reader->places.count - 1;
}

/* `caller` is a place plus 1, or 0 at the root. */
static struct callee_run *callees_of(struct table_reader *reader, uint32_t caller) {
    return caller ? &reader->places.items[caller - 1].callees : &reader->outermost;
}

static void add_callee(struct table_reader *reader, struct callee_run *run, uint32_t place) {
    bool is_full = !(run->count & (run->count - 1));
    if (is_full) {
        uint32_t first = (uint32_t)reader->callees.count;
        vector_at(&reader->callees, first + (run->count ? 2 * (size_t)run->count - 1 : 0));
        memcpy(reader->callees.items + first, reader->callees.items + run->first, run->count * sizeof(uint32_t));
        run->first = first;
    }
    reader->callees.items[run->first + run->count] = place;
    run->count++;
}

static uint32_t read_step(struct table_reader *reader, struct cursor *columns, uint32_t caller) {
    struct callee_run run = *callees_of(reader, caller);
    uint32_t rank = read_at_most(&columns[PACK_CHOICES], run.count);
    if (rank)
        return reader->callees.items[run.first + rank - 1];
    uint32_t place = read_place(reader, columns);
    add_callee(reader, callees_of(reader, caller), place);
    return place;
}

/* `last` is the stack before it in the block, with its leaf plus 1. */
static void read_stack(struct table_reader *reader, struct cursor *columns, struct stored_stack *last) {
    for (uint32_t dropped = read_at_most(&columns[PACK_SHAPES], last->depth); dropped; dropped--) {
        struct stored_node node = reader->nodes.items[last->leaf - 1];
        last->load -= reader->places.items[node.place].load;
        last->leaf = node.caller;
        last->depth--;
    }
    uint32_t head = read_at_most(&columns[PACK_SHAPES], 2 * (PACK_MOST_DEPTH - last->depth) + 1);
    last->is_whole = head & 1;
    for (uint32_t added = head >> 1; added && !columns[PACK_CHOICES].overrun; added--) {
        uint32_t caller = last->leaf ? reader->nodes.items[last->leaf - 1].place + 1 : 0;
        uint32_t place = read_step(reader, columns, caller);
        vector_push(&reader->nodes, (struct stored_node){last->leaf, place});
        last->load += reader->places.items[place].load;
        reader->added_frames += reader->places.items[place].frame_count;
        last->leaf = (uint32_t)reader->nodes.count;
        last->depth++;
    }
    if (!last->depth)
        cursor_fail(&columns[PACK_SHAPES]);
    vector_push(&reader->stacks, *last);
}

bool table_reader_take(struct table_reader *reader, struct pack_content *block, size_t packed_size) {
    reader->added_frames = 0;
    while (cursor_left(&block->of[PACK_THREADS]) && !pack_has_overrun(block))
        read_thread(reader, block->of);
    struct stored_stack last = {0};
    while (cursor_left(&block->of[PACK_SHAPES]) && !pack_has_overrun(block))
        read_stack(reader, block->of, &last);
    return !pack_has_overrun(block) && reader->added_frames <= PACK_FRAMES_PER_BYTE * (uint64_t)packed_size;
}

uint32_t table_reader_name(struct table_reader *reader, uint32_t text) {
    struct stored_text *stored = &reader->texts.items[text];
    if (!stored->name)
        stored->name = 1 + store_string(reader->store, (const char *)reader->letters.data + stored->offset);
    return stored->name - 1;
}

/* A frame of a kind that a later release has added becomes a mark, which has a name and says nothing of its code. */
static struct frame frame_of(struct table_reader *reader, const struct stored_frame *stored) {
    const uint32_t *names = reader->methods.items[stored->method].names;
    uint32_t kind = stored->kind & PACK_KIND_MASK, maker = stored->kind >> PACK_MAKER_SHIFT & PACK_MAKER_MASK;
    struct frame frame = {.line = stored->line,
                          .kind = kind < FRAME_KIND_COUNT ? kind : FRAME_MARK,
                          .maker = maker <= MADE_BY_JVMCI ? maker : MADE_BY_UNKNOWN,
                          .is_elsewhere = stored->kind / PACK_IS_ELSEWHERE};
    frame.name = table_reader_name(reader, names[0]);
    frame.full_name = table_reader_name(reader, names[1]);
    frame.file = table_reader_name(reader, names[2]);
    return frame;
}

/* Places with near numbers were first used together, and their frames follow each other. */
static void share_places(struct table_reader *reader, size_t first) {
    struct stored_place *stored = &reader->places.items[first];
    size_t left = reader->places.count - first;
    size_t count = left < SHARED_PLACES_AT_ONCE ? left : SHARED_PLACES_AT_ONCE;
    size_t start = stored->first_frame, end = stored[count - 1].first_frame + stored[count - 1].frame_count;
    vector_reserve(&reader->spelled, end - start);
    for (size_t i = start; i < end; i++)
        reader->spelled.items[i - start] = frame_of(reader, &reader->frames.items[i]);
    struct place wanted[SHARED_PLACES_AT_ONCE];
    for (size_t i = 0; i < count; i++) {
        struct frame_list frames = {reader->spelled.items + (stored[i].first_frame - start), stored[i].frame_count};
        wanted[i] = (struct place){.frames = frames, .is_named = stored[i].is_named};
    }
    const struct place *found[SHARED_PLACES_AT_ONCE];
    shared_places_find(reader->shared, reader->store, wanted, count, found);
    for (size_t i = 0; i < count; i++)
        stored[i].shared = found[i];
}

struct stack table_reader_stack(struct table_reader *reader, uint32_t number) {
    struct stored_stack stack = reader->stacks.items[number];
    if (!reader->built)
        reader->built = must(malloc(PACK_MOST_DEPTH * sizeof(void *)));
    vector_reserve(&reader->path, stack.depth);
    uint32_t next = stack.leaf;
    for (size_t i = stack.depth; i-- && (i >= reader->path.count || reader->path.items[i] != next);) {
        const struct stored_node *node = &reader->nodes.items[next - 1];
        struct stored_place *place = &reader->places.items[node->place];
        if (!place->shared)
            share_places(reader, node->place - node->place % SHARED_PLACES_AT_ONCE);
        reader->built[PACK_MOST_DEPTH - 1 - i] = place->shared;
        reader->path.items[i] = next;
        next = node->caller;
    }
    reader->path.count = stack.depth;
    return (struct stack){reader->built + PACK_MOST_DEPTH - stack.depth, stack.depth, stack.is_whole};
}
