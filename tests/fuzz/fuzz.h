/* What the libFuzzer targets share. */
#pragma once

#include <stdio.h>

#include "base/cleanup.h"
#include "base/memory.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A terminated copy, which the caller frees. */
static inline char *fuzz_text(const uint8_t *data, size_t size) {
    return must(strndup(size ? (const char *)data : "", size));
}

static inline FILE *fuzz_nowhere(void) {
    static FILE *stream;
    return stream ? stream : (stream = must(fopen("/dev/null", "w")));
}
