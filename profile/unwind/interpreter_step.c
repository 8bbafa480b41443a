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

static bool is_pushed(const struct reader *reader) {
    return reader->layout->sender_sp_register != NO_REGISTER;
}

/* While the frame is being built, the method is in a register, and at first the caller's stack pointer too. */
static bool is_unfinished(const struct reader *reader) {
    const struct walk *walk = reader->walk;
    return is_pushed(reader) && walk->is_leaf && walk_slot(walk->fp, reader->layout->bytecode[1]) < walk->sp;
}

static bool step_to_caller(const struct reader *reader) {
    struct walk *walk = reader->walk;
    uint64_t caller_sp = leaf_register(reader, reader->layout->sender_sp_register);
    if (walk->fp != walk->sp && !read_slot(reader, reader->layout->caller_sp, &caller_sp))
        return false;
    /* A frame that is not pushed starts at its arguments, inside the room that an interpreted caller has set aside. */
    if (caller_sp <= walk->fp && !is_pushed(reader))
        caller_sp = walk->fp + 2 * PROCESSOR_WORD;
    if (caller_sp <= walk->fp)
        return false;
    uint64_t return_address;
    if (!read_slot(reader, reader->layout->return_address, &return_address))
        return false;
    uint64_t caller_fp;
    if (!read_slot(reader, reader->layout->caller_fp, &caller_fp))
        return false;
    walk_move(walk, return_address, caller_sp, caller_fp);
    return true;
}

/* Then the frame at the frame pointer is that caller's, and the time between the two methods counts as its own. */
static bool has_interpreted_caller(struct walk *walk, const struct unwind_rule *rule, const struct dump_code *code) {
    uint64_t return_address;
    if (!rule_value_equals(rule->caller_fp, RULE_SUM(BASE_FP, 0)))
        return false;
    if (!walk_evaluate(walk, &rule->return_address, &return_address))
        return false;
    return (return_address & walk->address_mask) - code->address < code->size;
}

/* The method that is being entered, or the one whose frame is being left and is still there. */
static const struct sidecar_method *passing_method(const struct reader *reader, const struct unwind_rule *rule,
                                                   uint64_t *bytecode) {
    if (!rule->enters_method)
        return rule_value_equals(rule->caller_fp, RULE_STORED(BASE_FP, 0)) ? read_method(reader, bytecode) : NULL;
    const struct sidecar_method *method = method_at(reader, leaf_register(reader, reader->layout->method_register));
    *bytecode = method ? method->bytecodes : 0;
    return method;
}

static bool step_without_frame(const struct reader *reader, const struct unwind_rule *rule, struct locations *locations,
                               const struct location **location) {
    uint64_t bytecode = 0;
    const struct sidecar_method *method = passing_method(reader, rule, &bytecode);
    if (method)
        *location = interpreted_location(locations, *location, method, bytecode);
    return walk_step(reader->walk, rule);
}

static bool move_to_own_frame(struct walk *walk, const struct unwind_rule *rule) {
    uint64_t fp;
    if (!walk_evaluate(walk, &rule->own_fp, &fp))
        return false;
    walk->fp = fp;
    return true;
}

bool interpreter_step(struct walk *walk, const struct unwind_rule *rule, struct locations *locations,
                      const struct location **location) {
    struct reader reader = {walk, &walk->processor->interpreter, locations->store, (*location)->code->dump};
    bool is_between_methods = rule->kind == RULE_BETWEEN_METHODS;
    if (is_between_methods && !has_interpreted_caller(walk, rule, (*location)->code))
        return step_without_frame(&reader, rule, locations, location);
    if (rule->own_fp.loads && !move_to_own_frame(walk, rule))
        return false;
    if (walk->fp < walk->sp)
        return false;
    bool is_own_frame = is_between_methods || rule->own_fp.base || !walk->is_leaf;
    const struct sidecar_method *method = NULL;
    uint64_t bytecode = 0;
    if (is_unfinished(&reader)) {
        method = method_at(&reader, leaf_register(&reader, reader.layout->method_register));
        bytecode = method ? method->bytecodes : 0;
    } else if (is_own_frame || is_top_frame(&reader)) {
        method = read_method(&reader, &bytecode);
    }
    if (method)
        *location = interpreted_location(locations, *location, method, bytecode);
    else if (!is_own_frame)
        return false;
    return step_to_caller(&reader);
}
