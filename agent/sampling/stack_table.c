/* Method ids serve only as keys here, and HotSpot gives none to a second method while no class is redefined. So nothing
 * needs to be done when a class is unloaded. Each map is emptied when it is full, which bounds the memory. */
#include "agent/sampling/stack_table.h"

#include "agent/sampling/frame_facts.h"
#include "base/cleanup.h"

enum { MOST_TRACES = 48 << 10, MOST_FRAMES = 96 << 10, MOST_NAMES = 96 << 10, MOST_STACKS = 192 << 10 };

#define IN_DOUBT UINT64_MAX /* in place of a count of redefinitions */

/* It has no padding. */
struct stored_frame {
    uint32_t method, line;
    uint32_t file; /* 0 for the class's own; else the offset of a path in its SMAP, plus 1 */
};

void stack_table_init(struct stack_table *table, jvmtiEnv *jvmti, struct sample_log *log, const struct pauses *pauses,
                      atomic_uint *last_number) {
    *table = (struct stack_table){.jvmti = jvmti,
                                  .log = log,
                                  .pauses = pauses,
                                  .reads_smap = method_class_can_read_smap(jvmti),
                                  .lock = PTHREAD_MUTEX_INITIALIZER,
                                  .next_stack = STACK_FIRST_STORED,
                                  .definitions.last_number = last_number};
}

void stack_table_deinit(struct stack_table *table) {
    map_deinit(&table->traces);
    map_deinit(&table->frames);
    map_deinit(&table->names);
    map_deinit(&table->stacks);
    buffer_deinit(&table->known_frames);
    buffer_deinit(&table->record);
    definitions_deinit(&table->definitions);
}

void stack_table_empty(struct stack_table *table) {
    SCOPE_LOCK(&table->lock);
    stack_table_deinit(table);
}

/* With the lock held, as for all that follow and do not take it. */
static void forget_what_was_lost(struct stack_table *table) {
    unsigned losses = sample_log_losses(table->log);
    if (losses != table->losses)
        stack_table_deinit(table);
    table->losses = losses;
}

static bool write_definitions(struct stack_table *table) {
    bool is_written = sample_log_append(table->log, definitions_pending(&table->definitions));
    definitions_settle(&table->definitions, true); /* after a loss no number is kept anyway */
    return is_written;
}

/* 0 if it cannot be stored. */
static uint32_t number_method(struct stack_table *table, struct frame_facts *facts) {
    uint64_t key = hash_text(hash_text(facts->owner_hash, facts->name.text), facts->descriptor.text);
    uint32_t number = (uint32_t)map_get(&table->names, key).number;
    if (number)
        return number;
    facts->owner->number = (uint32_t)map_get(&table->names, facts->owner_hash).number;
    number = definitions_add(&table->definitions, facts->owner, facts->name.text, facts->descriptor.text);
    if (!write_definitions(table))
        return 0;
    map_remember(&table->names, MOST_NAMES, facts->owner_hash, facts->owner->number);
    map_remember(&table->names, MOST_NAMES, key, number);
    return number;
}

static void remember_frame(struct stack_table *table, uint64_t key, const struct stored_frame *frame) {
    if (table->known_frames.failed || table->known_frames.size >= MOST_FRAMES * sizeof *frame) {
        map_deinit(&table->frames);
        buffer_clear(&table->known_frames);
    }
    buffer_append(&table->known_frames, frame, sizeof *frame);
    if (!table->known_frames.failed)
        map_remember(&table->frames, MOST_FRAMES, key, table->known_frames.size / sizeof *frame);
}

static uint64_t first_key(uint64_t redefinitions) {
    return hash_bytes(0, &redefinitions, sizeof redefinitions);
}

static uint64_t extend_key(uint64_t key, jvmtiFrameInfo frame) {
    return hash_combine(hash_combine(key, (uintptr_t)frame.method), (uint64_t)frame.location);
}

/* Fills in the frames from `index` on for as long as they are known, and returns the index of the first that is not. */
static jint recall_frames(struct stack_table *table, const struct stack_trace *trace, uint64_t seed, jint index,
                          struct stored_frame *frames) {
    SCOPE_LOCK(&table->lock);
    const struct stored_frame *known = (const struct stored_frame *)table->known_frames.data;
    for (; index < trace->count; index++) {
        uint64_t place = map_get(&table->frames, extend_key(seed, trace->frames[index])).number;
        if (!place)
            break;
        frames[index] = known[place - 1];
    }
    return index;
}

static bool learn_frame(struct stack_table *table, JNIEnv *jni, uint64_t key, jvmtiFrameInfo frame,
                        struct stored_frame *stored) {
    AUTO(frame_facts) struct frame_facts facts;
    if (!frame_facts_init(&facts, table->jvmti, jni, frame, table->reads_smap))
        return false;
    SCOPE_LOCK(&table->lock);
    *stored = (struct stored_frame){number_method(table, &facts), facts.position.line, 0};
    if (!stored->method)
        return false;
    if (facts.position.path != facts.owner->path)
        stored->file = (uint32_t)(facts.position.path - (const char *)facts.owner->smap.paths.data) + 1;
    remember_frame(table, key, stored);
    return true;
}

/* Another thread may have left its frames, and then a collection can unload their classes. */
static bool are_ids_valid(const struct stack_table *table, const struct stack_trace *trace) {
    return trace->is_own || pauses_count(table->pauses) == trace->moment.pauses;
}

static void prefetch_frames(struct stack_table *table, const struct stack_trace *trace, uint64_t seed) {
    SCOPE_LOCK(&table->lock);
    for (jint i = 0; i < trace->count; i++)
        map_prefetch(&table->frames, extend_key(seed, trace->frames[i]));
}

static bool resolve_frames(struct stack_table *table, JNIEnv *jni, const struct stack_trace *trace,
                           uint64_t redefinitions, struct stored_frame *frames) {
    uint64_t seed = first_key(redefinitions);
    prefetch_frames(table, trace, seed);
    jint index = recall_frames(table, trace, seed, 0, frames);
    while (index < trace->count) {
        jvmtiFrameInfo frame = trace->frames[index];
        uint64_t key = extend_key(seed, frame);
        if (redefinitions == IN_DOUBT)
            frame.location = -1;
        if (!are_ids_valid(table, trace) || !learn_frame(table, jni, key, frame, &frames[index]))
            return false;
        index = recall_frames(table, trace, seed, index + 1, frames);
    }
    return true;
}

static uint32_t root_of(const struct stack_trace *trace) {
    if (trace->count >= STACK_MOST_FRAMES)
        return STACK_TRUNCATED;
    return trace->is_virtual ? STACK_OF_VIRTUAL_THREAD : STACK_EMPTY;
}

static uint32_t store_longer_stack(struct stack_table *table, uint32_t stack, const struct stored_frame *frame) {
    struct buffer *out = &table->record;
    if (!out->size) {
        record_begin(out, SIDECAR_STACKS, 0);
        buffer_append_varint(out, table->next_stack);
    }
    buffer_append_varint(out, table->next_stack - stack);
    buffer_append_varint(out, frame->method);
    buffer_append_varint(out, (uint64_t)frame->line << 1 | (frame->file != 0));
    if (frame->file)
        buffer_append_varint(out, frame->file - 1);
    table->next_stack++;
    return table->next_stack - 1;
}

static uint64_t extend_stored_key(uint64_t key, const struct stored_frame *frame) {
    return hash_combine(hash_combine(key, (uint64_t)frame->method << 32 | frame->line), frame->file);
}

/* A stack's key does not depend on its callers' number, so that all the look-ups can wait for memory at once. */
static void prefetch_stacks(const struct stack_table *table, const struct stack_trace *trace,
                            const struct stored_frame *frames) {
    uint64_t key = first_key(root_of(trace));
    for (jint i = trace->count - 1; i >= 0; i--) {
        key = extend_stored_key(key, &frames[i]);
        map_prefetch(&table->stacks, key);
    }
}

static uint32_t number_stack(struct stack_table *table, const struct stack_trace *trace, uint64_t trace_key,
                             const struct stored_frame *frames) {
    SCOPE_LOCK(&table->lock);
    if (table->next_stack > UINT32_MAX - STACK_MOST_FRAMES)
        return STACK_UNKNOWN;
    buffer_clear(&table->record);
    prefetch_stacks(table, trace, frames);
    uint32_t stack = root_of(trace);
    uint64_t key = first_key(stack);
    for (jint i = trace->count - 1; i >= 0; i--) {
        key = extend_stored_key(key, &frames[i]);
        uint32_t longer = (uint32_t)map_get(&table->stacks, key).number;
        if (!longer) {
            longer = store_longer_stack(table, stack, &frames[i]);
            map_remember(&table->stacks, MOST_STACKS, key, longer);
        }
        stack = longer;
    }
    if (table->record.size || table->record.failed) {
        record_end(&table->record, 0, 0);
        if (!sample_log_append(table->log, &table->record))
            return STACK_UNKNOWN;
    }
    map_remember(&table->traces, MOST_TRACES, trace_key, stack);
    return stack;
}

static uint32_t recall_trace(struct stack_table *table, uint64_t key) {
    SCOPE_LOCK(&table->lock);
    forget_what_was_lost(table);
    return (uint32_t)map_get(&table->traces, key).number;
}

/* The count of redefinitions is part of each key, so that what was learned before one is not found after it. */
static uint32_t add_as_of(struct stack_table *table, JNIEnv *jni, const struct stack_trace *trace,
                          uint64_t redefinitions) {
    uint64_t key = hash_combine(first_key(redefinitions), root_of(trace));
    for (jint i = 0; i < trace->count; i++)
        key = extend_key(key, trace->frames[i]);
    uint32_t stack = recall_trace(table, key);
    if (stack)
        return stack;
    AUTO_FREE struct stored_frame *frames = calloc((size_t)trace->count + 1, sizeof *frames);
    if (!frames || !resolve_frames(table, jni, trace, redefinitions, frames))
        return STACK_UNKNOWN;
    return number_stack(table, trace, key, frames);
}

struct stack_moment stack_table_moment(const struct stack_table *table) {
    return (struct stack_moment){table->redefinitions_ended, pauses_count(table->pauses)};
}

static bool are_lines_valid(const struct stack_table *table, const struct stack_trace *trace) {
    return table->redefinitions_begun == trace->moment.redefinitions;
}

uint32_t stack_table_add(struct stack_table *table, JNIEnv *jni, const struct stack_trace *trace) {
    if (are_lines_valid(table, trace)) {
        uint32_t stack = add_as_of(table, jni, trace, trace->moment.redefinitions);
        if (are_lines_valid(table, trace))
            return stack;
    }
    return add_as_of(table, jni, trace, IN_DOUBT);
}

uint32_t stack_table_add_signature(struct stack_table *table, const char *signature) {
    uint64_t key = hash_text(0, signature);
    SCOPE_LOCK(&table->lock);
    forget_what_was_lost(table);
    struct method_class class = {
        .number = (uint32_t)map_get(&table->names, key).number, .signature = signature, .path = ""};
    if (class.number)
        return class.number;
    definitions_add_class(&table->definitions, &class);
    if (!write_definitions(table))
        return 0;
    map_remember(&table->names, MOST_NAMES, key, class.number);
    return class.number;
}

uint32_t stack_table_add_class(struct stack_table *table, jclass class) {
    AUTO(jvmti_text) struct jvmti_text signature = {table->jvmti, NULL};
    if ((*table->jvmti)->GetClassSignature(table->jvmti, class, &signature.text, NULL))
        return 0;
    return stack_table_add_signature(table, signature.text);
}
