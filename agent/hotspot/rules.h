/* Works out, for each address in generated code, the rule by which its caller is found. The work is particular to a
 * processor; only x86-64 has it. */
#pragma once

#include "base/buffer.h"
#include "format/sidecar.h"

extern const bool rules_are_supported;

struct rule_row {
    uint32_t offset; /* it holds from here to the next row */
    uint32_t size;   /* from the stack pointer up to the caller's, for the rules that use it */
    enum sidecar_rule rule;
    bool is_optional; /* an epilogue's, which can be left out to save room */
};

/* Appends rows, in order. `stub_name` is NULL for a method, and `frame_size` is the blob's. */
void rules_find(struct buffer *rows, const uint8_t *code, size_t size, uint64_t frame_size, const char *stub_name);
