/* A stack is its last frame and the stack before. A frame is named only when a sample needs it. */
#include "profile/source/stored_stacks.h"

#include "base/cleanup.h"
#include "format/java_names.h"
#include "format/sampling.h"
#include "profile/stable_names.h"

struct stored_stack {
    uint32_t number;
    uint32_t shorter; /* one of the first few numbers, or STACK_FIRST_STORED plus its place in the list */
    uint32_t frame;
};

void stored_stacks_deinit(struct stored_stacks *stacks) {
    free(stacks->all.items);
    pool_deinit(&stacks->frames);
    free(stacks->frame_places.items);
    map_deinit(&stacks->class_marks);
    free(stacks->places.items);
}

/* As in `shorter`. One that was lost is `missing`. */
static uint32_t find(const struct stored_stacks *stacks, uint64_t number, uint32_t missing) {
    if (number < STACK_FIRST_STORED)
        return (uint32_t)number;
    size_t rank = vector_rank(&stacks->all, number, number);
    if (!rank || stacks->all.items[rank - 1].number != number)
        return missing;
    return (uint32_t)(STACK_FIRST_STORED + rank - 1);
}

void stored_stacks_read(struct stored_stacks *stacks, const struct sidecar_record *record) {
    struct cursor rest = record->rest;
    uint64_t number = record->numbers[0];
    if (number < STACK_FIRST_STORED || (stacks->all.count && number <= stacks->all.items[stacks->all.count - 1].number))
        return;
    uint64_t shorter;
    for (struct sidecar_frame frame; number <= UINT32_MAX && sidecar_next_stack(&rest, number, &shorter, &frame);
         number++) {
        uint64_t key[] = {frame.method, frame.file, frame.line};
        vector_push(&stacks->all, (struct stored_stack){(uint32_t)number, find(stacks, shorter, STACK_TRUNCATED),
                                                        pool_add(&stacks->frames, key, sizeof key)});
    }
}

const struct place *stored_stacks_mark(struct stored_stacks *stacks, const char *text) {
    return &locations_mark(stacks->locations, store_string(stacks->locations->store, text))->place;
}

static const struct place *make_class_mark(struct stored_stacks *stacks, const char *word, uint32_t class) {
    AUTO(buffer) struct buffer name = {0};
    struct sidecar_record record;
    if (dump_tables_definition(stacks->dump, class, SIDECAR_CLASS, &record))
        java_append_type(&name, record.texts[0]);
    else
        buffer_append_byte(&name, '?');
    stable_names_apply(&name);
    AUTO_FREE char *text = must_format("[%s %s]", word, must_text(&name));
    return stored_stacks_mark(stacks, text);
}

const struct place *stored_stacks_class_mark(struct stored_stacks *stacks, const char *word, uint32_t class) {
    union map_value *known = must_insert(&stacks->class_marks, (uint64_t)(uint8_t)word[0] << 32 | class);
    if (!known->pointer)
        known->pointer = (void *)make_class_mark(stacks, word, class);
    return known->pointer;
}

static const struct place *make_place(struct stored_stacks *stacks, uint32_t number) {
    const uint64_t *key = stacks->frames.entries.items[number].data;
    struct frame frame;
    if (!code_frames_stored(stacks->locations->store, stacks->dump,
                            &(struct sidecar_frame){key[0], key[1], (uint32_t)key[2]}, &frame))
        return stored_stacks_mark(stacks, "[unknown]");
    frame.kind = FRAME_JAVA;
    return &locations_add(stacks->locations, LOCATION_STAND_IN, &frame)->place;
}

static const struct place *place_of(struct stored_stacks *stacks, uint32_t frame) {
    const struct place **known = vector_at(&stacks->frame_places, frame);
    if (!*known)
        *known = make_place(stacks, frame);
    return *known;
}

struct stack stored_stacks_get(struct stored_stacks *stacks, uint32_t number, const struct place *end) {
    stacks->places.count = 0;
    vector_push(&stacks->places, end);
    uint32_t at = find(stacks, number, STACK_UNKNOWN);
    while (at >= STACK_FIRST_STORED && stacks->places.count <= STACK_MOST_FRAMES) {
        const struct stored_stack *stack = &stacks->all.items[at - STACK_FIRST_STORED];
        vector_push(&stacks->places, place_of(stacks, stack->frame));
        at = stack->shorter;
    }
    static const char *const roots[STACK_FIRST_STORED] = {[STACK_UNKNOWN] = "[not sampled]",
                                                          [STACK_OF_VIRTUAL_THREAD] = "[virtual thread]",
                                                          [STACK_OF_NO_HOLDER] = "[no single holder]"};
    const char *root = at < STACK_FIRST_STORED ? roots[at] : NULL;
    if (at != STACK_EMPTY)
        vector_push(&stacks->places, stored_stacks_mark(stacks, root ? root : "[truncated]"));
    return (struct stack){stacks->places.items, stacks->places.count,
                          at == STACK_EMPTY || at == STACK_OF_VIRTUAL_THREAD};
}
