/* The kernel follows frame pointers blindly, so a chain is trusted only as far as they are known to be kept. */
#include "profile/stacks.h"

#include "profile/interpreted.h"
#include "profile/unwind.h"

enum { DEFAULT_MAX_STACK = 127 }; /* kernel.perf_event_max_stack */

uint64_t stacks_chain_depth(struct cursor chain) {
    uint64_t depth = 0;
    while (cursor_left(&chain))
        depth += cursor_u64(&chain) < PERF_CONTEXT_MAX;
    return depth;
}

static void end_early(const struct profile *profile, struct profile_sample *sample) {
    vector_push(&sample->stack, profile->truncated);
    sample->is_whole = false;
}

static const struct location *add_user(struct profile *profile, struct profile_sample *sample, uint64_t address,
                                       bool is_return) {
    const struct location *location =
        locations_in_process(&profile->locations, sample->process, address, is_return, sample->raw.time);
    if (!is_return && location_is_interpreter(location))
        location = unwind_name_leaf(profile, sample, location);
    vector_push(&sample->stack, location->ends_virtual_thread && is_return ? profile->virtual_thread : location);
    return location;
}

static void add_kernel(struct profile *profile, struct profile_sample *sample, uint64_t address, bool is_return) {
    vector_push(&sample->stack, locations_in_kernel(&profile->locations, address, is_return));
    sample->kernel_depth = sample->stack.count;
}

/* Without -XX:+PreserveFramePointer, compiled code keeps any value in the register, or that of a distant caller. */
static bool hides_its_caller(const struct process *process, const struct location *location) {
    if (location->kind == LOCATION_GENERATED)
        return location->code->dump->lacks_frame_pointers && location->frames.items[0].kind != FRAME_INTERPRETED &&
               (location->frames.items[0].kind == FRAME_COMPILED || strcmp(location->code->name, "call_stub") != 0);
    bool is_unknown_code = location->kind == LOCATION_ANONYMOUS || location->kind == LOCATION_IN_GAP;
    return is_unknown_code && process->dumps.count && process->dumps.items[0]->lacks_frame_pointers;
}

static bool is_at_limit(const struct profile *profile, const struct perf_sample *raw, size_t depth) {
    uint64_t limit = raw->event->attr.sample_max_stack;
    if (!limit)
        limit = profile->deepest_chain > DEFAULT_MAX_STACK ? profile->deepest_chain : DEFAULT_MAX_STACK;
    return depth >= limit;
}

static void follow_chain(struct profile *profile, struct profile_sample *sample) {
    uint64_t context = sample->raw.is_in_kernel ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER;
    bool is_return = false;
    for (struct cursor chain = sample->raw.chain; cursor_left(&chain);)
        map_prefetch(&sample->process->locations, locations_key(cursor_u64(&chain), true));
    for (struct cursor chain = sample->raw.chain; cursor_left(&chain);) {
        uint64_t address = cursor_u64(&chain);
        if (address >= PERF_CONTEXT_MAX) {
            context = address;
            is_return = false;
            continue;
        }
        if (context == PERF_CONTEXT_KERNEL && sample->kernel_depth == sample->stack.count) {
            add_kernel(profile, sample, address, is_return);
        } else if (context == PERF_CONTEXT_USER) {
            const struct location *location = add_user(profile, sample, address, is_return);
            if (location->ends_virtual_thread && is_return)
                return;
            if (location->kind == LOCATION_UNMAPPED && is_return) {
                /* It is no return address: code that keeps no frame pointer has derailed the chain. */
                sample->stack.count--;
                end_early(profile, sample);
                return;
            }
            if (hides_its_caller(sample->process, location)) {
                sample->process->gaps.without_frame_pointers++;
                end_early(profile, sample);
                return;
            }
        }
        is_return = true;
    }
    if (is_at_limit(profile, &sample->raw, sample->stack.count))
        end_early(profile, sample);
}

static void add_leaf(struct profile *profile, struct profile_sample *sample) {
    if (sample->raw.is_in_guest)
        vector_push(&sample->stack, locations_mark(&profile->locations, context_string(&profile->context, "[guest]")));
    else if (sample->raw.is_in_kernel)
        add_kernel(profile, sample, sample->raw.ip, false);
    else
        add_user(profile, sample, sample->raw.ip, false);
}

static void note_gaps(struct profile_sample *sample) {
    struct process_gaps *gaps = &sample->process->gaps;
    gaps->samples++;
    for (size_t i = sample->kernel_depth; i < sample->stack.count; i++) {
        const struct location *location = sample->stack.items[i];
        if (location->kind == LOCATION_NATIVE)
            continue;
        if (location->kind == LOCATION_IN_GAP)
            gaps->stopped = location->code->dump;
        gaps->unnamed += location->kind == LOCATION_ANONYMOUS;
        gaps->in_gap += location->kind == LOCATION_IN_GAP;
        gaps->coarse += location->kind == LOCATION_GENERATED && location->frames.items[0].kind == FRAME_COMPILED &&
                        location->code->index <= location->code->dump->coarse_through &&
                        location->code->dump->coarse_through;
        return;
    }
}

void stacks_resolve(struct profile *profile, struct profile_sample *sample) {
    sample->stack.count = sample->kernel_depth = 0;
    sample->is_whole = true;
    follow_chain(profile, sample);
    bool is_copied =
        sample->raw.event->attr.sample_type & PERF_SAMPLE_STACK_USER && sample->stack.count == sample->kernel_depth;
    enum unwind_end end = is_copied ? unwind_stack(profile, sample) : UNWIND_WHOLE;
    if (!sample->stack.count)
        add_leaf(profile, sample);
    if (end == UNWIND_TRUNCATED)
        end_early(profile, sample);
    else if (end == UNWIND_VIRTUAL_THREAD)
        vector_push(&sample->stack, profile->virtual_thread);
    note_gaps(sample);
}
