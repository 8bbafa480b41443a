/* What the unit tests share: cmocka, and a seeded source of random input. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/buffer.h"
#include "base/cleanup.h"

#define TEST(name) static void name(UNUSED void **state)
#define assert_contains(text, part)                                                                                    \
    do {                                                                                                               \
        if (!strstr(text, part))                                                                                       \
            fail_msg("\"%s\" is not in \"%s\"", part, text);                                                           \
    } while (0)

/* SplitMix64, which gives the same numbers on every run. */
static inline uint64_t random_below(uint64_t *seed, uint64_t limit) {
    uint64_t value = *seed += 0x9e3779b97f4a7c15ULL;
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9ULL;
    value = (value ^ value >> 27) * 0x94d049bb133111ebULL;
    return (value ^ value >> 31) % limit;
}

/* Replaces the buffer's contents with up to `most` of the pieces, picked at random. */
static inline const char *random_text(uint64_t *seed, struct buffer *out, const char *const *pieces, size_t count,
                                      size_t most) {
    buffer_clear(out);
    for (size_t left = random_below(seed, most + 1); left; left--)
        buffer_append_text(out, pieces[random_below(seed, count)]);
    return buffer_text(out);
}

/* A damaged copy in a block of its exact size, so that ASan sees any read past the end. The caller frees it. */
static inline uint8_t *random_damage(uint64_t *seed, const struct buffer *original, size_t *size) {
    if (!original->size)
        abort();
    *size = random_below(seed, 4) ? original->size : 1 + random_below(seed, original->size);
    uint8_t *copy = malloc(*size);
    memcpy(copy, original->data, *size);
    for (size_t left = random_below(seed, 4); left; left--)
        copy[random_below(seed, *size)] = random_below(seed, 2) ? 0xff : (uint8_t)random_below(seed, 256);
    return copy;
}
