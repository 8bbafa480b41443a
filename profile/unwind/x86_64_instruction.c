/* Moves, pushes, pops and additions of whole words are told exactly. Of any other instruction, it is enough to know
 * which general registers it writes. */
#include "profile/unwind/x86_64_instruction.h"

#include <ctype.h>

#include "base/cleanup.h"
#include "profile/unwind/x86_64_encoding.h"

enum { WORD = 8 };
enum { EXTENSION_ADD = 0, EXTENSION_AND = 4, EXTENSION_SUB = 5, EXTENSION_CMP = 7 };

static const int perf_numbers[] = {PERF_RAX, PERF_RCX, PERF_RDX, PERF_RBX, PERF_RSP, PERF_RBP, PERF_RSI, PERF_RDI,
                                   PERF_R8,  PERF_R9,  PERF_R10, PERF_R11, PERF_R12, PERF_R13, PERF_R14, PERF_R15};

/* What each opcode writes; a capital means that it is a single byte:
 *   r  ModRM's register    e  ModRM's other operand    x  both
 *   o  the opcode's        q  that, and rax            c  ModRM's other operand, rax and rdx
 *   a  rax                 d  rax and rdx              s  any that instructions use implicitly
 *   v  VEX's register      w  that, and ModRM's        .  no general register */
static const char plain_writes[16][17] = {
    "EeRraa..EeRraa..", "EeRraa..EeRraa..", "EeRraa..EeRraa..", "EeRraa..........", /* 00 */
    "................", "................", "...r.....r.r....", "................", /* 40 */
    "Ee.e..XxEeRrer.e", "qqqqqqqqad.....a", "aa..ssss..ssssss", "OOOOOOOOoooooooo", /* 80 */
    "Ee....Ee........", "EeEe...a.......a", "sss.............", "......Ee......Ee", /* c0 */
};
static const char writes_after_0f[16][17] = {
    ".s...s..........", "................", "............rr..", ".d..............", /* 00 */
    "rrrrrrrrrrrrrrrr", "r...............", "................", "..............e.", /* 40 */
    "................", "EEEEEEEEEEEEEEEE", "..s.ee.....eee.r", "Cc.e..rrr.eerrrr", /* 80 */
    "Xx.e.r.coooooooo", ".......r........", "................", "................", /* c0 */
};

static int perf_number(int own) {
    return own < 0 ? NO_REGISTER : perf_numbers[own];
}

static int opcode_register(const struct x86_64_encoding *encoding) {
    return (encoding->opcode & 7) | (encoding->rex & REX_B ? 8 : 0);
}

static bool has_plain_address(const struct x86_64_encoding *encoding) {
    return encoding->base >= 0 && !encoding->has_index;
}

static void add_effect(struct instruction *instruction, enum effect_kind kind, int own, int base, int64_t offset) {
    instruction->effects[instruction->effect_count] =
        (struct effect){kind, perf_number(own), perf_number(base), (int32_t)offset};
    instruction->effect_count++;
}

static void clobber(struct instruction *instruction, int own) {
    instruction->clobbered |= 1U << perf_numbers[own];
}

/* --- Any instruction */

static int plain_write(const struct x86_64_encoding *encoding) {
    uint8_t opcode = encoding->opcode;
    bool is_arithmetic = opcode >= 0x80 && opcode <= 0x83;
    bool is_unary = opcode == 0xf6 || opcode == 0xf7;
    /* HotSpot's memory fence adds 0 to a word on the stack. */
    bool is_fence = is_arithmetic && encoding->extension == EXTENSION_ADD && !encoding->immediate && encoding->rm < 0;
    bool is_comparison =
        (is_arithmetic && encoding->extension == EXTENSION_CMP) || (is_unary && encoding->extension < 2);
    bool is_nop = opcode == 0x90 && !(encoding->rex & REX_B);
    if (is_fence || is_comparison || is_nop)
        return '.';
    bool is_product_or_quotient = is_unary && encoding->extension >= 4;
    return is_product_or_quotient ? 'd' : plain_writes[opcode >> 4][opcode & 15];
}

static int write_after_0f(const struct x86_64_encoding *encoding) {
    uint8_t opcode = encoding->opcode;
    bool is_scalar = encoding->prefix == 0xf2 || encoding->prefix == 0xf3;
    bool is_on_masks = encoding->is_vector && (opcode >> 4 == 4 || opcode >> 4 == 9);
    if (is_on_masks)
        return opcode == 0x93 ? 'r' : '.';
    if (opcode == 0x78 || opcode == 0x79) /* conversions to unsigned integers */
        return is_scalar ? 'r' : '.';
    bool is_vector_load = opcode == 0x7e && encoding->prefix == 0xf3;
    bool is_bit_test = opcode == 0xba && encoding->extension == 4;
    return is_vector_load || is_bit_test ? '.' : writes_after_0f[opcode >> 4][opcode & 15];
}

static int write_after_0f38(const struct x86_64_encoding *encoding) {
    uint8_t opcode = encoding->opcode;
    if (opcode < 0xf0)
        return '.';
    if (encoding->is_vector && opcode == 0xf3)
        return 'v';
    if (encoding->is_vector && opcode == 0xf6)
        return 'w';
    return opcode == 0xf1 && encoding->prefix != 0xf2 ? 'e' : 'r';
}

static int write_after_0f3a(const struct x86_64_encoding *encoding) {
    uint8_t opcode = encoding->opcode;
    if (opcode >= 0x14 && opcode <= 0x17)
        return 'e';
    if (opcode == 0x61 || opcode == 0x63)
        return 's';
    return opcode == 0xf0 ? 'r' : '.';
}

static int write_of(const struct x86_64_encoding *encoding) {
    switch (encoding->map) {
    case MAP_PLAIN:
        return plain_write(encoding);
    case MAP_0F:
    case MAP_HALF_FLOAT:
        return write_after_0f(encoding);
    case MAP_0F38:
        return write_after_0f38(encoding);
    case MAP_0F3A:
        return write_after_0f3a(encoding);
    default:
        return '.';
    }
}

/* Without REX, the bytes numbered from 4 are the second bytes of the first four registers. */
static void clobber_operand(struct instruction *instruction, const struct x86_64_encoding *encoding, int own,
                            bool is_byte) {
    if (own >= 0)
        clobber(instruction, is_byte && !encoding->rex ? own & 3 : own);
}

static void describe_writes(struct instruction *instruction, const struct x86_64_encoding *encoding) {
    int letter = write_of(encoding);
    if (letter == '.')
        return;
    bool is_byte = isupper(letter);
    int write = tolower(letter);
    if (strchr("rxw", write))
        clobber_operand(instruction, encoding, encoding->reg, is_byte);
    if (strchr("exc", write))
        clobber_operand(instruction, encoding, encoding->rm, is_byte);
    /* EVEX scales its displacement, but nothing that matters here is kept in a vector. */
    if (strchr("exc", write) && has_plain_address(encoding) && !encoding->is_vector)
        add_effect(instruction, EFFECT_STORE, NO_REGISTER, encoding->base, encoding->displacement);
    if (strchr("oq", write))
        clobber_operand(instruction, encoding, opcode_register(encoding), is_byte);
    if (strchr("vw", write))
        clobber(instruction, encoding->vector_register);
    if (strchr("qcads", write))
        clobber(instruction, RAX);
    if (strchr("cds", write))
        clobber(instruction, RDX);
    if (write == 's')
        instruction->clobbered |= 1U << PERF_RBX | 1U << PERF_RCX | 1U << PERF_RSI | 1U << PERF_RDI | 1U << PERF_R11;
}

/* --- Those that are told exactly. Each of these functions is false for an instruction of another kind. */

static void push(struct instruction *instruction, int own) {
    add_effect(instruction, EFFECT_STORE, own, RSP, -WORD);
    add_effect(instruction, EFFECT_SET, RSP, RSP, -WORD);
}

static void pop(struct instruction *instruction, int own) {
    if (own >= 0)
        add_effect(instruction, EFFECT_LOAD, own, RSP, 0);
    if (own != RSP)
        add_effect(instruction, EFFECT_SET, RSP, RSP, WORD);
    instruction->popped = perf_number(own);
}

static bool describe_stack_operation(struct instruction *instruction, const struct x86_64_encoding *encoding) {
    uint8_t opcode = encoding->opcode;
    if (opcode >= 0x50 && opcode <= 0x57) {
        push(instruction, opcode_register(encoding));
    } else if (opcode >= 0x58 && opcode <= 0x5f) {
        pop(instruction, opcode_register(encoding));
    } else if (opcode == 0x68 || opcode == 0x6a || opcode == 0x9c || (opcode == 0xff && encoding->extension == 6)) {
        push(instruction, encoding->rm);
    } else if (opcode == 0x8f || opcode == 0x9d) {
        pop(instruction, encoding->rm);
        if (has_plain_address(encoding))
            add_effect(instruction, EFFECT_STORE, NO_REGISTER, encoding->base, encoding->displacement);
    } else if (opcode == 0xc9) {
        add_effect(instruction, EFFECT_SET, RSP, RBP, 0);
        pop(instruction, RBP);
    } else {
        return false;
    }
    return true;
}

static bool describe_word_operation(struct instruction *instruction, const struct x86_64_encoding *encoding) {
    enum { MOVE_TO_OPERAND = 0x89, MOVE_TO_REGISTER = 0x8b, LOAD_ADDRESS = 0x8d };
    if (!(encoding->rex & REX_W))
        return false;
    uint8_t opcode = encoding->opcode;
    bool is_in_register = encoding->rm >= 0;
    bool has_constant = (opcode == 0x81 || opcode == 0x83) && is_in_register;
    instruction->aligns_stack =
        has_constant && encoding->extension == EXTENSION_AND && encoding->rm == RSP && encoding->immediate == -2 * WORD;
    if (opcode == MOVE_TO_OPERAND && is_in_register)
        add_effect(instruction, EFFECT_SET, encoding->rm, encoding->reg, 0);
    else if (opcode == MOVE_TO_REGISTER && is_in_register)
        add_effect(instruction, EFFECT_SET, encoding->reg, encoding->rm, 0);
    else if (opcode == MOVE_TO_OPERAND && has_plain_address(encoding))
        add_effect(instruction, EFFECT_STORE, encoding->reg, encoding->base, encoding->displacement);
    else if (opcode == MOVE_TO_REGISTER && has_plain_address(encoding))
        add_effect(instruction, EFFECT_LOAD, encoding->reg, encoding->base, encoding->displacement);
    else if (opcode == LOAD_ADDRESS && has_plain_address(encoding))
        add_effect(instruction, EFFECT_SET, encoding->reg, encoding->base, encoding->displacement);
    else if (has_constant && encoding->extension == EXTENSION_ADD)
        add_effect(instruction, EFFECT_SET, encoding->rm, encoding->rm, encoding->immediate);
    else if (has_constant && encoding->extension == EXTENSION_SUB && encoding->immediate != INT32_MIN)
        add_effect(instruction, EFFECT_SET, encoding->rm, encoding->rm, -encoding->immediate);
    return instruction->effect_count;
}

static enum flow indirect_jump(const struct x86_64_encoding *encoding) {
    if (encoding->rm >= 0)
        return FLOW_JUMP_TO_REGISTER;
    return has_plain_address(encoding) ? FLOW_JUMP_THROUGH_FIELD : FLOW_JUMP_THROUGH_TABLE;
}

static enum flow plain_flow(const struct x86_64_encoding *encoding) {
    uint8_t opcode = encoding->opcode;
    if (opcode >> 4 == 7 || (opcode >= 0xe0 && opcode <= 0xe3))
        return FLOW_BRANCH;
    if (opcode == 0xe9 || opcode == 0xeb)
        return FLOW_JUMP;
    if (opcode == 0xe8 || (opcode == 0xff && encoding->extension == 2))
        return FLOW_CALL;
    if (opcode == 0xff && encoding->extension == 4)
        return indirect_jump(encoding);
    if (opcode == 0xc3)
        return FLOW_RETURN;
    bool is_far = opcode == 0xff && encoding->extension >= 3 && encoding->extension != 6;
    return opcode == 0xcc || opcode == 0xf4 || is_far ? FLOW_STOP : FLOW_NEXT;
}

static enum flow flow_of(const struct x86_64_encoding *encoding) {
    if (encoding->map == MAP_PLAIN)
        return plain_flow(encoding);
    if (encoding->map == MAP_0F && encoding->opcode >> 4 == 8)
        return FLOW_BRANCH;
    return encoding->map == MAP_0F && encoding->opcode == 0x0b ? FLOW_STOP : FLOW_NEXT;
}

/* Those that C's calling convention lets a function change. */
static void clobber_for_call(struct instruction *instruction) {
    static const int changed[] = {RAX, RCX, RDX, RSI, RDI, R8, R9, R10, R11};
    for (size_t i = 0; i < ARRAY_LENGTH(changed); i++)
        clobber(instruction, changed[i]);
}

static void describe_effects(struct instruction *instruction, const struct x86_64_encoding *encoding) {
    if (encoding->map == MAP_PLAIN && describe_stack_operation(instruction, encoding))
        return;
    if (encoding->map == MAP_PLAIN && describe_word_operation(instruction, encoding))
        return;
    describe_writes(instruction, encoding);
}

bool x86_64_instruction_decode(struct cursor code, struct instruction *instruction) {
    struct x86_64_encoding encoding;
    if (!x86_64_encoding_read(code, &encoding))
        return false;
    *instruction = (struct instruction){.size = encoding.size,
                                        .flow = flow_of(&encoding),
                                        .distance = encoding.immediate,
                                        .jump_register = perf_number(encoding.rm >= 0 ? encoding.rm : encoding.base),
                                        .popped = NO_REGISTER,
                                        .memory_base = perf_number(encoding.base)};
    /* A call of the next instruction only pushes its address. */
    if (instruction->flow == FLOW_CALL && encoding.opcode == 0xe8 && !encoding.immediate) {
        instruction->flow = FLOW_NEXT;
        push(instruction, NO_REGISTER);
    } else if (instruction->flow == FLOW_CALL) {
        clobber_for_call(instruction);
    } else if (instruction->flow == FLOW_NEXT || instruction->flow == FLOW_BRANCH) {
        describe_effects(instruction, &encoding);
    }
    return true;
}
