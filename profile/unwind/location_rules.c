/* A stub's instructions come before the agent's rows, which take its frame for an ordinary one. */
#include "profile/unwind/location_rules.h"

#include "profile/unwind/dwarf_rules.h"
#include "profile/unwind/traced_rules.h"

struct code_point location_rules_point(const struct processor *processor, const struct location *location) {
    if (location->kind == LOCATION_NATIVE)
        return (struct code_point){processor, elf_file_bytes(&location->image->file),
                                   location->offset + location->is_return, location->is_return};
    return (struct code_point){processor, cursor_over(location->code->bytes, location->code->size), location->offset,
                               location->is_return};
}

static struct unwind_rule undescribed_rule(struct code_point point) {
    struct unwind_rule rule = point.processor->undescribed_rule(point.code, point.offset);
    if (point.is_return)
        return rule.kind == RULE_SIGNAL ? rule : NO_RULE;
    return rule.kind == RULE_NONE ? traced_rules_in_native_leaf(point) : rule;
}

static struct unwind_rule native_rule(const struct processor *processor, struct images *images,
                                      const struct location *location) {
    uint64_t address;
    struct unwind_rule rule = NO_RULE;
    if (images_address(images, location->image, location->offset, &address))
        rule = dwarf_rules_at(processor, images_unwind_tables(location->image), address);
    if (rule.kind == RULE_NONE && processor->undescribed_rule)
        rule = undescribed_rule(location_rules_point(processor, location));
    rule.can_return_here = true;
    return rule;
}

static struct unwind_rule stored_rule(const struct processor *processor, const struct location *location) {
    uint32_t size;
    enum sidecar_rule stored = sidecar_rule_at(location->code->rule_rows, location->offset, &size);
    return processor->stored_rule(stored, size);
}

static struct unwind_rule interpreter_rule(const struct processor *processor, const struct location *location) {
    struct unwind_rule rule = traced_rules_in_interpreter(location_rules_point(processor, location));
    rule.can_return_here = true;
    rule.is_java = true;
    return rule;
}

static struct unwind_rule method_rule(const struct processor *processor, const struct location *location,
                                      bool follows_java_call) {
    struct cursor rows = location->code->rule_rows;
    struct unwind_rule rule = follows_java_call || !rows.at
                                  ? stored_rule(processor, location)
                                  : traced_rules_in_method(location_rules_point(processor, location), rows);
    rule.needs_java_call = follows_java_call;
    rule.is_java = true;
    return rule;
}

static struct unwind_rule stub_rule(const struct processor *processor, const struct location *location) {
    enum stub_role role = stub_names_role(location->code->name);
    struct unwind_rule rule = NO_RULE;
    if (location->code->dump->is_jvm)
        rule = traced_rules_in_stub(location_rules_point(processor, location), role);
    if (rule.kind == RULE_NONE) {
        bool holds_at_calls = rule.holds_at_calls;
        rule = stored_rule(processor, location);
        rule.holds_at_calls |= holds_at_calls;
    }
    rule.interrupts = role == STUB_SAFEPOINT;
    return rule;
}

static struct unwind_rule generated_rule(const struct processor *processor, const struct location *location,
                                         bool follows_java_call) {
    if (location_is_generated(location, FRAME_INTERPRETED))
        return interpreter_rule(processor, location);
    struct unwind_rule rule = location_is_generated(location, FRAME_COMPILED)
                                  ? method_rule(processor, location, follows_java_call)
                                  : stub_rule(processor, location);
    rule.can_return_here = processor->can_return_to(location->code->bytes, location->code->size, location->offset);
    return rule;
}

struct unwind_rule location_rules_find(const struct processor *processor, struct images *images,
                                       const struct location *location, bool follows_java_call) {
    if (location->kind == LOCATION_NATIVE)
        return native_rule(processor, images, location);
    if (location->kind == LOCATION_GENERATED)
        return generated_rule(processor, location, follows_java_call);
    /* Code of which nothing is known is still a caller, if the frames before it were sure. */
    return (struct unwind_rule){.kind = RULE_NONE, .can_return_here = location->kind != LOCATION_UNMAPPED};
}
