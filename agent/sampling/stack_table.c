/* Method ids serve only as keys here, and HotSpot gives none to a second method while no class is redefined. So nothing
 * needs to be done when a class is unloaded. Each map is emptied when it is full, which bounds the memory. */
#include "agent/sampling/stack_table.h"

#include "agent/sampling/frame_facts.h"
#include "base/cleanup.h"

enum {
    MOST_TRACES = 96 << 10,
    MOST_FRAMES = 96 << 10,
    MOST_NAMES = 96 << 10,
    MOST_STACKS = 96 << 10,
    MOST_RECENT = 256 << 10
};

enum { FRAMES_PER_LANDMARK = 8 }; /* beside a whole trace, its callers are remembered at every so many frames */

#define IN_DOUBT UINT64_MAX /* in place of a count of redefinitions */

/* It has no padding. */
struct stored_frame {
    uint32_t method, line;
    uint32_t file; /* 0 for the class's own; else the offset of a path in its SMAP, plus 1 */
};

void stack_table_init(struct stack_table *table, jvmtiEnv *jvmti, const struct vm *vm, struct sample_log *log,
                      const struct pauses *pauses, atomic_uint *last_number) {
    *table = (struct stack_table){.jvmti = jvmti,
                                  .log = log,
                                  .pauses = pauses,
                                  .reads_smap = method_class_can_read_smap(jvmti),
                                  .lock = PTHREAD_MUTEX_INITIALIZER,
                                  .next_stack = STACK_FIRST_STORED,
                                  .definitions.last_number = last_number};
    obsolete_methods_init(&table->obsolete, vm);
}

void stack_table_deinit(struct stack_table *table) {
    map_deinit(&table->traces);
    map_deinit(&table->frames);
    map_deinit(&table->methods);
    map_deinit(&table->names);
    map_deinit(&table->stacks);
    buffer_deinit(&table->known_frames);
    buffer_deinit(&table->recent_keys);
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
    uint64_t key = hash_text(hash_text(facts->owner_hash, facts->name), facts->descriptor);
    uint32_t number = (uint32_t)map_get(&table->names, key).number;
    if (number)
        return number;
    facts->owner->number = (uint32_t)map_get(&table->names, facts->owner_hash).number;
    number = definitions_add(&table->definitions, facts->owner, facts->name, facts->descriptor);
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

/* The frames of a trace that are not yet known to make a stack, and the stack that the others make. */
struct news {
    const struct stack_trace *trace;
    uint64_t redefinitions, seed;
    uint64_t *keys; /* of the trace from each frame to the root */
    struct stored_frame *frames;
    jint count;
    uint32_t known;
};

/* Fills in the frames from `index` on for as long as they are known, and returns the index of the first that is not. */
static jint recall_frames(struct stack_table *table, struct news *news, jint index) {
    SCOPE_LOCK(&table->lock);
    const struct stored_frame *known = (const struct stored_frame *)table->known_frames.data;
    for (; index < news->count; index++) {
        uint64_t place = map_get(&table->frames, extend_key(news->seed, news->trace->frames[index])).number;
        if (!place)
            break;
        news->frames[index] = known[place - 1];
    }
    return index;
}

static bool learn_method(struct stack_table *table, JNIEnv *jni, uint64_t key, jvmtiFrameInfo frame,
                         struct obsolete_method *obsolete, struct stored_frame *stored) {
    AUTO(frame_facts) struct frame_facts facts;
    if (!frame_facts_init(&facts, table->jvmti, jni, frame, obsolete, table->reads_smap))
        return false;
    const struct smap *smap = &facts.owner->smap;
    SCOPE_LOCK(&table->lock);
    *stored = (struct stored_frame){number_method(table, &facts), facts.position.line, 0};
    if (facts.position.path != facts.owner->path)
        stored->file = (uint32_t)(facts.position.path - (const char *)smap->paths.data) + 1;
    if (!smap->spans.size && !smap->is_withheld)
        map_remember(&table->methods, MOST_NAMES, key, stored->method);
    return stored->method;
}

static uint32_t recall_method(struct stack_table *table, uint64_t key) {
    SCOPE_LOCK(&table->lock);
    return (uint32_t)map_get(&table->methods, key).number;
}

static enum method_version find_version(const struct stack_table *table, const struct news *news, jmethodID id,
                                        struct obsolete_method *obsolete) {
    if (news->trace->is_own || !news->redefinitions || !obsolete_methods_are_unsafe(&table->obsolete))
        return METHOD_CURRENT;
    AUTO_CLOSE int memory = vm_open_memory();
    return obsolete_methods_read(&table->obsolete, memory, id, obsolete);
}

static bool learn_frame(struct stack_table *table, JNIEnv *jni, struct news *news, jint index) {
    jvmtiFrameInfo frame = news->trace->frames[index];
    struct stored_frame *stored = &news->frames[index];
    uint64_t key = extend_key(news->seed, frame);
    uint64_t method_key = hash_combine(news->seed, (uintptr_t)frame.method);
    if (news->redefinitions == IN_DOUBT)
        frame.location = -1;
    AUTO(obsolete_method) struct obsolete_method obsolete = {0};
    enum method_version version = find_version(table, news, frame.method, &obsolete);
    if (version == METHOD_UNKNOWN)
        return false;
    *stored = (struct stored_frame){.method = version == METHOD_CURRENT ? recall_method(table, method_key) : 0};
    if (stored->method)
        stored->line = frame_facts_line(table->jvmti, frame);
    else if (!learn_method(table, jni, method_key, frame, version == METHOD_CURRENT ? NULL : &obsolete, stored))
        return false;
    SCOPE_LOCK(&table->lock);
    remember_frame(table, key, stored);
    return true;
}

/* Another thread may have left its frames, and then a collection can unload their classes. */
static bool are_ids_valid(const struct stack_table *table, const struct stack_trace *trace) {
    return trace->is_own || pauses_count(table->pauses) == trace->moment.pauses;
}

static bool resolve_frames(struct stack_table *table, JNIEnv *jni, struct news *news) {
    jint index = recall_frames(table, news, 0);
    while (index < news->count) {
        if (!are_ids_valid(table, news->trace) || !learn_frame(table, jni, news, index))
            return false;
        index = recall_frames(table, news, index + 1);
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

/* Most stacks extend the one that was stored just before. Those are found in a list, which is cheaper than the map. */
static uint32_t find_longer_stack(const struct stack_table *table, uint32_t stack, uint64_t key) {
    const uint64_t *keys = (const uint64_t *)table->recent_keys.data;
    size_t count = table->recent_keys.size / sizeof *keys;
    size_t newer = table->next_stack - 1 - stack; /* how many stacks have been stored since */
    if (newer && newer <= count && keys[count - newer] == key)
        return stack + 1;
    return newer ? (uint32_t)map_get(&table->stacks, key).number : 0;
}

static void remember_stack(struct stack_table *table, uint32_t shorter, uint32_t longer, uint64_t key) {
    if (table->recent_keys.failed || table->recent_keys.size >= MOST_RECENT * sizeof key)
        buffer_clear(&table->recent_keys);
    buffer_append(&table->recent_keys, &key, sizeof key);
    if (longer != shorter + 1)
        map_remember(&table->stacks, MOST_STACKS, key, longer);
}

/* Other method ids, or another place on the same line, may have made the same stack. */
static uint32_t extend_stack(struct stack_table *table, uint32_t stack, const struct stored_frame *frame) {
    uint64_t key = hash_bytes(first_key(stack), frame, sizeof *frame);
    uint32_t longer = find_longer_stack(table, stack, key);
    if (longer)
        return longer;
    longer = store_longer_stack(table, stack, frame);
    remember_stack(table, stack, longer, key);
    return longer;
}

static uint32_t number_stack(struct stack_table *table, const struct news *news) {
    SCOPE_LOCK(&table->lock);
    if (table->next_stack > UINT32_MAX - STACK_MOST_FRAMES)
        return STACK_UNKNOWN;
    buffer_clear(&table->record);
    uint32_t stack = news->known;
    for (jint i = news->count - 1; i >= 0; i--) {
        stack = extend_stack(table, stack, &news->frames[i]);
        if (!i || (news->trace->count - i) % FRAMES_PER_LANDMARK == 0)
            map_remember(&table->traces, MOST_TRACES, news->keys[i], stack);
    }
    if (!table->record.size && !table->record.failed)
        return stack;
    record_end(&table->record, 0, 0);
    return sample_log_append(table->log, &table->record) ? stack : STACK_UNKNOWN;
}

/* True if the trace from this frame to the root is known. */
static bool recall_callers(const struct stack_table *table, struct news *news, jint index) {
    uint32_t stack = (uint32_t)map_get(&table->traces, news->keys[index]).number;
    if (stack) {
        news->known = stack;
        news->count = index;
    }
    return stack;
}

/* Each look-up is a miss in the processor's cache, so they are all begun at once. */
static void find_known_callers(struct stack_table *table, struct news *news) {
    SCOPE_LOCK(&table->lock);
    forget_what_was_lost(table);
    jint count = news->count;
    for (jint i = count % FRAMES_PER_LANDMARK; i < count; i += FRAMES_PER_LANDMARK)
        map_prefetch(&table->traces, news->keys[i]);
    if (count <= 0 || recall_callers(table, news, 0))
        return;
    for (jint i = count % FRAMES_PER_LANDMARK; i < count; i += FRAMES_PER_LANDMARK)
        if (recall_callers(table, news, i))
            break;
    for (jint i = 0; i < news->count; i++)
        map_prefetch(&table->frames, extend_key(news->seed, news->trace->frames[i]));
}

/* The count of redefinitions is part of each key, so that what was learned before one is not found after it. */
static uint32_t add_as_of(struct stack_table *table, JNIEnv *jni, const struct stack_trace *trace,
                          uint64_t redefinitions) {
    AUTO_FREE uint64_t *keys = malloc((size_t)trace->count * sizeof *keys + 1);
    if (!keys)
        return STACK_UNKNOWN;
    struct news news = {trace, redefinitions, first_key(redefinitions), keys, NULL, trace->count, root_of(trace)};
    uint64_t key = hash_combine(news.seed, news.known);
    for (jint i = trace->count - 1; i >= 0; i--) {
        key = extend_key(key, trace->frames[i]);
        keys[i] = key;
    }
    find_known_callers(table, &news);
    if (!news.count)
        return news.known;
    AUTO_FREE struct stored_frame *frames = calloc((size_t)news.count, sizeof *frames);
    news.frames = frames;
    if (!frames || !resolve_frames(table, jni, &news))
        return STACK_UNKNOWN;
    return number_stack(table, &news);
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
