/* JFR has only methods. As in async-profiler's files, other code is a native method of a class with no name. */
#include "report/jfr_stacks.h"

#include "format/jfr_names.h"

enum { MODIFIER_NATIVE = 0x100, ABOVE_ANY_THREAD_ID = 10000000 };

static const enum jfr_frame_type frame_types[FRAME_KIND_COUNT] = {
    [FRAME_COMPILED] = JFR_FRAME_COMPILED,
    [FRAME_INLINED] = JFR_FRAME_INLINED,
    [FRAME_INTERPRETED] = JFR_FRAME_INTERPRETED,
    [FRAME_JVM] = JFR_FRAME_CPP,
    [FRAME_NATIVE] = JFR_FRAME_NATIVE,
    [FRAME_KERNEL] = JFR_FRAME_KERNEL,
    [FRAME_MARK] = JFR_FRAME_NATIVE,
    [FRAME_JAVA] = JFR_FRAME_UNKNOWN,
};

void jfr_stacks_deinit(struct jfr_stacks *stacks) {
    free(stacks->places.items);
    free(stacks->known.items);
    free(stacks->frames.items);
    map_deinit(&stacks->marks);
    pool_deinit(&stacks->owners);
    free(stacks->threads.items);
    map_deinit(&stacks->id_users);
    map_deinit(&stacks->id_turns);
    buffer_deinit(&stacks->text);
}

/* Mission Control takes all threads with one id for the same, so each further process that has this id gets another. */
static uint64_t distinct_thread_id(struct jfr_stacks *stacks, const struct sample *sample) {
    union map_value *turn = must_insert(&stacks->id_turns, (uint64_t)sample->process.title << 32 | sample->thread.id);
    if (!turn->number) {
        union map_value *users = must_insert(&stacks->id_users, sample->thread.id);
        users->number++;
        turn->number = users->number;
    }
    return sample->thread.id + (turn->number - 1) * ABOVE_ANY_THREAD_ID;
}

uint32_t jfr_stacks_add_thread(struct jfr_stacks *stacks, const struct sample *sample) {
    uint32_t owner[] = {sample->process.title, sample->process.is_jvm, sample->thread.id, sample->thread.name};
    uint32_t *id = vector_at(&stacks->threads, pool_add(&stacks->owners, owner, sizeof owner));
    if (*id)
        return *id;
    struct jfr_thread thread = {.is_in_jvm = sample->process.is_jvm};
    thread.id = distinct_thread_id(stacks, sample);
    thread.name = jfr_constants_symbol(stacks->constants, profile_text(stacks->profile, sample->thread.name));
    thread.group = jfr_constants_thread_group(stacks->constants, profile_text(stacks->profile, sample->process.title));
    *id = jfr_constants_thread(stacks->constants, thread);
    return *id;
}

uint32_t jfr_stacks_add_class(struct jfr_stacks *stacks, const char *name, size_t length) {
    buffer_clear(&stacks->text);
    jfr_names_append_class(&stacks->text, name, length);
    return jfr_constants_class(stacks->constants, must_text(&stacks->text));
}

static uint32_t add_descriptor(struct jfr_stacks *stacks, const char *name, const char *full_name) {
    size_t length = strlen(name);
    const char *parameters = strncmp(full_name, name, length) ? strrchr(full_name, '(') : full_name + length;
    buffer_clear(&stacks->text);
    jfr_names_append_descriptor(&stacks->text, parameters ? parameters : "");
    return jfr_constants_symbol(stacks->constants, must_text(&stacks->text));
}

static uint32_t add_method(struct jfr_stacks *stacks, const struct frame *frame) {
    const char *name = profile_text(stacks->profile, frame->name);
    const char *dot = frame_is_method(frame) ? strrchr(name, '.') : NULL;
    struct jfr_method method = {.modifiers = frame_is_method(frame) ? 0 : MODIFIER_NATIVE};
    if (dot)
        method.class = jfr_stacks_add_class(stacks, name, (size_t)(dot - name));
    else
        method.class = jfr_constants_class(stacks->constants, "");
    method.name = jfr_constants_symbol(stacks->constants, dot ? dot + 1 : name);
    method.descriptor = add_descriptor(stacks, name, profile_text(stacks->profile, frame->full_name));
    return jfr_constants_method(stacks->constants, method);
}

/* A JFR frame has no file, so a line of another file would pass for one of the method's own. */
static uint32_t add_frame(struct jfr_stacks *stacks, const struct frame *frame) {
    struct jfr_frame result = {add_method(stacks, frame), frame->is_elsewhere ? 0 : frame->line,
                               frame_types[frame->kind]};
    if (frame->kind == FRAME_COMPILED && frame->maker == MADE_BY_C1)
        result.type = JFR_FRAME_C1;
    return jfr_constants_frame(stacks->constants, result);
}

static void push_place(struct jfr_stacks *stacks, const struct place *place) {
    struct jfr_frame_run *run = vector_at(&stacks->places, place->number);
    if (!run->count) {
        run->first = (uint32_t)stacks->known.count;
        run->count = stacks->options->omits_inlined ? 1 : (uint32_t)place->frames.count;
        for (size_t i = run->count; i--;)
            vector_push(&stacks->known, add_frame(stacks, &place->frames.items[i]));
    }
    for (uint32_t i = 0; i < run->count; i++)
        vector_push(&stacks->frames, stacks->known.items[run->first + i]);
}

static void push_mark(struct jfr_stacks *stacks, uint32_t name) {
    union map_value *known = must_insert(&stacks->marks, name);
    if (!known->number) {
        struct frame mark = frame_mark(name);
        known->number = add_frame(stacks, &mark);
    }
    vector_push(&stacks->frames, (uint32_t)known->number);
}

uint32_t jfr_stacks_add_stack(struct jfr_stacks *stacks, const struct sample *sample) {
    stacks->frames.count = 0;
    for (size_t i = 0; i < sample->stack.depth; i++)
        push_place(stacks, sample->stack.places[i]);
    if (stacks->options->by_thread)
        push_mark(stacks, sample->thread.name);
    if (stacks->options->by_process)
        push_mark(stacks, sample->process.title);
    return jfr_constants_stack(stacks->constants, stacks->frames.items, stacks->frames.count, !sample->stack.is_whole);
}
