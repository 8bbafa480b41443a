/* Scans x86-64 code for its rules.
 *
 * A stack frame has its fixed size everywhere but in prologues and epilogues, which are found by their bytes: HotSpot
 * emits few forms of each, and the frame's size is part of the pattern. */
#include "agent/hotspot/rules.h"

#include "base/cleanup.h"

#define PUSH_RBP "\x55"
#define POP_RBP "\x5d"
#define ENTER PUSH_RBP "\x48\x8b\xec"
#define STACK_BANG "\x89\x84\x24" /* mov %eax, OFFSET32(%rsp) */
#define LEAVE "\xc9"

enum { ADD_RSP = 0xc4, SUB_RSP = 0xec, WORD = 8, STACK_BANG_SIZE = 7 };

struct scan {
    const struct rules_code *whole;
    const uint8_t *code;
    size_t size;
    uint32_t frame_size;
    struct rule_row body;
};

#define HAS(scan, at, bytes) has(scan, at, bytes, sizeof(bytes) - 1)

static bool has(const struct scan *scan, size_t at, const char *bytes, size_t size) {
    return at <= scan->size && size <= scan->size - at && !memcmp(scan->code + at, bytes, size);
}

/* The size of "add $amount, %rsp" or the same with sub, or 0 if that is not there. */
static size_t adjusts_rsp(const struct scan *scan, size_t at, uint8_t operation, uint32_t amount) {
    char wide[7] = {0x48, (char)0x81, (char)operation};
    memcpy(wide + 3, &amount, sizeof amount);
    if (has(scan, at, wide, sizeof wide))
        return sizeof wide;
    return amount < 0x80 && has(scan, at, (char[]){0x48, (char)0x83, (char)operation, (char)amount}, 4) ? 4 : 0;
}

static void add_row(struct scan *scan, size_t at, enum sidecar_rule rule, uint32_t size, bool is_optional) {
    rules_add_row(scan->whole, at, rule, size, is_optional);
}

static void resume_body(struct scan *scan, size_t at, bool is_optional) {
    add_row(scan, at, scan->body.rule, scan->body.size, is_optional);
}

/* Each of these returns where what it matched ends, having added its rows, or else 0. */
static size_t match_push_prologue(struct scan *scan, size_t at) {
    bool keeps_rbp = HAS(scan, at, ENTER);
    bool follows_bang = at >= STACK_BANG_SIZE && HAS(scan, at - STACK_BANG_SIZE, STACK_BANG);
    size_t pushed = at + 1;
    size_t sub = pushed + (keeps_rbp ? 3 : 0);
    size_t end = sub + adjusts_rsp(scan, sub, SUB_RSP, scan->frame_size - 2 * WORD);
    bool is_first = scan->body.rule == SIDECAR_RULE_UNKNOWN;
    if (end == sub && !(is_first && ((keeps_rbp && !at) || (follows_bang && scan->frame_size == 2 * WORD))))
        return 0;
    /* C1's OSR methods have a second entry, and so a second prologue. */
    size_t entry = at;
    while (entry >= STACK_BANG_SIZE && HAS(scan, entry - STACK_BANG_SIZE, STACK_BANG))
        entry -= STACK_BANG_SIZE;
    if (!is_first)
        add_row(scan, entry, SIDECAR_RULE_STACK, WORD, true);
    scan->body = (struct rule_row){.rule = keeps_rbp ? SIDECAR_RULE_FRAME_POINTER : SIDECAR_RULE_STACK_SAVED,
                                   .size = scan->frame_size};
    add_row(scan, pushed, SIDECAR_RULE_STACK_SAVED, 2 * WORD, !is_first);
    resume_body(scan, keeps_rbp ? sub : end, !is_first);
    return end;
}

/* C2's form where no stack bang is needed: sub, then mov %rbp, OFFSET(%rsp). */
static size_t match_store_prologue(struct scan *scan, size_t at) {
    size_t store = at + adjusts_rsp(scan, at, SUB_RSP, scan->frame_size - WORD);
    size_t length = HAS(scan, store, "\x48\x89\x6c\x24")   ? 5
                    : HAS(scan, store, "\x48\x89\xac\x24") ? 8
                    : HAS(scan, store, "\x48\x89\x2c\x24") ? 4
                                                           : 0;
    if (store == at || !length || scan->body.rule != SIDECAR_RULE_UNKNOWN)
        return 0;
    scan->body = (struct rule_row){.rule = SIDECAR_RULE_STACK_SAVED, .size = scan->frame_size};
    add_row(scan, store, SIDECAR_RULE_STACK, scan->frame_size, false);
    resume_body(scan, store + length, false);
    return store + length;
}

/* Steps over what may stand between the removal of a frame and the return or jump. 0 if there is none. */
static size_t find_departure(const struct scan *scan, size_t at) {
    static const struct {
        const char *bytes;
        size_t size;
    } between[] = {
        {"\x85\x05", 6},     {"\x49\xba", 10},    {"\x41\x85\x02", 3},
        {"\x4d\x8b\x97", 7}, {"\x4d\x8b\x57", 4},                  /* polls, to JDK 15 */
        {"\x49\x3b\xa7", 7}, {"\x49\x3b\x67", 4}, {"\x0f\x87", 6}, /* and from JDK 16 */
        {"\x49\x81\x7f", 8}, {"\x49\x83\x7f", 5}, {"\x0f\x85", 6},
        {"\x75", 2}, /* a native method's test for an exception */
        {"\xc5\xf8\x77", 3}, {"\x90", 1},         {"\x66\x90", 2},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(between);) {
        if (HAS(scan, at, "\xc3"))
            return at + 1;
        if (HAS(scan, at, "\xe9"))
            return at + 5;
        if (has(scan, at, between[i].bytes, strlen(between[i].bytes))) {
            at += between[i].size;
            i = 0;
        } else {
            i++;
        }
    }
    return 0;
}

static size_t match_epilogue(struct scan *scan, size_t at) {
    size_t pop = at + adjusts_rsp(scan, at, ADD_RSP, scan->frame_size - 2 * WORD);
    if (!HAS(scan, pop, POP_RBP) || (pop == at && scan->frame_size != 2 * WORD))
        return 0;
    size_t end = find_departure(scan, pop + 1);
    if (!end && pop == at)
        return 0;
    if (pop > at)
        add_row(scan, pop, SIDECAR_RULE_STACK_SAVED, 2 * WORD, true);
    add_row(scan, pop + 1, SIDECAR_RULE_STACK, WORD, true);
    if (!end)
        end = pop + 2;
    resume_body(scan, end, true);
    return end;
}

/* The byte of "leave" also occurs inside other instructions, so a true return must follow. */
static size_t match_leave(struct scan *scan, size_t at) {
    size_t end = scan->body.rule == SIDECAR_RULE_FRAME_POINTER ? find_departure(scan, at + 1) : 0;
    if (!end || !HAS(scan, end - 1, "\xc3"))
        return 0;
    add_row(scan, at + 1, SIDECAR_RULE_STACK, WORD, true);
    resume_body(scan, end, true);
    return end;
}

static size_t match_any(struct scan *scan, size_t at) {
    uint8_t byte = scan->code[at];
    if (byte == (uint8_t)PUSH_RBP[0])
        return match_push_prologue(scan, at);
    if (byte == (uint8_t)LEAVE[0])
        return match_leave(scan, at);
    bool is_adjustment =
        byte == 0x48 && at + 2 < scan->size && (scan->code[at + 2] == ADD_RSP || scan->code[at + 2] == SUB_RSP);
    if (!is_adjustment && byte != (uint8_t)POP_RBP[0])
        return 0;
    if (scan->body.rule == SIDECAR_RULE_UNKNOWN)
        return match_store_prologue(scan, at);
    return match_epilogue(scan, at);
}

static struct scan start_scan(const struct rules_code *code) {
    return (struct scan){.whole = code, .code = code->bytes, .size = code->size, .frame_size = code->frame_size};
}

static bool scan_code(const struct rules_code *code, bool is_stub) {
    struct scan scan = start_scan(code);
    size_t last_prologue = is_stub ? 0 : SIZE_MAX;
    size_t at = 0;
    while (at < scan.size && (scan.body.rule != SIDECAR_RULE_UNKNOWN || at <= last_prologue)) {
        size_t end = match_any(&scan, at);
        at = end ? end : at + 1;
    }
    return scan.body.rule != SIDECAR_RULE_UNKNOWN;
}

/* Where the bytes end that next occur from `at` on, or the code's size. */
static size_t after(const struct scan *scan, size_t at, const char *bytes) {
    const uint8_t *found = at < scan->size ? memmem(scan->code + at, scan->size - at, bytes, strlen(bytes)) : NULL;
    return found ? (size_t)(found - scan->code) + strlen(bytes) : scan->size;
}

/* First the adapter from the interpreter to compiled code, then the one back. Each moves the return address to the
 * top of a reshaped stack, leaves rbp alone, and jumps on. While it is being moved there is no rule. */
static void add_adapter_rows(struct scan *scan) {
    size_t moved = after(scan, 0, "\x48\x83\xe4\xf0\x50"); /* and $-16, %rsp; push %rax */
    size_t back = after(scan, moved, "\x41\xff\xe3");      /* jmp *%r11 */
    size_t patch = after(scan, back, "\x4c\x8b\xec");      /* mov %rsp, %r13, before a call that patches the caller */
    add_row(scan, 1, SIDECAR_RULE_UNKNOWN, 0, false);
    if (patch == scan->size)
        return;
    add_row(scan, moved, SIDECAR_RULE_STACK, WORD, false);
    add_row(scan, patch, SIDECAR_RULE_UNKNOWN, 0, false);
    size_t patched = after(scan, patch, "\x49\x8b\xe5"); /* mov %r13, %rsp */
    add_row(scan, patched, SIDECAR_RULE_STACK, WORD, false);
    add_row(scan, patched + 1, SIDECAR_RULE_UNKNOWN, 0, false);
    size_t placed = scan->size;
    if (HAS(scan, patched, "\x58\x4c\x8b\xec")) /* pop %rax; mov %rsp, %r13; and after a sub, mov %rax, (%rsp) */
        placed = after(scan, patched, "\x48\x89\x04\x24");
    else if (HAS(scan, patched, "\x4c\x8d\x6c\x24\x08")) /* lea 8(%rsp), %r13; and perhaps pop, sub and push */
        placed = patched + (HAS(scan, patched + 5, "\x58\x48\x83\xec") ? 11 : HAS(scan, patched + 5, "\x58") ? 14 : 5);
    add_row(scan, placed, SIDECAR_RULE_ADAPTER, 0, false);
}

static void scan_adapters(const struct rules_code *code) {
    struct scan scan = start_scan(code);
    add_adapter_rows(&scan);
}

const struct rules_processor rules_x86_64 = {.call_size = WORD,
                                             .dwarf_sp = 7,
                                             .dwarf_fp = 6,
                                             .dwarf_link = 16,
                                             .scan = scan_code,
                                             .scan_adapters = scan_adapters};
