/* Works out, for each address in generated code, the rule by which its caller is found. */
#pragma once

#include "base/buffer.h"
#include "format/sidecar.h"

struct rule_row {
    uint32_t offset; /* it holds from here to the next row */
    uint32_t size;   /* from the stack pointer up to the caller's, for the rules that use it */
    enum sidecar_rule rule;
    bool is_optional; /* an epilogue's, which can be left out to save room */
};

/* A piece of code, and where its rows go. */
struct rules_code {
    struct buffer *rows;
    const uint8_t *bytes;
    size_t size;
    uint32_t frame_size; /* the blob's */
};

struct rules_processor {
    uint32_t call_size;                     /* how far a call moves the stack pointer */
    uint8_t dwarf_sp, dwarf_fp, dwarf_link; /* the last is the return address's column */

    /* These add the rows after that of the entry. The first is false if it finds no prologue, which in a stub must be
     * at the start. */
    bool (*scan)(const struct rules_code *code, bool is_stub);
    void (*scan_adapters)(const struct rules_code *code);
};

extern const struct rules_processor rules_x86_64, rules_aarch64;

/* NULL if there are no rules for the processor on which this runs. */
extern const struct rules_processor *const rules_own_processor;

/* Appends rows, in order. `stub_name` is NULL for a method. */
void rules_find(const struct rules_processor *processor, const struct rules_code *code, const char *stub_name);

/* For the processors' files. A row beyond the code is left out. */
void rules_add_row(const struct rules_code *code, size_t at, enum sidecar_rule rule, uint32_t size, bool is_optional);
