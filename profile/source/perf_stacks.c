/* The kernel follows frame pointers blindly, so a chain is trusted only as far as they are known to be kept. */
#include "profile/source/perf_stacks.h"

#include "base/cleanup.h"
#include "profile/symbols/stub_names.h"

enum { DEFAULT_MAX_STACK = 127 }; /* kernel.perf_event_max_stack */

static void end_early(const struct perf_source *source, struct traced_sample *sample, enum stack_cut cut) {
    vector_push(&sample->stack, source->truncated);
    sample->cut = cut;
}

static void add_missing_caller(const struct perf_source *source, struct traced_sample *sample) {
    if (!sample->stack.count || sample->stack.items[sample->stack.count - 1] != source->missing_caller)
        vector_push(&sample->stack, source->missing_caller);
    sample->cut = CUT_CALLER_SKIPPED;
}

static const struct location *find_user(struct perf_source *source, const struct traced_sample *sample,
                                        uint64_t address, bool is_return) {
    return locations_in_process(&source->resolver.locations, sample->process, address, is_return, sample->raw.time);
}

/* The sample's registers may name the method that the interpreter is running in the leaf. */
static void add_user(struct perf_source *source, struct traced_sample *sample, const struct location *location) {
    if (!location->is_return && location_is_generated(location, FRAME_INTERPRETED))
        location = unwinder_name_leaf(&source->unwinder, &sample->raw, location);
    vector_push(&sample->stack, location);
}

static void add_kernel(struct perf_source *source, struct traced_sample *sample, uint64_t address, bool is_return) {
    vector_push(&sample->stack, locations_in_kernel(&source->resolver.locations, address, is_return));
    sample->kernel_depth = sample->stack.count;
}

/* --- Marks that are in the chain already, as record and inject leave them */

/* False if the stack ends there. */
static bool add_stand_in_mark(const struct perf_source *source, struct traced_sample *sample, uint64_t mark) {
    if (mark == STAND_IN_MISSING_CALLER)
        add_missing_caller(source, sample);
    else if (mark == STAND_IN_VIRTUAL_THREAD)
        vector_push(&sample->stack, source->virtual_thread);
    else if (mark == STAND_IN_GUEST)
        vector_push(&sample->stack, source->guest);
    else if (mark > STAND_IN_TRUNCATED && mark < STAND_IN_TRUNCATED + CUT_COUNT)
        end_early(source, sample, (enum stack_cut)(mark - STAND_IN_TRUNCATED));
    else
        end_early(source, sample, CUT_UNKNOWN_FRAME);
    return mark == STAND_IN_MISSING_CALLER;
}

static bool is_stand_in_mark(uint64_t address) {
    return stand_in_is_at(address) && stand_in_block(address) < STAND_IN_FIRST_METHOD;
}

static const struct frame *outermost(const struct location *location) {
    return location->place.frames.items;
}

/* From a chain that was unwound before, and so needs no checks. */
static void add_unwound(struct perf_source *source, struct traced_sample *sample, uint64_t address, bool is_return) {
    if (is_stand_in_mark(address))
        add_stand_in_mark(source, sample, stand_in_block(address));
    else
        add_user(source, sample, find_user(source, sample, address, is_return));
}

/* --- Chains of frame pointers */

struct chain {
    struct perf_source *source;
    struct traced_sample *sample;
    const struct location *last, *before_last; /* of the user's addresses; NULL until there is one */
    enum frame_link link;                      /* from the last to the next */
    size_t depth;                              /* how many the kernel has given, without marks */
};

/* Without -XX:+PreserveFramePointer, compiled code keeps any value in the register, or that of a distant caller. */
static bool hides_its_caller(const struct process *process, const struct location *location) {
    if (location->kind == LOCATION_ANONYMOUS || location->kind == LOCATION_IN_GAP)
        return process->dumps.count && process->dumps.items[0]->lacks_frame_pointers;
    if (location->kind != LOCATION_GENERATED || !location->code->dump->lacks_frame_pointers)
        return false;
    enum frame_kind kind = outermost(location)->kind;
    return kind == FRAME_COMPILED ||
           (kind != FRAME_INTERPRETED && stub_names_role(location->code->name) != STUB_CALLS_JAVA);
}

static enum frame_link link_from(const struct chain *chain, const struct location *location) {
    bool is_marked = location->kind == LOCATION_NATIVE && chain->source->has_marks;
    bool is_in_jvm = chain->sample->process->is_jvm;
    bool may_need_register = chain->sample->raw.event->has_link_register && !location->is_return;
    if (is_marked || (!is_in_jvm && !may_need_register))
        return LINK_TO_CALLER;
    enum frame_link link = unwinder_link(&chain->source->unwinder, location);
    return is_in_jvm || link == LINK_BY_REGISTER ? link : LINK_TO_CALLER;
}

/* Why no address after this location can be trusted, if that is so. */
static enum stack_cut cut_after(const struct chain *chain, const struct location *location) {
    if (hides_its_caller(chain->sample->process, location))
        return CUT_WITHOUT_FRAME_POINTERS;
    if (chain->link != LINK_NOT_KEPT)
        return CUT_NONE;
    /* Only the sidecar says that the JVM was asked to keep them. */
    return location->code->dump->has_sidecar ? CUT_COMPILER_WITHOUT_FRAME_POINTERS : CUT_WITHOUT_FRAME_POINTERS;
}

static bool is_injected_mark(const struct location *location, const struct location *mark) {
    return outermost(location)->kind == FRAME_MARK && outermost(location)->name == outermost(mark)->name;
}

/* False if the stack ends here. */
static bool add_linked(struct chain *chain, uint64_t address, bool is_return) {
    struct perf_source *source = chain->source;
    struct traced_sample *sample = chain->sample;
    if (is_stand_in_mark(address))
        return add_stand_in_mark(source, sample, stand_in_block(address));
    const struct location *location = find_user(source, sample, address, is_return);
    if (is_injected_mark(location, source->missing_caller)) {
        add_missing_caller(source, sample);
        return true;
    }
    bool is_no_return_address = is_return && location->kind == LOCATION_UNMAPPED;
    if (is_no_return_address || chain->link == LINK_ASTRAY || is_injected_mark(location, source->truncated)) {
        end_early(source, sample, CUT_DERAILED);
        return false;
    }
    if (chain->link == LINK_PAST_CALLER || chain->link == LINK_BY_REGISTER)
        add_missing_caller(source, sample);
    if (is_return && location->ends_virtual_thread) {
        vector_push(&sample->stack, source->virtual_thread);
        return false;
    }
    chain->before_last = chain->last;
    chain->last = location;
    chain->link = link_from(chain, location);
    add_user(source, sample, location);
    enum stack_cut cut = cut_after(chain, location);
    if (cut != CUT_NONE)
        end_early(source, sample, cut);
    return cut == CUT_NONE;
}

/* The kernel has not looked at the link register. False if the stack ends here. */
static bool add_recorded(struct chain *chain, uint64_t address, bool is_return) {
    chain->depth += !is_stand_in_mark(address);
    if (chain->link == LINK_STALE || chain->link == LINK_TO_OWN_FRAME) {
        chain->link = chain->link == LINK_STALE ? LINK_PAST_CALLER : LINK_TO_CALLER;
        return true;
    }
    if (!add_linked(chain, address, is_return))
        return false;
    uint64_t caller;
    if (is_return || chain->link != LINK_BY_REGISTER)
        return true;
    if (!unwinder_link_register(&chain->source->unwinder, &chain->sample->raw, address, &caller))
        return true;
    chain->link = LINK_TO_CALLER;
    return add_linked(chain, caller, true);
}

static bool is_at_limit(const struct perf_source *source, const struct perf_sample *raw, size_t depth) {
    uint64_t limit = raw->event->attr.sample_max_stack;
    if (!limit)
        limit = source->deepest_chain > DEFAULT_MAX_STACK ? source->deepest_chain : DEFAULT_MAX_STACK;
    return depth >= limit;
}

static bool is_in_c_library(const struct location *location) {
    static const char *const names[] = {"/libc.so", "/libc-", "/libpthread", "/ld-musl", "[vdso]"};
    for (size_t i = 0; location->kind == LOCATION_NATIVE && i < ARRAY_LENGTH(names); i++)
        if (strstr(location->image->path, names[i]))
            return true;
    return false;
}

/* A thread starts where the C library, which need keep no frame pointer, calls other code. It never starts in Java, or
 * in the JVM. */
static bool can_be_root(const struct chain *chain) {
    const struct location *last = chain->last;
    if (!last || !chain->sample->process->is_jvm)
        return true;
    if (chain->link != LINK_TO_CALLER)
        return chain->before_last && is_in_c_library(last) && !is_in_c_library(chain->before_last);
    if (last->kind != LOCATION_NATIVE)
        return false;
    return chain->source->has_marks || (!last->image->is_jvm && !last->image->is_generated);
}

static void end_chain(const struct chain *chain) {
    if (is_at_limit(chain->source, &chain->sample->raw, chain->sample->kernel_depth + chain->depth))
        end_early(chain->source, chain->sample, CUT_DEPTH_LIMIT);
    else if (!can_be_root(chain))
        end_early(chain->source, chain->sample, CUT_DERAILED);
}

static void follow_chain(struct perf_source *source, struct traced_sample *sample) {
    struct chain chain = {.source = source, .sample = sample, .link = LINK_TO_CALLER};
    uint64_t context = sample->raw.is_in_kernel ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER;
    bool is_return = false;
    bool is_unwound = perf_event_is_unwound(sample->raw.event);
    for (struct cursor addresses = sample->raw.chain; cursor_left(&addresses);)
        map_prefetch(&sample->process->locations, locations_key(cursor_u64(&addresses), true));
    for (struct cursor addresses = sample->raw.chain; cursor_left(&addresses);) {
        uint64_t address = cursor_u64(&addresses);
        if (address >= PERF_CONTEXT_MAX) {
            context = address;
            is_return = false;
            continue;
        }
        if (context == PERF_CONTEXT_KERNEL && sample->kernel_depth == sample->stack.count)
            add_kernel(source, sample, address, is_return);
        else if (context == PERF_CONTEXT_USER && is_unwound)
            add_unwound(source, sample, address, is_return);
        else if (context == PERF_CONTEXT_USER && !add_recorded(&chain, address, is_return))
            return;
        is_return = true;
    }
    if (!is_unwound)
        end_chain(&chain);
}

/* --- Other samples */

/* For a sample with no stack: its own address. */
static void add_leaf(struct perf_source *source, struct traced_sample *sample) {
    if (sample->raw.is_in_guest)
        vector_push(&sample->stack, source->guest);
    else if (sample->raw.is_in_kernel)
        add_kernel(source, sample, sample->raw.ip, false);
    else
        add_user(source, sample, find_user(source, sample, sample->raw.ip, false));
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

/* inject's files are "jitted-PID.so", while those of "perf inject --jit" also have an index. */
static bool is_injected(const struct image *image) {
    return image->is_generated && !strchr(strchr(basename(image->path), '-') + 1, '-');
}

bool perf_stacks_have_marks(const struct resolver *resolver) {
    vector_for_each (image, &resolver->images.list) {
        if (is_injected(*image))
            return true;
    }
    return resolver->saved.path;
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
