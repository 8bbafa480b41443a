/* HotSpot points a call of Java code to its callee only when it is first made, and to others later, all after the dump
 * has its copy. So the bytes are trusted only for the JVM's functions and its fixed stubs, and for any other call the
 * samples say what was called. */
#include "report/annotate_code_calls.h"

#include <inttypes.h>

#include "base/cleanup.h"
#include "profile/source/perf_source.h"
#include "profile/symbols/stub_names.h"

enum { MOST_CALLEES = 3 };

const char *annotate_code_calls_short_name(const struct profile *profile, const struct frame *frame) {
    const char *name = profile_text(profile, frame->name);
    const char *method = frame_is_method(frame) ? strrchr(name, '.') : NULL;
    const char *package_end = method ? memrchr(name, '.', (size_t)(method - name)) : NULL;
    return package_end ? package_end + 1 : name;
}

static bool is_fixed_stub(const char *name) {
    static const char *const passing[] = {"resolve", "adapter", "wrong_method"};
    for (size_t i = 0; i < ARRAY_LENGTH(passing); i++)
        if (strcasestr(name, passing[i]))
            return false;
    enum stub_role role = stub_names_role(name);
    return role != STUB_ADAPTER && role != STUB_DISPATCH;
}

/* A recording has saved the names of only those functions that were sampled. */
static uint32_t name_of_native(struct resolver *resolver, const struct location *location) {
    const struct frame *function = NULL;
    if (!location->place.is_named)
        function = images_function(&resolver->images, location->image, location->offset);
    return function ? function->name : location->place.frames.items->name;
}

/* 0 unless the target is known, and of a kind to which a call stays pointed. */
static uint32_t name_of_fixed_target(struct profile *profile, const struct sampled_code *code, uint64_t target) {
    struct resolver *resolver = &perf_source_of(profile)->resolver;
    const struct location *location = locations_resolve(&resolver->locations, code->process, target, false, code->time);
    if (location->kind == LOCATION_NATIVE)
        return name_of_native(resolver, location);
    if (location_is_generated(location, FRAME_JVM) && is_fixed_stub(location->code->name))
        return location->place.frames.items->name;
    return 0;
}

static void append_sampled_callees(struct buffer *out, const struct profile *profile, const struct sampled_spot *call) {
    buffer_append_text(out, "<sampled: ");
    for (size_t i = 0; i < call->callees.count && i < MOST_CALLEES; i++)
        buffer_printf(out, "%s%s", i ? ", " : "",
                      annotate_code_calls_short_name(profile, call->callees.items[i].frame));
    if (call->callees.count > MOST_CALLEES)
        buffer_printf(out, " and %zu more", call->callees.count - MOST_CALLEES);
    buffer_append_byte(out, '>');
}

static void append_direct(struct buffer *out, struct profile *profile, const struct sampled_code *code,
                          const struct disassembled *instruction, uint64_t target, const struct sampled_spot *call) {
    const char *text = instruction->text;
    buffer_append(out, text, (size_t)(strrchr(text, ' ') + 1 - text));
    bool is_call = disassembled_is_call(instruction);
    uint64_t offset = target - code->code->address;
    bool is_inside = offset < code->code->size;
    uint32_t name = is_inside ? 0 : name_of_fixed_target(profile, code, target);
    if (is_inside && !is_call)
        buffer_printf(out, "+%" PRIx64, offset);
    else if (name)
        buffer_printf(out, "<%s>", profile_text(profile, name));
    else if (call && call->callees.count)
        append_sampled_callees(out, profile, call);
    else
        buffer_append_text(out, "<not known>");
}

void annotate_code_calls_append(struct buffer *out, const struct annotation *annotation,
                                const struct sampled_code *code, const struct disassembled *instruction, size_t index,
                                const struct sampled_spot *call) {
    struct profile *profile = annotation->profile;
    uint64_t target;
    if (disassembled_target(instruction, &target)) {
        append_direct(out, profile, code, instruction, target, call);
        return;
    }
    buffer_append_text(out, instruction->text);
    uint32_t name = 0;
    if (disassembled_far_target(instruction, index, &target))
        name = name_of_fixed_target(profile, code, target);
    if (name) {
        buffer_printf(out, " <%s>", profile_text(profile, name));
    } else if (call && call->callees.count && disassembled_is_call(instruction)) {
        buffer_append_byte(out, ' ');
        append_sampled_callees(out, profile, call);
    }
}
