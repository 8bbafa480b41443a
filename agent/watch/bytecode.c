/* Instruction sizes and jumps. */
#include "agent/watch/bytecode.h"

enum {
    IINC = 132,
    IFEQ = 153,
    GOTO = 167,
    JSR = 168,
    TABLESWITCH = 170,
    LOOKUPSWITCH = 171,
    IRETURN = 172,
    RETURN = 177,
    WIDE = 196,
    IFNULL = 198,
    IFNONNULL = 199,
    GOTO_W = 200,
    JSR_W = 201,
};

/* The opcodes that have operands, and their sizes. */
static const struct {
    uint8_t first, last, size;
} sizes[] = {
    {16, 16, 2},   {17, 17, 3},   {18, 18, 2},   {19, 20, 3},   {21, 25, 2},   {54, 58, 2},
    {132, 132, 3}, {153, 168, 3}, {169, 169, 2}, {178, 184, 3}, {185, 186, 5}, {187, 187, 3},
    {188, 188, 2}, {189, 189, 3}, {192, 193, 3}, {197, 197, 4}, {198, 199, 3}, {200, 201, 5},
};

static int32_t read_int(const uint8_t *at) {
    return (int32_t)((uint32_t)at[0] << 24 | (uint32_t)at[1] << 16 | (uint32_t)at[2] << 8 | at[3]);
}

/* A switch's operands are aligned to 4: the default, then low and high and the offsets, or a count and the pairs. */
static size_t switch_operands(size_t index) {
    return (index + 4) & ~(size_t)3;
}

static struct instruction decode_switch(const uint8_t *code, size_t size, size_t index) {
    size_t at = switch_operands(index);
    bool is_table = code[index] == TABLESWITCH;
    size_t head = is_table ? 12 : 8;
    if (at + head > size)
        return (struct instruction){0};
    int64_t cases = is_table ? (int64_t)read_int(code + at + 8) - read_int(code + at + 4) + 1 : read_int(code + at + 4);
    if (cases < 0)
        return (struct instruction){0};
    return (struct instruction){.size = at + head + (size_t)cases * (is_table ? 4 : 8) - index,
                                .target_count = (size_t)cases + 1};
}

static struct instruction decode_fixed(const uint8_t *code, size_t size, size_t index) {
    uint8_t opcode = code[index];
    struct instruction found = {.size = 1, .is_return = opcode >= IRETURN && opcode <= RETURN};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++)
        if (opcode >= sizes[i].first && opcode <= sizes[i].last)
            found.size = sizes[i].size;
    if (opcode == WIDE)
        found.size = index + 1 < size && code[index + 1] == IINC ? 6 : 4;
    found.target_count = (opcode >= IFEQ && opcode <= JSR) || (opcode >= IFNULL && opcode <= JSR_W);
    found.falls_through = !found.is_return && opcode != GOTO && opcode != GOTO_W;
    return found;
}

struct instruction bytecode_at(const uint8_t *code, size_t size, size_t index) {
    if (index >= size)
        return (struct instruction){0};
    bool is_switch = code[index] == TABLESWITCH || code[index] == LOOKUPSWITCH;
    struct instruction found = is_switch ? decode_switch(code, size, index) : decode_fixed(code, size, index);
    return found.size <= size - index ? found : (struct instruction){0};
}

int64_t bytecode_target(const uint8_t *code, size_t index, size_t nth) {
    const uint8_t *at = code + index;
    if (*at == TABLESWITCH || *at == LOOKUPSWITCH) {
        size_t offset = 0; /* the default's */
        if (nth)
            offset = *at == TABLESWITCH ? 8 + 4 * nth : 4 + 8 * nth;
        return (int64_t)index + read_int(code + switch_operands(index) + offset);
    }
    return (int64_t)index + (*at >= GOTO_W ? read_int(at + 1) : (int16_t)(at[1] << 8 | at[2]));
}
