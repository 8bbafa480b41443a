/* A constant is kept as the ids of its parts, and is encoded anew for each chunk that uses it. */
#include "format/jfr_constants.h"

#include "base/cleanup.h"
#include "format/jfr_wire.h"

struct class {
    uint32_t name, package;
};

static const char *const frame_types[] = {
    [JFR_FRAME_INTERPRETED] = "Interpreted",
    [JFR_FRAME_COMPILED] = "JIT compiled",
    [JFR_FRAME_INLINED] = "Inlined",
    [JFR_FRAME_NATIVE] = "Native",
    [JFR_FRAME_CPP] = "C++",
    [JFR_FRAME_KERNEL] = "Kernel",
    [JFR_FRAME_C1] = "C1 compiled",
    [JFR_FRAME_UNKNOWN] = "Unknown",
};

static const char *const thread_states[] = {
    [JFR_STATE_DEFAULT] = "STATE_DEFAULT",
    [JFR_STATE_RUNNABLE] = "STATE_RUNNABLE",
    [JFR_STATE_SLEEPING] = "STATE_SLEEPING",
};

void jfr_constants_deinit(struct jfr_constants *constants) {
    for (struct jfr_constant_pool *pool = constants->pools; pool < constants->pools + JFR_TYPE_COUNT; pool++) {
        pool_deinit(&pool->values);
        free(pool->is_used.items);
        free(pool->used.items);
        buffer_deinit(&pool->bytes);
    }
    free(constants->scratch.items);
}

static uint32_t add(struct jfr_constants *constants, enum jfr_type type, const void *value, size_t size) {
    return pool_add(&constants->pools[type].values, value, size) + 1;
}

static struct pool_entry value_of(const struct jfr_constants *constants, enum jfr_type type, uint32_t id) {
    return constants->pools[type].values.entries.items[id - 1];
}

uint32_t jfr_constants_symbol(struct jfr_constants *constants, const char *text) {
    return add(constants, JFR_SYMBOL, text, strlen(text));
}

/* An array is in the package of its elements. 0 for the unnamed package. */
static uint32_t add_package_of(struct jfr_constants *constants, const char *class_name) {
    const char *end = strrchr(class_name, '/');
    if (!end)
        return 0;
    size_t dimensions = strspn(class_name, "[");
    const char *start = dimensions && class_name[dimensions] == 'L' ? class_name + dimensions + 1 : class_name;
    uint32_t name = add(constants, JFR_SYMBOL, start, (size_t)(end - start));
    return add(constants, JFR_PACKAGE, &name, sizeof name);
}

uint32_t jfr_constants_class(struct jfr_constants *constants, const char *internal_name) {
    struct class class = {.name = jfr_constants_symbol(constants, internal_name)};
    class.package = add_package_of(constants, internal_name);
    return add(constants, JFR_CLASS, &class, sizeof class);
}

uint32_t jfr_constants_method(struct jfr_constants *constants, struct jfr_method method) {
    return add(constants, JFR_METHOD, &method, sizeof method);
}

uint32_t jfr_constants_frame(struct jfr_constants *constants, struct jfr_frame frame) {
    return add(constants, JFR_STACK_FRAME, &frame, sizeof frame);
}

uint32_t jfr_constants_thread_group(struct jfr_constants *constants, const char *name) {
    return add(constants, JFR_THREAD_GROUP, name, strlen(name));
}

uint32_t jfr_constants_thread(struct jfr_constants *constants, struct jfr_thread thread) {
    return add(constants, JFR_THREAD, &thread, sizeof thread);
}

/* A stack is kept as its flag, and then its frames. */
uint32_t jfr_constants_stack(struct jfr_constants *constants, const uint32_t *frames, size_t depth, bool is_truncated) {
    vector_reserve(&constants->scratch, 1 + depth);
    uint32_t *words = constants->scratch.items;
    words[0] = is_truncated;
    if (depth)
        memcpy(words + 1, frames, depth * sizeof *frames);
    return add(constants, JFR_STACK_TRACE, words, (1 + depth) * sizeof *words);
}

const char *jfr_constants_text(const struct jfr_constants *constants, uint32_t symbol) {
    return value_of(constants, JFR_SYMBOL, symbol).data;
}

static void put_class(struct jfr_constants *constants, struct buffer *out, const struct class *class) {
    jfr_put_number(out, 0); /* the loader */
    jfr_constants_put_reference(constants, out, JFR_SYMBOL, class->name);
    jfr_constants_put_reference(constants, out, JFR_PACKAGE, class->package);
    jfr_put_number(out, 0); /* modifiers */
}

static void put_method(struct jfr_constants *constants, struct buffer *out, const struct jfr_method *method) {
    jfr_constants_put_reference(constants, out, JFR_CLASS, method->class);
    jfr_constants_put_reference(constants, out, JFR_SYMBOL, method->name);
    jfr_constants_put_reference(constants, out, JFR_SYMBOL, method->descriptor);
    jfr_put_number(out, method->modifiers);
    buffer_append_byte(out, false); /* hidden */
}

/* What is not known is 0, and not the JDK's -1, which async-profiler's converter would show as 65535. */
static void put_stack(struct jfr_constants *constants, struct buffer *out, const uint32_t *words, size_t count) {
    buffer_append_byte(out, (uint8_t)words[0]);
    jfr_put_number(out, count - 1);
    for (size_t i = 1; i < count; i++) {
        const struct jfr_frame *frame = value_of(constants, JFR_STACK_FRAME, words[i]).data;
        jfr_constants_put_reference(constants, out, JFR_METHOD, frame->method);
        jfr_put_number(out, frame->line);
        jfr_put_number(out, 0); /* the bytecode's index */
        jfr_put_number(out, frame->type);
    }
}

/* Java's id for a thread is not known, but is the only one that Mission Control's API gives. The kernel's stands in. */
static void put_thread(struct jfr_constants *constants, struct buffer *out, const struct jfr_thread *thread) {
    const char *name = jfr_constants_text(constants, thread->name);
    jfr_put_string(out, name);
    jfr_put_number(out, thread->id);
    jfr_put_string(out, thread->is_in_jvm ? name : NULL);
    jfr_put_number(out, thread->is_in_jvm ? thread->id : 0);
    jfr_constants_put_reference(constants, out, JFR_THREAD_GROUP, thread->group);
}

/* No constant refers to one of its own type, so nothing else appends to `out` meanwhile. */
static void put_value(struct jfr_constants *constants, struct buffer *out, enum jfr_type type,
                      struct pool_entry value) {
    switch (type) {
    case JFR_PACKAGE:
        jfr_constants_put_reference(constants, out, JFR_SYMBOL, *(const uint32_t *)value.data);
        break;
    case JFR_CLASS:
        put_class(constants, out, value.data);
        break;
    case JFR_METHOD:
        put_method(constants, out, value.data);
        break;
    case JFR_STACK_TRACE:
        put_stack(constants, out, value.data, value.size / sizeof(uint32_t));
        break;
    case JFR_THREAD:
        put_thread(constants, out, value.data);
        break;
    case JFR_THREAD_GROUP:
        jfr_put_number(out, 0); /* its parent */
        jfr_put_string(out, value.data);
        break;
    default:
        jfr_put_string(out, value.data);
    }
}

void jfr_constants_put_reference(struct jfr_constants *constants, struct buffer *out, enum jfr_type type, uint32_t id) {
    jfr_put_number(out, id);
    struct jfr_constant_pool *pool = &constants->pools[type];
    bool *is_used = vector_at(&pool->is_used, id);
    if (!id || *is_used)
        return;
    *is_used = true;
    vector_push(&pool->used, id);
    size_t size = pool->bytes.size;
    jfr_put_number(&pool->bytes, id);
    put_value(constants, &pool->bytes, type, value_of(constants, type, id));
    constants->chunk_size += pool->bytes.size - size;
}

static void put_names(struct buffer *out, enum jfr_type type, const char *const *names, size_t length) {
    size_t count = 0;
    for (size_t i = 0; i < length; i++)
        count += names[i] != NULL;
    jfr_put_number(out, type);
    jfr_put_number(out, count);
    for (size_t i = 0; i < length; i++) {
        if (!names[i])
            continue;
        jfr_put_number(out, i);
        jfr_put_string(out, names[i]);
    }
}

static void move_pool(struct buffer *out, enum jfr_type type, struct jfr_constant_pool *pool) {
    must_succeed(!pool->bytes.failed);
    jfr_put_number(out, type);
    jfr_put_number(out, pool->used.count);
    buffer_append(out, pool->bytes.data, pool->bytes.size);
    buffer_clear(&pool->bytes);
    vector_for_each (id, &pool->used) {
        pool->is_used.items[*id] = false;
    }
    pool->used.count = 0;
}

/* The JDK's reader refuses a pool that is empty. */
void jfr_constants_put_checkpoint(struct jfr_constants *constants, struct buffer *out, uint64_t ticks) {
    size_t pool_count = 2; /* the frames' types and the threads' states */
    for (enum jfr_type type = 0; type < JFR_TYPE_COUNT; type++)
        pool_count += constants->pools[type].used.count > 0;
    AUTO(buffer) struct buffer body = {0};
    jfr_put_number(&body, JFR_CHECKPOINT);
    jfr_put_number(&body, ticks);
    jfr_put_number(&body, 0);        /* its duration */
    jfr_put_number(&body, 0);        /* the way to an earlier checkpoint */
    buffer_append_byte(&body, true); /* it ends a flush */
    jfr_put_number(&body, pool_count);
    put_names(&body, JFR_FRAME_TYPE, frame_types, ARRAY_LENGTH(frame_types));
    put_names(&body, JFR_THREAD_STATE, thread_states, ARRAY_LENGTH(thread_states));
    for (enum jfr_type type = 0; type < JFR_TYPE_COUNT; type++)
        if (constants->pools[type].used.count)
            move_pool(&body, type, &constants->pools[type]);
    constants->chunk_size = 0;
    jfr_put_event(out, &body);
}
