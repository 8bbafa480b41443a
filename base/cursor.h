/* The bounds-checked reader that all binary parsing goes through.
 *
 * A read past the end gives zeros and sets `overrun`, which stays set, so a parser reads a whole record and checks
 * once. A zeroed struct is empty. Values are in this machine's byte order, and need no alignment. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct cursor {
    const uint8_t *at, *end;
    bool overrun;
};

static inline struct cursor cursor_over(const void *data, size_t size) {
    const uint8_t *start = size ? data : (const void *)"";
    return (struct cursor){start, start + size, false};
}

static inline size_t cursor_left(const struct cursor *cursor) {
    return (size_t)(cursor->end - cursor->at);
}

static inline void cursor_fail(struct cursor *cursor) {
    cursor->at = cursor->end;
    cursor->overrun = true;
}

/* Steps over `size` bytes and returns them, or NULL. */
static inline const void *cursor_take(struct cursor *cursor, uint64_t size) {
    if (size > cursor_left(cursor)) {
        cursor_fail(cursor);
        return NULL;
    }
    const uint8_t *start = cursor->at;
    if (size)
        cursor->at += size;
    return start;
}

/* The same for `count` items, where the product could overflow. */
static inline const void *cursor_take_array(struct cursor *cursor, uint64_t count, size_t item_size) {
    uint64_t size;
    return cursor_take(cursor, __builtin_mul_overflow(count, item_size, &size) ? UINT64_MAX : size);
}

/* Steps over `size` bytes and returns a cursor on them alone, which has overrun if they are not there. */
static inline struct cursor cursor_split(struct cursor *cursor, uint64_t size) {
    const uint8_t *start = cursor_take(cursor, size);
    return start ? (struct cursor){start, start + size, false} : *cursor;
}

static inline bool cursor_read(struct cursor *cursor, void *out, size_t size) {
    if (!cursor->at || size > cursor_left(cursor)) {
        cursor_fail(cursor);
        memset(out, 0, size);
        return false;
    }
    memcpy(out, cursor->at, size);
    cursor->at += size;
    return true;
}

static inline uint32_t cursor_u32(struct cursor *cursor) {
    uint32_t value;
    cursor_read(cursor, &value, sizeof value);
    return value;
}

static inline uint64_t cursor_u64(struct cursor *cursor) {
    uint64_t value;
    cursor_read(cursor, &value, sizeof value);
    return value;
}

/* Unsigned LEB128. */
static inline uint64_t cursor_varint(struct cursor *cursor) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && cursor->at < cursor->end; shift += 7) {
        uint8_t byte = *cursor->at++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    cursor_fail(cursor);
    return 0;
}

/* A terminated string, which points into the input; "" if the terminator is missing. */
static inline const char *cursor_string(struct cursor *cursor) {
    const uint8_t *start = cursor->at;
    const uint8_t *terminator = start ? memchr(start, 0, cursor_left(cursor)) : NULL;
    if (!terminator) {
        cursor_fail(cursor);
        return "";
    }
    cursor->at = terminator + 1;
    return (const char *)start;
}
