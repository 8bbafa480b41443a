/* The kernel follows frame pointers blindly, so a chain is trusted only as far as they are known to be kept. */
#include "profile/source/perf_stacks.h"

enum { DEFAULT_MAX_STACK = 127 }; /* kernel.perf_event_max_stack */

static void end_early(const struct perf_source *source, struct traced_sample *sample, enum stack_cut cut) {
    vector_push(&sample->stack, source->truncated);
    sample->cut = cut;
}

static const struct location *find_user(struct perf_source *source, const struct traced_sample *sample,
                                        uint64_t address, bool is_return) {
    const struct location *location =
        locations_in_process(&source->resolver.locations, sample->process, address, is_return, sample->raw.time);
    if (!is_return && location_is_generated(location, FRAME_INTERPRETED))
        return unwinder_name_leaf(&source->unwinder, &sample->raw, location);
    return location;
}

static void add_kernel(struct perf_source *source, struct traced_sample *sample, uint64_t address, bool is_return) {
    vector_push(&sample->stack, locations_in_kernel(&source->resolver.locations, address, is_return));
    sample->kernel_depth = sample->stack.count;
}

/* Without -XX:+PreserveFramePointer, compiled code keeps any value in the register, or that of a distant caller. */
static bool hides_its_caller(const struct process *process, const struct location *location) {
    if (location->kind == LOCATION_ANONYMOUS || location->kind == LOCATION_IN_GAP)
        return process->dumps.count && process->dumps.items[0]->lacks_frame_pointers;
    if (location->kind != LOCATION_GENERATED || !location->code->dump->lacks_frame_pointers)
        return false;
    enum frame_kind kind = location->place.frames.items[0].kind;
    return kind == FRAME_COMPILED || (kind != FRAME_INTERPRETED && strcmp(location->code->name, "call_stub") != 0);
}

static void add_stand_in_mark(const struct perf_source *source, struct traced_sample *sample, uint64_t mark) {
    if (mark == STAND_IN_VIRTUAL_THREAD)
        vector_push(&sample->stack, source->virtual_thread);
    else if (mark == STAND_IN_GUEST)
        vector_push(&sample->stack, source->guest);
    else if (mark > STAND_IN_TRUNCATED && mark < STAND_IN_TRUNCATED + CUT_COUNT)
        end_early(source, sample, (enum stack_cut)(mark - STAND_IN_TRUNCATED));
    else
        end_early(source, sample, CUT_UNKNOWN_FRAME);
}

/* From a chain that was unwound before, and so needs no checks. */
static void add_unwound(struct perf_source *source, struct traced_sample *sample, uint64_t address, bool is_return) {
    if (stand_in_is_at(address) && stand_in_block(address) < STAND_IN_FIRST_METHOD)
        add_stand_in_mark(source, sample, stand_in_block(address));
    else
        vector_push(&sample->stack, find_user(source, sample, address, is_return));
}

/* False if the stack ends here. */
static bool add_user(struct perf_source *source, struct traced_sample *sample, uint64_t address, bool is_return) {
    const struct location *location = find_user(source, sample, address, is_return);
    if (is_return && location->ends_virtual_thread) {
        vector_push(&sample->stack, source->virtual_thread);
        return false;
    }
    if (is_return && location->kind == LOCATION_UNMAPPED) {
        /* It is no return address: code that keeps no frame pointer has derailed the chain. */
        end_early(source, sample, CUT_DERAILED);
        return false;
    }
    vector_push(&sample->stack, location);
    if (hides_its_caller(sample->process, location)) {
        end_early(source, sample, CUT_WITHOUT_FRAME_POINTERS);
        return false;
    }
    return true;
}

static bool is_at_limit(const struct perf_source *source, const struct perf_sample *raw, size_t depth) {
    uint64_t limit = raw->event->attr.sample_max_stack;
    if (!limit)
        limit = source->deepest_chain > DEFAULT_MAX_STACK ? source->deepest_chain : DEFAULT_MAX_STACK;
    return depth >= limit;
}

static void follow_chain(struct perf_source *source, struct traced_sample *sample) {
    uint64_t context = sample->raw.is_in_kernel ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER;
    bool is_return = false;
    bool is_unwound = perf_event_is_unwound(sample->raw.event);
    for (struct cursor chain = sample->raw.chain; cursor_left(&chain);)
        map_prefetch(&sample->process->locations, locations_key(cursor_u64(&chain), true));
    for (struct cursor chain = sample->raw.chain; cursor_left(&chain);) {
        uint64_t address = cursor_u64(&chain);
        if (address >= PERF_CONTEXT_MAX) {
            context = address;
            is_return = false;
            continue;
        }
        if (context == PERF_CONTEXT_KERNEL && sample->kernel_depth == sample->stack.count)
            add_kernel(source, sample, address, is_return);
        else if (context == PERF_CONTEXT_USER && is_unwound)
            add_unwound(source, sample, address, is_return);
        else if (context == PERF_CONTEXT_USER && !add_user(source, sample, address, is_return))
            return;
        is_return = true;
    }
    if (!is_unwound && is_at_limit(source, &sample->raw, sample->stack.count))
        end_early(source, sample, CUT_DEPTH_LIMIT);
}

/* For a sample with no stack: its own address. */
static void add_leaf(struct perf_source *source, struct traced_sample *sample) {
    if (sample->raw.is_in_guest)
        vector_push(&sample->stack, source->guest);
    else if (sample->raw.is_in_kernel)
        add_kernel(source, sample, sample->raw.ip, false);
    else
        vector_push(&sample->stack, find_user(source, sample, sample->raw.ip, false));
}

/* The kernel also copies less than it was asked to where the record would grow past its limit. */
static bool is_copy_short(const struct perf_sample *raw) {
    enum { PAGE = 4096 };
    return cursor_left(&raw->stack) + PAGE / 2 < raw->event->attr.sample_stack_user;
}

static void unwind_copy(struct perf_source *source, struct traced_sample *sample) {
    enum unwind_end end = unwinder_run(&source->unwinder, sample->process, &sample->raw, &sample->stack);
    if (end == UNWIND_NOT_BEGUN && !sample->kernel_depth) {
        add_leaf(source, sample);
        end = UNWIND_TRUNCATED;
    }
    if (end == UNWIND_TRUNCATED)
        end_early(source, sample, CUT_UNKNOWN_FRAME);
    else if (end == UNWIND_COPY_RAN_OUT)
        end_early(source, sample, is_copy_short(&sample->raw) ? CUT_UNTOUCHED_PAGE : CUT_COPY_RAN_OUT);
    else if (end == UNWIND_WITHOUT_RULES)
        end_early(source, sample, CUT_WITHOUT_RULES);
    else if (end == UNWIND_VIRTUAL_THREAD)
        vector_push(&sample->stack, source->virtual_thread);
}

void perf_stacks_resolve(struct perf_source *source, struct traced_sample *sample) {
    sample->stack.count = 0;
    sample->kernel_depth = 0;
    sample->cut = CUT_NONE;
    follow_chain(source, sample);
    bool has_copy = sample->raw.event->attr.sample_type & PERF_SAMPLE_STACK_USER;
    if (has_copy && sample->stack.count == sample->kernel_depth)
        unwind_copy(source, sample);
    if (!sample->stack.count)
        add_leaf(source, sample);
}
