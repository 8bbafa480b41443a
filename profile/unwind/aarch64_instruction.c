/* Moves, loads, stores and additions of whole words are told exactly. Of any other instruction, it is enough to know
 * which general registers it writes. Signing an address, or checking its signature, counts as no change. */
#include "profile/unwind/aarch64_instruction.h"

#include "format/aarch64.h"

enum { WORD = 8, SIZE = AARCH64_INSTRUCTION_SIZE };

/* Those that C's calling convention lets a function change: x0 to x18, and the link register. */
#define CHANGED_BY_CALLS ((1U << 19) - 1 + (1U << AARCH64_LINK))

static void add_effect(struct instruction *instruction, enum effect_kind kind, int number, int base, int offset) {
    instruction->effects[instruction->effect_count] = (struct effect){kind, number, base, offset};
    instruction->effect_count++;
}

/* For a field in which 31 is the stack pointer. */
static void clobber_any(struct instruction *instruction, int number) {
    instruction->clobbered |= 1U << number;
}

static void clobber(struct instruction *instruction, int number) {
    if (number != AARCH64_ZERO)
        clobber_any(instruction, number);
}

/* --- Arithmetic */

static void describe_addition(struct instruction *instruction, uint32_t word) {
    int target = aarch64_target(word);
    int amount = aarch64_field(word, 10, 12) << (aarch64_bit(word, 22) ? 12 : 0);
    bool is_comparison = aarch64_bit(word, 29) && target == AARCH64_ZERO;
    if (is_comparison)
        return;
    if (aarch64_bit(word, 31))
        add_effect(instruction, EFFECT_SET, target, aarch64_base(word), aarch64_bit(word, 30) ? -amount : amount);
    else
        clobber_any(instruction, target);
}

static void describe_immediate_operation(struct instruction *instruction, uint32_t word) {
    bool is_logical = aarch64_is(word, 0x1f800000, 0x12000000);
    bool sets_flags = aarch64_field(word, 29, 2) == 3;
    instruction->aligns_stack = aarch64_is(word, 0xfffffc1f, 0x927cec1f); /* and sp, BASE, #-16 */
    if (instruction->aligns_stack && aarch64_base(word) != AARCH64_ZERO)
        add_effect(instruction, EFFECT_SET, AARCH64_SP, aarch64_base(word), 0);
    if (aarch64_is(word, 0x1f800000, 0x11000000))
        describe_addition(instruction, word);
    else if (is_logical && !sets_flags)
        clobber_any(instruction, aarch64_target(word));
    else
        clobber(instruction, aarch64_target(word));
}

static void describe_register_operation(struct instruction *instruction, uint32_t word) {
    int target = aarch64_target(word);
    int source = aarch64_field(word, 16, 5);
    bool is_move = aarch64_is(word, 0xffe0ffe0, 0xaa0003e0) && source != AARCH64_ZERO && target != AARCH64_ZERO;
    bool is_extending_sum = aarch64_is(word, 0x3f200000, 0x0b200000);
    bool is_conditional_comparison = aarch64_is(word, 0x1fe00000, 0x1a400000);
    bool is_on_flags = aarch64_is(word, 0x3fe00000, 0x3a000000) && aarch64_field(word, 10, 6);
    bool is_on_signature = aarch64_is(word, 0xffff0000, 0xdac10000);
    if (is_move)
        add_effect(instruction, EFFECT_SET, target, source, 0);
    else if (is_extending_sum)
        clobber_any(instruction, target);
    else if (!is_conditional_comparison && !is_on_flags && !is_on_signature)
        clobber(instruction, target);
}

static void describe_vector_operation(struct instruction *instruction, uint32_t word) {
    enum { FROM_SIGNED = 2, FROM_UNSIGNED = 3, MOVE_TO_VECTOR = 7 };
    int conversion = aarch64_field(word, 16, 3);
    bool converts = aarch64_is(word, 0x5f20fc00, 0x1e200000) || aarch64_is(word, 0x5f200000, 0x1e000000);
    bool gives_integer = conversion != FROM_SIGNED && conversion != FROM_UNSIGNED && conversion != MOVE_TO_VECTOR;
    bool takes_element = aarch64_is(word, 0xbfe0ec00, 0x0e002c00);
    if ((converts && gives_integer) || takes_element)
        clobber(instruction, aarch64_target(word));
}

static void describe_scalable_operation(struct instruction *instruction, uint32_t word) {
    bool reads_length = aarch64_is(word, 0xfffff000, 0x04bf5000) || aarch64_is(word, 0xff20e000, 0x0420e000);
    bool counts_lanes = aarch64_is(word, 0xff3fc000, 0x25208000) || aarch64_is(word, 0xff38f800, 0x25288800);
    bool takes_element = aarch64_is(word, 0xff2ee000, 0x0520a000);
    if (aarch64_is(word, 0xffa0f000, 0x04205000)) /* addvl, addpl */
        clobber_any(instruction, aarch64_target(word));
    else if (reads_length || counts_lanes || takes_element)
        clobber(instruction, aarch64_target(word));
}

/* --- Loads and stores. Nothing that matters here is kept in a vector, so only their addressing counts. */

/* Two bits of the instruction say what becomes of the base. */
enum { INDEX_AFTER = 1, INDEX_BEFORE = 3 };

struct access {
    bool is_load, is_whole_word;
    int base, offset;
};

static void describe_access(struct instruction *instruction, struct access access, int number, int further) {
    bool is_exact = access.is_whole_word && number != AARCH64_ZERO;
    if (!access.is_load)
        add_effect(instruction, EFFECT_STORE, is_exact ? number : NO_REGISTER, access.base, access.offset + further);
    else if (is_exact)
        add_effect(instruction, EFFECT_LOAD, number, access.base, access.offset + further);
    else
        clobber(instruction, number);
}

static void describe_indexing(struct instruction *instruction, int mode, int base, int offset) {
    if (mode == INDEX_AFTER || mode == INDEX_BEFORE)
        add_effect(instruction, EFFECT_SET, base, base, offset);
}

static void describe_pair(struct instruction *instruction, uint32_t word) {
    bool is_vector = aarch64_bit(word, 26);
    int size_code = aarch64_field(word, 30, 2);
    int size = is_vector ? 4 << size_code : 4 << (size_code >> 1);
    int offset = size * aarch64_signed_field(word, 15, 7);
    int mode = aarch64_field(word, 23, 2);
    int first = aarch64_target(word);
    int second = aarch64_field(word, 10, 5);
    struct access access = {aarch64_bit(word, 22), size == WORD, aarch64_base(word), mode == INDEX_AFTER ? 0 : offset};
    bool loads_base_first = access.is_load && first == access.base;
    if (!is_vector && loads_base_first) {
        describe_access(instruction, access, second, size);
        describe_access(instruction, access, first, 0);
    } else if (!is_vector) {
        describe_access(instruction, access, first, 0);
        describe_access(instruction, access, second, size);
    }
    describe_indexing(instruction, mode, access.base, offset);
    if (!is_vector && access.is_load && mode == INDEX_AFTER && access.base == AARCH64_SP)
        instruction->popped = second;
}

static void describe_single(struct instruction *instruction, uint32_t word) {
    enum { INDEX_BY_REGISTER = 2 };
    int size_code = aarch64_field(word, 30, 2);
    int operation = aarch64_field(word, 22, 2);
    int mode = aarch64_field(word, 10, 2);
    bool is_prefetch = size_code == 3 && operation == 2;
    bool is_general = !aarch64_bit(word, 26) && !is_prefetch;
    struct access access = {operation != 0, size_code == 3, aarch64_base(word), 0};
    if (aarch64_bit(word, 24)) {
        access.offset = aarch64_field(word, 10, 12) << size_code;
        if (is_general)
            describe_access(instruction, access, aarch64_target(word), 0);
    } else if (!aarch64_bit(word, 21)) {
        int offset = aarch64_signed_field(word, 12, 9);
        access.offset = mode == INDEX_AFTER ? 0 : offset;
        if (is_general)
            describe_access(instruction, access, aarch64_target(word), 0);
        describe_indexing(instruction, mode, access.base, offset);
    } else if (mode != INDEX_BY_REGISTER || (is_general && access.is_load)) { /* the others are atomic, or signed */
        clobber(instruction, aarch64_target(word));
        if (mode == INDEX_BEFORE)
            clobber_any(instruction, access.base);
    }
}

static void describe_exclusive(struct instruction *instruction, uint32_t word) {
    bool is_plain = aarch64_bit(word, 23);
    bool is_load = aarch64_bit(word, 22);
    bool has_two = aarch64_bit(word, 21);
    bool swaps = has_two && (is_plain || !aarch64_bit(word, 31));
    int status = aarch64_field(word, 16, 5);
    if (swaps || (!is_load && !is_plain))
        clobber(instruction, status);
    if (swaps && !is_plain)
        clobber(instruction, status | 1);
    if (!swaps && is_load)
        clobber(instruction, aarch64_target(word));
    if (!swaps && is_load && has_two)
        clobber(instruction, aarch64_field(word, 10, 5));
}

/* HotSpot pushes vectors by stores that then step down by a register, which always holds their size. */
static void describe_structures(struct instruction *instruction, uint32_t word) {
    static const int register_counts[16] = {4, 0, 4, 0, 3, 0, 3, 1, 2, 0, 2};
    if (!aarch64_bit(word, 23))
        return;
    int base = aarch64_base(word);
    int size = register_counts[aarch64_field(word, 12, 4)] * (aarch64_bit(word, 30) ? 2 * WORD : WORD);
    bool is_whole = !aarch64_bit(word, 24);
    if (is_whole && aarch64_field(word, 16, 5) == AARCH64_ZERO)
        add_effect(instruction, EFFECT_SET, base, base, size);
    else if (is_whole && base == AARCH64_SP && !aarch64_bit(word, 22))
        add_effect(instruction, EFFECT_SET, base, base, -size);
    else
        clobber_any(instruction, base);
}

static void describe_memory_operation(struct instruction *instruction, uint32_t word) {
    if (aarch64_is(word, 0x3b000000, 0x18000000)) { /* from an address near the instruction's own */
        if (!aarch64_bit(word, 26) && aarch64_field(word, 30, 2) != 3)
            clobber(instruction, aarch64_target(word));
        return;
    }
    instruction->memory_base = aarch64_base(word);
    if (aarch64_is(word, 0x3a000000, 0x28000000))
        describe_pair(instruction, word);
    else if (aarch64_is(word, 0x3a000000, 0x38000000))
        describe_single(instruction, word);
    else if (aarch64_is(word, 0x3f000000, 0x08000000))
        describe_exclusive(instruction, word);
    else if (aarch64_is(word, 0xbe000000, 0x0c000000))
        describe_structures(instruction, word);
    else if (aarch64_field(word, 22, 2))
        clobber(instruction, aarch64_target(word));
}

/* --- The flow of control */

static void branch(struct instruction *instruction, enum flow flow, int count) {
    instruction->flow = flow;
    instruction->distance = (int64_t)SIZE * (count - 1);
}

/* No instruction jumps through memory or far, so the one before has made the address. */
static void describe_indirect_jump(struct instruction *instruction, uint32_t before) {
    instruction->flow = FLOW_JUMP_TO_REGISTER;
    if (aarch64_target(before) != instruction->jump_register)
        return;
    bool loads_field = aarch64_is(before, 0xffc00000, 0xf9400000) || aarch64_is(before, 0xffe00c00, 0xf8400000);
    bool completes_constant = aarch64_is(before, 0xff800000, 0xf2800000) || aarch64_is(before, 0xffc00000, 0x91000000);
    if (loads_field) {
        instruction->flow = FLOW_JUMP_THROUGH_FIELD;
        instruction->jump_register = aarch64_base(before);
    } else if (aarch64_is(before, 0xffe00c00, 0xf8600800)) {
        instruction->flow = FLOW_JUMP_THROUGH_TABLE;
    } else if (completes_constant) {
        branch(instruction, FLOW_JUMP, INT32_MAX);
    } else if (aarch64_is(before, 0xbf000000, 0x8b000000)) {
        instruction->flow = FLOW_NEXT; /* a sum leads into the unrolled loop that follows */
    }
}

static void describe_register_jump(struct instruction *instruction, uint32_t word, uint32_t before) {
    enum { JUMP = 0, RETURN = 2 };
    int operation = aarch64_field(word, 21, 3);
    bool is_signed = aarch64_bit(word, 11);
    instruction->jump_register = operation == RETURN && is_signed ? AARCH64_LINK : aarch64_base(word);
    if (operation == JUMP)
        describe_indirect_jump(instruction, before);
    else
        instruction->flow = operation == RETURN ? FLOW_RETURN : FLOW_STOP;
}

static void describe_control(struct instruction *instruction, uint32_t word, uint32_t before) {
    enum { ALWAYS = 14 };
    if (aarch64_is_call(word)) {
        instruction->flow = FLOW_CALL;
        instruction->clobbered = CHANGED_BY_CALLS;
    } else if (aarch64_is(word, 0xfc000000, 0x14000000)) {
        branch(instruction, FLOW_JUMP, aarch64_signed_field(word, 0, 26));
    } else if (aarch64_is(word, 0xff000000, 0x54000000)) {
        bool is_taken = aarch64_field(word, 0, 4) >= ALWAYS;
        branch(instruction, is_taken ? FLOW_JUMP : FLOW_BRANCH, aarch64_signed_field(word, 5, 19));
    } else if (aarch64_is(word, 0x7c000000, 0x34000000)) { /* on a register, or on one bit of it */
        branch(instruction, FLOW_BRANCH, aarch64_signed_field(word, 5, aarch64_bit(word, 25) ? 14 : 19));
    } else if (aarch64_is(word, 0xfe000000, 0xd6000000)) {
        describe_register_jump(instruction, word, before);
    } else if (aarch64_is(word, 0xffe0001f, 0xd4000001)) { /* a system call */
        clobber(instruction, 0);
    } else if (aarch64_is(word, 0xffe00000, 0xd5200000)) { /* reads a system register */
        clobber(instruction, aarch64_target(word));
    } else if (!aarch64_is(word, 0xffe00000, 0xd5000000)) {
        instruction->flow = FLOW_STOP;
    }
}

bool aarch64_instruction_decode(struct cursor code, uint64_t offset, struct instruction *instruction) {
    uint32_t word = aarch64_word(code.at, cursor_left(&code), offset, 0);
    *instruction = (struct instruction){
        .size = SIZE, .jump_register = NO_REGISTER, .popped = NO_REGISTER, .memory_base = NO_REGISTER};
    if (aarch64_is(word, 0x1c000000, 0x10000000))
        describe_immediate_operation(instruction, word);
    else if (aarch64_is(word, 0x1c000000, 0x14000000))
        describe_control(instruction, word, aarch64_word(code.at, cursor_left(&code), offset, -1));
    else if (aarch64_is(word, 0x0a000000, 0x08000000))
        describe_memory_operation(instruction, word);
    else if (aarch64_is(word, 0x0e000000, 0x0a000000))
        describe_register_operation(instruction, word);
    else if (aarch64_is(word, 0x0e000000, 0x0e000000))
        describe_vector_operation(instruction, word);
    else if (aarch64_is(word, 0x1e000000, 0x04000000))
        describe_scalable_operation(instruction, word);
    else
        return false;
    return true;
}
