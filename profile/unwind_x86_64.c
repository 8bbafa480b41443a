/* Each step follows a rule, from DWARF's tables for native code and from the sidecar for generated code. Nothing is
 * guessed: where there is no rule, or its result cannot be a return address, the stack ends. */
#include "profile/unwind.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "base/cleanup.h"
#include "profile/interpreted.h"

enum { PERF_RBX = 1, PERF_RBP = 6, PERF_RSP = 7, PERF_RIP = 8, PERF_R13 = 21 };
enum { DWARF_RBP = 6, DWARF_RSP = 7, DWARF_RIP = 16 };
enum { WORD = 8, MOST_FRAMES = 8192 };

/* An interpreted frame, below rbp. JDK 8 has no slot for the class, so its bytecode pointer lies a word higher. */
enum { CALLER_SP = 8, LAST_SP = 16, METHOD = 24, BYTECODE_JDK_8 = 56, BYTECODE = 64 };

enum rule_kind { RULE_NONE, RULE_ROOT, RULE_RSP, RULE_RBP, RULE_INTERPRETER, RULE_ADAPTER };

/* The caller's stack pointer (CFA) is the register plus `offset`, with the return address just below it. */
struct unwind_rule {
    enum rule_kind kind;
    int32_t offset;
    int32_t saved_rbp;   /* from the CFA; 0 if rbp is unchanged */
    bool holds_at_calls; /* and nowhere else */
    bool can_return_here;
    bool interrupts; /* its caller was stopped at any instruction, not at a call */
};

struct walk {
    struct profile *profile;
    const struct perf_sample *raw;
    uint64_t stack_start;
    uint64_t pc, sp, bp;
    bool is_leaf, has_run_out;
};

static bool read_word(struct walk *walk, uint64_t address, uint64_t *value) {
    struct cursor stack = walk->raw->stack;
    cursor_take(&stack, address - walk->stack_start);
    *value = cursor_u64(&stack);
    walk->has_run_out |= stack.overrun && address > walk->stack_start && address - walk->stack_start < 1 << 20;
    return !stack.overrun;
}

static bool read_cfa(Dwarf_Frame *frame, uint64_t address, struct unwind_rule *rule) {
    Dwarf_Op *operations;
    size_t count;
    if (dwarf_frame_cfa(frame, &operations, &count) || !count)
        return false;
    if (count > 2 && operations[0].atom == DW_OP_breg7 && operations[1].atom == DW_OP_breg16) {
        /* A PLT entry, which pushes a word before its last instruction. */
        *rule = (struct unwind_rule){.kind = RULE_RSP, .offset = address % 16 >= 11 ? 2 * WORD : WORD};
        return true;
    }
    *rule = (struct unwind_rule){.kind = operations->number == DWARF_RBP ? RULE_RBP : RULE_RSP,
                                 .offset = (int32_t)operations->number2};
    return count == 1 && operations->atom == DW_OP_bregx &&
           (operations->number == DWARF_RBP || operations->number == DWARF_RSP);
}

/* Where the register is saved, from the CFA: 0 if it is nowhere, and 1 if that takes more than an offset. */
static int32_t saved_at(Dwarf_Frame *frame, int number) {
    Dwarf_Op memory[3], *operations;
    size_t count;
    if (dwarf_frame_register(frame, number, memory, &operations, &count))
        return 1;
    bool is_offset =
        count == 2 && operations[0].atom == DW_OP_call_frame_cfa && operations[1].atom == DW_OP_plus_uconst;
    return is_offset ? (int32_t)operations[1].number : count != 0;
}

static struct unwind_rule native_rule(struct images *images, const struct location *location) {
    struct image *image = location->image;
    uint64_t address;
    if (!images_address(images, image, location->offset, &address))
        return (struct unwind_rule){0};
    if (!image->frame_tables)
        image->frame_tables = dwarf_getcfi_elf(image->file.elf);
    AUTO_FREE Dwarf_Frame *frame = NULL;
    struct unwind_rule rule;
    if (!image->frame_tables || dwarf_cfi_addrframe(image->frame_tables, address, &frame) ||
        !read_cfa(frame, address, &rule))
        return (struct unwind_rule){0};
    int32_t return_address = saved_at(frame, DWARF_RIP);
    rule.saved_rbp = saved_at(frame, DWARF_RBP);
    rule.kind = !return_address ? RULE_ROOT : return_address != -WORD || rule.saved_rbp == 1 ? RULE_NONE : rule.kind;
    return rule;
}

/* After a call; or at the handler to which HotSpot redirects the return of a frame that it has deoptimized. */
static bool can_return_to(const struct dump_code *code, uint64_t offset) {
    const uint8_t *at = code->bytes + offset;
    bool follows_call = (offset >= 5 && at[-5] == 0xe8) || (offset >= 2 && at[-2] == 0xff && (at[-1] & 0xf8) == 0xd0) ||
                        (offset >= 3 && at[-3] == 0xff && (at[-2] & 0xf8) == 0x50);
    uint64_t left = code->size - offset;
    return follows_call || (left >= 5 && !memcmp(at, "\xe8\0\0\0\0", 5)) ||
           (left >= 13 && !memcmp(at, "\x49\xba", 2) && !memcmp(at + 10, "\x41\x52\xe9", 3));
}

static struct unwind_rule generated_rule(const struct location *location) {
    static const enum rule_kind kinds[] = {
        [SIDECAR_RULE_STACK] = RULE_RSP,
        [SIDECAR_RULE_STACK_SAVED] = RULE_RSP,
        [SIDECAR_RULE_AT_CALLS] = RULE_RSP,
        [SIDECAR_RULE_FRAME_POINTER] = RULE_RBP,
        [SIDECAR_RULE_INTERPRETER] = RULE_INTERPRETER,
        [SIDECAR_RULE_ADAPTER] = RULE_ADAPTER,
    };
    const struct dump_code *code = location->code;
    uint32_t size;
    uint64_t stored = sidecar_rule_at(code->frame_rows, location->offset, &size);
    if (location_is_interpreter(location))
        stored = SIDECAR_RULE_INTERPRETER;
    return (struct unwind_rule){
        .kind = stored < ARRAY_LENGTH(kinds) ? kinds[stored] : RULE_NONE,
        .offset = stored == SIDECAR_RULE_FRAME_POINTER ? 2 * WORD : (int32_t)size,
        .saved_rbp = stored == SIDECAR_RULE_STACK ? 0 : -2 * WORD,
        .holds_at_calls = stored == SIDECAR_RULE_AT_CALLS,
        .can_return_here = stored == SIDECAR_RULE_INTERPRETER || can_return_to(code, location->offset),
        .interrupts = strstr(code->name, "SafepointBlob") || strstr(code->name, "polling_page"),
    };
}

static const struct unwind_rule *rule_of(struct profile *profile, const struct location *location) {
    if (!location->rule) {
        struct unwind_rule *rule = pool_allocate(&profile->context.memory, sizeof *rule);
        if (location->kind == LOCATION_NATIVE)
            *rule = native_rule(&profile->images, location);
        else if (location->kind == LOCATION_GENERATED)
            *rule = generated_rule(location);
        /* Code of which nothing is known is still a caller, if the frames before it were sure. */
        rule->can_return_here |= location->kind != LOCATION_GENERATED && location->kind != LOCATION_UNMAPPED;
        ((struct location *)location)->rule = rule;
    }
    return location->rule;
}

static bool step(struct walk *walk, const struct unwind_rule *rule) {
    if (rule->kind == RULE_ADAPTER)
        return walk->is_leaf && read_word(walk, walk->sp, &walk->pc) &&
               perf_sample_register(walk->raw, PERF_R13, &walk->sp);
    uint64_t cfa = (rule->kind == RULE_RBP ? walk->bp : walk->sp) + (uint64_t)rule->offset;
    uint64_t saved = cfa + (uint64_t)rule->saved_rbp;
    if (rule->kind == RULE_NONE || (walk->is_leaf && rule->holds_at_calls) || cfa <= walk->sp)
        return false;
    /* GCC's tables do not say that an epilogue has popped rbp again. Its slot is then below the stack pointer. */
    if (rule->saved_rbp && saved >= walk->sp && !read_word(walk, saved, &walk->bp))
        return false;
    walk->sp = cfa;
    return read_word(walk, cfa - WORD, &walk->pc);
}

/* Between two methods, rbp is still or again the caller's. If the frame there is in a call, as a stored last_sp shows,
 * it is the leaf's only if no compiled frames lie between. JDK 22 and later store last_sp as an index from rbp. */
static bool is_top_frame(struct walk *walk, uint64_t r13) {
    uint64_t last_sp;
    if (!read_word(walk, walk->bp - LAST_SP, &last_sp))
        return false;
    last_sp = (int64_t)last_sp < 0 ? walk->bp + WORD * last_sp : last_sp;
    return !last_sp || last_sp == r13 || walk->sp + 2 * WORD >= last_sp;
}

/* The method of the frame at rbp, and its bytecode pointer. NULL if they do not fit together. */
static const struct sidecar_method *read_frame(struct walk *walk, struct dump *dump, uint64_t r13, uint64_t *bytecode) {
    uint64_t address;
    if (!read_word(walk, walk->bp - METHOD, &address))
        return NULL;
    const struct sidecar_method *method =
        interpreted_by_address(&walk->profile->context, dump, address, walk->raw->time);
    *bytecode = r13;
    if (!method || !method->size || (walk->is_leaf && interpreted_has_bytecode(method, r13)))
        return method;
    for (uint64_t slot = BYTECODE_JDK_8; slot <= BYTECODE; slot += WORD)
        if (read_word(walk, walk->bp - slot, bytecode) && interpreted_has_bytecode(method, *bytecode))
            return method;
    return NULL;
}

/* Names the frame, and steps to its caller. */
static bool step_interpreted(struct walk *walk, const struct location **location) {
    struct dump *dump = (*location)->code->dump;
    uint64_t frame = walk->bp, rbx = 0, r13 = 0, bytecode = 0, caller_sp;
    if (walk->is_leaf) {
        perf_sample_register(walk->raw, PERF_RBX, &rbx);
        perf_sample_register(walk->raw, PERF_R13, &r13);
    }
    /* While the frame is being built, the method is in rbx, and at first the caller's stack pointer in r13. */
    bool is_unfinished = walk->is_leaf && frame >= walk->sp && frame - walk->sp < BYTECODE;
    if (frame < walk->sp || (walk->is_leaf && !is_unfinished && !is_top_frame(walk, r13)))
        return false;
    const struct sidecar_method *method =
        is_unfinished ? interpreted_by_address(&walk->profile->context, dump, rbx, walk->raw->time)
                      : read_frame(walk, dump, r13, &bytecode);
    if (method)
        *location = interpreted_location(&walk->profile->locations, *location, method,
                                         is_unfinished ? method->bytecodes : bytecode);
    else if (walk->is_leaf)
        return false;
    if (frame == walk->sp)
        caller_sp = r13;
    else if (!read_word(walk, frame - CALLER_SP, &caller_sp))
        return false;
    walk->sp = caller_sp;
    return caller_sp > frame && read_word(walk, frame + WORD, &walk->pc) && read_word(walk, frame, &walk->bp);
}

/* A leaf's rule can be wrong, as where code pushes a register for a moment, and then leads to a stale return address.
 * The walk fails soon after that, and the frames in between are taken back. */
static enum unwind_end give_up(const struct walk *walk, struct profile_sample *sample) {
    enum { DOUBTFUL_FRAMES = 3 };
    size_t leaf = sample->kernel_depth;
    if (!walk->has_run_out && sample->stack.count <= leaf + DOUBTFUL_FRAMES &&
        sample->stack.items[leaf]->kind == LOCATION_GENERATED)
        sample->stack.count = leaf + 1;
    return UNWIND_TRUNCATED;
}

static bool is_x86_64(const struct profile *profile) {
    struct cursor name = profile->file.features[PERF_FEATURE_ARCHITECTURE];
    cursor_u32(&name); /* its length */
#ifdef __x86_64__
    if (name.overrun)
        return true; /* a cut recording does not say, and is most likely this machine's */
#endif
    return !strcmp(cursor_string(&name), "x86_64");
}

enum unwind_end unwind_stack(struct profile *profile, struct profile_sample *sample) {
    struct walk walk = {.profile = profile, .raw = &sample->raw, .is_leaf = true};
    if (!is_x86_64(profile)) {
        context_warn(&profile->context, "copied stacks can be unwound only for x86-64; record with frame pointers");
        return sample->kernel_depth ? UNWIND_WHOLE : UNWIND_TRUNCATED;
    }
    if (!perf_sample_register(walk.raw, PERF_RIP, &walk.pc) || !perf_sample_register(walk.raw, PERF_RSP, &walk.sp))
        return sample->kernel_depth ? UNWIND_WHOLE : UNWIND_TRUNCATED;
    perf_sample_register(walk.raw, PERF_RBP, &walk.bp);
    walk.stack_start = walk.sp;
    for (bool is_return = false; sample->stack.count < MOST_FRAMES; walk.is_leaf = false) {
        const struct location *location =
            locations_in_process(&profile->locations, sample->process, walk.pc, is_return, walk.raw->time);
        if (location->ends_virtual_thread && !walk.is_leaf)
            return UNWIND_VIRTUAL_THREAD;
        const struct unwind_rule *rule = rule_of(profile, location);
        if (!walk.is_leaf && (is_return ? !rule->can_return_here : location->kind == LOCATION_UNMAPPED))
            return give_up(&walk, sample);
        sample->process->gaps.without_rules += location->kind == LOCATION_GENERATED &&
                                               location->frames.items[0].kind == FRAME_COMPILED &&
                                               location->code->dump->is_jvm && !location->code->frame_rows.at;
        bool has_caller = rule->kind == RULE_INTERPRETER ? step_interpreted(&walk, &location)
                                                         : rule->kind != RULE_ROOT && step(&walk, rule);
        vector_push(&sample->stack, location);
        if (!has_caller)
            return rule->kind == RULE_ROOT ? UNWIND_WHOLE : give_up(&walk, sample);
        is_return = !rule->interrupts;
    }
    return UNWIND_TRUNCATED;
}

/* r13 is the bytecode pointer. Between two methods it is not, and there the frame pointers skip a frame too. */
const struct location *unwind_name_leaf(struct profile *profile, const struct profile_sample *sample,
                                        const struct location *leaf) {
    uint64_t r13;
    const struct sidecar_method *method =
        is_x86_64(profile) && perf_sample_register(&sample->raw, PERF_R13, &r13)
            ? interpreted_by_bytecode(&profile->context, leaf->code->dump, r13, sample->raw.time)
            : NULL;
    return method ? interpreted_location(&profile->locations, leaf, method, r13) : leaf;
}
