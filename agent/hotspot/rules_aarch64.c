/* Scans arm64 code for its rules.
 *
 * A stack frame has its fixed size everywhere but in prologues and epilogues. A small frame is made with sub and stp,
 * and removed with ldp and add. A large one, or one with a frame pointer, starts with a push and ends with a pop. */
#include "agent/hotspot/rules.h"

#include "format/aarch64.h"

#define STORE_LINKS 0xa9007bfdU /* stp x29, x30, [sp, #OFFSET] */
#define LOAD_LINKS 0xa9407bfdU  /* ldp, the same */
#define RESET_SP 0x910003bfU    /* mov sp, x29 */
#define ADD_SP 0x910003ffU      /* add sp, sp, #AMOUNT */
#define SUB_SP 0xd10003ffU
#define ADD_SP_X8 0x8b2863ffU
#define SUB_SP_X8 0xcb2863ffU
#define RETURN 0xd65f03c0U

enum { SIZE = AARCH64_INSTRUCTION_SIZE, LINKS_SIZE = 16, LONGEST_TAIL = 32 };

struct scan {
    const struct rules_code *code;
    struct rule_row body;
};

/* The instruction that many after the one at this offset. */
static uint32_t word_at(const struct scan *scan, size_t at, int count) {
    return aarch64_word(scan->code->bytes, scan->code->size, at, count);
}

static size_t after(size_t at, int count) {
    return at + (size_t)((int64_t)count * SIZE);
}

/* Whether it is that addition or subtraction, of this amount. */
static bool has_amount(uint32_t word, uint32_t operation, uint32_t amount) {
    uint32_t given = (uint32_t)aarch64_field(word, 10, 12) << (aarch64_bit(word, 22) ? 12 : 0);
    return aarch64_is(word, 0xff8003ff, operation) && given == amount;
}

/* Whether it is that store or load, at the top of the frame. */
static bool is_at_top(const struct scan *scan, uint32_t word, uint32_t operation) {
    int64_t offset = (int64_t)sizeof(uint64_t) * aarch64_signed_field(word, 15, 7);
    return aarch64_is(word, 0xffc07fff, operation) && offset + LINKS_SIZE == scan->code->frame_size;
}

static bool has_body(const struct scan *scan) {
    return scan->body.rule != SIDECAR_RULE_UNKNOWN;
}

static void resume_body(const struct scan *scan, size_t at, bool is_optional) {
    rules_add_row(scan->code, at, scan->body.rule, scan->body.size, is_optional);
}

/* --- Prologues. Each match returns where it ends, having added its rows, or else 0. */

/* Where the probes of the stack start that stand before a prologue, or else the prologue. */
static size_t find_entry(const struct scan *scan, size_t at) {
    if (aarch64_is_hint(word_at(scan, at, -1)))
        at = after(at, -1);
    while (word_at(scan, at, -1) == AARCH64_STACK_BANG && word_at(scan, at, -2))
        at = after(at, -2);
    return at;
}

/* C1's OSR methods have a second entry, and so a second prologue. */
static void add_second_entry(const struct scan *scan, size_t at) {
    const struct buffer *rows = scan->code->rows;
    if (!has_body(scan) || rows->failed)
        return;
    const struct rule_row *last = (const struct rule_row *)(rows->data + rows->size) - 1;
    size_t entry = find_entry(scan, at);
    rules_add_row(scan->code, entry > last->offset ? entry : last->offset, SIDECAR_RULE_STACK, 0, true);
}

static void begin_body(struct scan *scan, size_t at, enum sidecar_rule rule) {
    bool is_second = has_body(scan);
    scan->body = (struct rule_row){.rule = rule, .size = scan->code->frame_size};
    resume_body(scan, at, is_second);
}

static size_t match_small_prologue(struct scan *scan, size_t at) {
    uint32_t frame_size = scan->code->frame_size;
    if (!has_amount(word_at(scan, at, 0), SUB_SP, frame_size) || !is_at_top(scan, word_at(scan, at, 1), STORE_LINKS))
        return 0;
    add_second_entry(scan, at);
    rules_add_row(scan->code, after(at, 1), SIDECAR_RULE_STACK, frame_size, has_body(scan));
    if (!has_amount(word_at(scan, at, 2), AARCH64_SET_FP, frame_size - LINKS_SIZE)) {
        begin_body(scan, after(at, 2), SIDECAR_RULE_STACK_SAVED);
        return after(at, 2);
    }
    rules_add_row(scan->code, after(at, 2), SIDECAR_RULE_STACK_SAVED, frame_size, has_body(scan));
    begin_body(scan, after(at, 3), SIDECAR_RULE_FRAME_POINTER);
    return after(at, 3);
}

/* Where the subtraction ends that makes the rest of a frame, or 0. A large amount is first put in a register. */
static size_t find_rest_of_frame(const struct scan *scan, size_t at) {
    if (scan->code->frame_size == LINKS_SIZE)
        return at;
    if (has_amount(word_at(scan, at, 0), SUB_SP, scan->code->frame_size - LINKS_SIZE))
        return after(at, 1);
    for (int count = 1; count <= 2; count++)
        if (word_at(scan, at, count) == SUB_SP_X8)
            return after(at, count + 1);
    return 0;
}

/* A barrier in a method's body pushes the same pair, but with no probe before it. */
static size_t match_push_prologue(struct scan *scan, size_t at) {
    bool follows_probe = after(find_entry(scan, at), 1) < at;
    if (has_body(scan) && !follows_probe)
        return 0;
    bool keeps_fp = word_at(scan, at, 1) == AARCH64_SET_FP;
    size_t end = keeps_fp ? after(at, 2) : find_rest_of_frame(scan, after(at, 1));
    if (!end)
        return 0;
    add_second_entry(scan, at);
    if (end > after(at, 1))
        rules_add_row(scan->code, after(at, 1), SIDECAR_RULE_STACK_SAVED, LINKS_SIZE, has_body(scan));
    begin_body(scan, end, keeps_fp ? SIDECAR_RULE_FRAME_POINTER : SIDECAR_RULE_STACK_SAVED);
    return end;
}

/* --- Epilogues */

/* How many instructions a conditional branch leads on, or 0. That of the poll on return leads out of line. */
static int branch_distance(uint32_t word) {
    enum { HIGHER = 8 };
    if (aarch64_is(word, 0x7e000000, 0x36000000))
        return aarch64_signed_field(word, 5, 14);
    bool is_on_flags = aarch64_is(word, 0xff000000, 0x54000000) && aarch64_field(word, 0, 4) != HIGHER;
    return is_on_flags || aarch64_is(word, 0x7e000000, 0x34000000) ? aarch64_signed_field(word, 5, 19) : 0;
}

static bool is_departure(uint32_t word) {
    return word == RETURN || aarch64_is(word, 0xfc000000, 0x14000000) || aarch64_is(word, 0xfffffc1f, 0xd61f0000);
}

/* The code that runs after a frame is gone: polls and checks, each with a way out of its own. */
struct tail {
    size_t end; /* 0 if there is no such code */
    bool returns;
};

static struct tail find_tail(const struct scan *scan, size_t at) {
    struct tail tail = {0};
    int farthest = 0;
    for (int count = 0; count < LONGEST_TAIL && !tail.end; count++) {
        uint32_t word = word_at(scan, at, count);
        int target = count + branch_distance(word);
        if (target > farthest && target < LONGEST_TAIL)
            farthest = target;
        tail.returns |= word == RETURN;
        if (is_departure(word) && count >= farthest)
            tail.end = after(at, count + 1);
    }
    return tail;
}

static size_t add_tail(const struct scan *scan, size_t at) {
    size_t end = find_tail(scan, at).end;
    if (!end)
        end = after(at, 1);
    rules_add_row(scan->code, at, SIDECAR_RULE_STACK, 0, true);
    resume_body(scan, end, true);
    return end;
}

static size_t match_small_epilogue(const struct scan *scan, size_t at) {
    uint32_t frame_size = scan->code->frame_size;
    if (!is_at_top(scan, word_at(scan, at, 0), LOAD_LINKS) || !has_amount(word_at(scan, at, 1), ADD_SP, frame_size))
        return 0;
    rules_add_row(scan->code, after(at, 1), SIDECAR_RULE_STACK, frame_size, true);
    return add_tail(scan, after(at, 2));
}

/* A barrier in a method's body leaves a frame of its own in the same way, but then goes on in that body. */
static bool leaves_own_frame(const struct scan *scan, size_t pop) {
    struct tail tail = find_tail(scan, after(pop, 1));
    for (size_t at = after(pop, 1); at < tail.end; at += SIZE)
        if (aarch64_is(word_at(scan, at, 0), 0xfe407fff, LOAD_LINKS & 0xfe407fff))
            return false;
    return tail.returns && scan->body.rule == SIDECAR_RULE_FRAME_POINTER;
}

static size_t match_pop_epilogue(const struct scan *scan, size_t at) {
    uint32_t before = word_at(scan, at, -1);
    bool has_added = before == ADD_SP_X8 || has_amount(before, ADD_SP, scan->code->frame_size - LINKS_SIZE);
    if (!has_added && (before != RESET_SP || !leaves_own_frame(scan, at)))
        return 0;
    if (scan->body.rule != SIDECAR_RULE_FRAME_POINTER)
        rules_add_row(scan->code, at, SIDECAR_RULE_STACK_SAVED, LINKS_SIZE, true);
    return add_tail(scan, after(at, 1));
}

static size_t match_any(struct scan *scan, size_t at) {
    uint32_t word = word_at(scan, at, 0);
    if (word == AARCH64_PUSH_LINKS)
        return match_push_prologue(scan, at);
    if (aarch64_is(word, 0xff8003ff, SUB_SP))
        return match_small_prologue(scan, at);
    if (!has_body(scan))
        return 0;
    return word == AARCH64_POP_LINKS ? match_pop_epilogue(scan, at) : match_small_epilogue(scan, at);
}

static bool scan_code(const struct rules_code *code, bool is_stub) {
    struct scan scan = {.code = code};
    size_t at = 0;
    while (at < code->size) {
        size_t end = match_any(&scan, at);
        if (is_stub && !has_body(&scan) && !aarch64_is_hint(word_at(&scan, at, 0)))
            break;
        at = end ? end : at + SIZE;
    }
    return has_body(&scan);
}

/* They move the stack pointer as they go, so only their instructions tell. */
static void scan_adapters(const struct rules_code *code) {
    buffer_clear(code->rows);
}

const struct rules_processor rules_aarch64 = {.call_size = 0,
                                              .dwarf_sp = AARCH64_SP,
                                              .dwarf_fp = AARCH64_FP,
                                              .dwarf_link = AARCH64_LINK,
                                              .scan = scan_code,
                                              .scan_adapters = scan_adapters};
