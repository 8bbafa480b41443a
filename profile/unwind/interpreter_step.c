/* A frame is named only if its method and its bytecode pointer fit together. */
#include "profile/unwind/interpreter_step.h"

#include "base/cleanup.h"
#include "profile/symbols/interpreted.h"

struct reader {
    struct walk *walk;
    const struct interpreter_layout *layout;
    struct store *store;
    struct dump_index *dump;
};

static bool read_slot(const struct reader *reader, int32_t slot, uint64_t *value) {
    return walk_read(reader->walk, walk_slot(reader->walk->fp, slot), value);
}

/* 0 but in the leaf. */
static uint64_t leaf_register(const struct reader *reader, int number) {
    uint64_t value;
    walk_register(reader->walk, number, &value);
    return value;
}

static const struct sidecar_method *method_at(const struct reader *reader, uint64_t address) {
    return interpreted_by_address(reader->store, reader->dump, address, reader->walk->raw->time);
}

/* Between two methods, the frame pointer is still or again the caller's. If the frame there is in a call, as a stored
 * last_sp shows, it is the leaf's only if no compiled frames lie between. */
static bool is_top_frame(const struct reader *reader) {
    uint64_t last_sp;
    if (!read_slot(reader, reader->layout->last_sp, &last_sp))
        return false;
    if ((int64_t)last_sp < 0) /* JDK 22 and later store an index from the frame pointer */
        last_sp = reader->walk->fp + PROCESSOR_WORD * last_sp;
    return !last_sp || last_sp == leaf_register(reader, reader->layout->sender_sp_register) ||
           reader->walk->sp + 2 * PROCESSOR_WORD >= last_sp;
}

/* The method of a finished frame, and its bytecode pointer. NULL if they do not fit together. */
static const struct sidecar_method *read_method(const struct reader *reader, uint64_t *bytecode) {
    uint64_t address;
    if (!read_slot(reader, reader->layout->method, &address))
        return NULL;
    const struct sidecar_method *method = method_at(reader, address);
    *bytecode = leaf_register(reader, reader->layout->bytecode_register);
    if (!method || !method->size || (reader->walk->is_leaf && interpreted_has_bytecode(method, *bytecode)))
        return method;
    for (size_t i = 0; i < ARRAY_LENGTH(reader->layout->bytecode); i++)
        if (read_slot(reader, reader->layout->bytecode[i], bytecode) && interpreted_has_bytecode(method, *bytecode))
            return method;
    return NULL;
}

/* While the frame is being built, the method is in a register, and at first the caller's stack pointer too. */
static bool is_unfinished(const struct reader *reader) {
    const struct walk *walk = reader->walk;
    return walk->is_leaf && walk_slot(walk->fp, reader->layout->bytecode[1]) < walk->sp;
}

static bool step_to_caller(const struct reader *reader) {
    struct walk *walk = reader->walk;
    uint64_t caller_sp = leaf_register(reader, reader->layout->sender_sp_register);
    if (walk->fp != walk->sp && !read_slot(reader, reader->layout->caller_sp, &caller_sp))
        return false;
    if (caller_sp <= walk->fp)
        return false;
    if (!read_slot(reader, reader->layout->return_address, &walk->pc))
        return false;
    if (!read_slot(reader, reader->layout->caller_fp, &walk->fp))
        return false;
    walk->sp = caller_sp;
    walk->is_leaf = false;
    return true;
}

bool interpreter_step(struct walk *walk, struct locations *locations, const struct location **location) {
    struct reader reader = {walk, &walk->processor->interpreter, locations->store, (*location)->code->dump};
    if (walk->fp < walk->sp)
        return false;
    const struct sidecar_method *method = NULL;
    uint64_t bytecode = 0;
    if (is_unfinished(&reader)) {
        method = method_at(&reader, leaf_register(&reader, reader.layout->method_register));
        bytecode = method ? method->bytecodes : 0;
    } else if (!walk->is_leaf || is_top_frame(&reader)) {
        method = read_method(&reader, &bytecode);
    }
    if (method)
        *location = interpreted_location(locations, *location, method, bytecode);
    else if (walk->is_leaf)
        return false;
    return step_to_caller(&reader);
}
