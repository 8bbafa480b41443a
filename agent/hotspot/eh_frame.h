/* Writes the rules of generated code as jitdump's unwinding data, which is what perf reads. */
#pragma once

#include "agent/hotspot/rules.h"

struct eh_frame_code {
    const struct rules_processor *processor;
    const struct buffer *rows;
    uint64_t size;
    uint64_t room; /* perf maps the data after the code, so it must fit in this, or it would hide the next code */
};

void eh_frame_append_record(struct buffer *out, const struct eh_frame_code *code, uint64_t date);
