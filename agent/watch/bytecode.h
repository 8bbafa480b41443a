/* Steps through a method's bytecodes (JVMS 6.5). */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct instruction {
    size_t size; /* 0 at the end of the code, or if it is malformed */
    bool is_return;
    bool falls_through;
    size_t target_count; /* the places that it may jump to */
};

struct instruction bytecode_at(const uint8_t *code, size_t size, size_t index);

/* The index of the instruction's nth target. */
int64_t bytecode_target(const uint8_t *code, size_t index, size_t nth);
