/* A growing run of bytes. A zeroed struct is an empty buffer.
 *
 * When memory runs out an append is dropped and `failed` stays set until the buffer is cleared, so a caller makes
 * all its appends and checks once. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct buffer {
    uint8_t *data;
    size_t size, capacity;
    bool failed;
};

enum { VARINT_MAX_SIZE = 10 };

void buffer_deinit(struct buffer *buffer);
bool buffer_grow(struct buffer *buffer, size_t extra);
void buffer_printf(struct buffer *buffer, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* The contents as a C string, valid until the next append; "" if memory ran out. */
const char *buffer_text(struct buffer *buffer);

static inline void buffer_clear(struct buffer *buffer) {
    buffer->size = 0;
    buffer->failed = false;
}

/* Makes room for `extra` more bytes. */
static inline bool buffer_reserve(struct buffer *buffer, size_t extra) {
    return (buffer->data && extra <= buffer->capacity - buffer->size) || buffer_grow(buffer, extra);
}

static inline void buffer_append(struct buffer *buffer, const void *data, size_t size) {
    if (size && buffer_reserve(buffer, size)) {
        memcpy(buffer->data + buffer->size, data, size);
        buffer->size += size;
    }
}

/* Appends the values, each as this type. */
#define BUFFER_APPEND(out, type, ...) buffer_append(out, (type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}))

static inline void buffer_append_byte(struct buffer *buffer, uint8_t byte) {
    buffer_append(buffer, &byte, 1);
}

/* Without the terminator. */
static inline void buffer_append_text(struct buffer *buffer, const char *text) {
    buffer_append(buffer, text, strlen(text));
}

/* With the terminator. */
static inline void buffer_append_string(struct buffer *buffer, const char *text) {
    buffer_append(buffer, text, strlen(text) + 1);
}

/* Unsigned LEB128. */
static inline void buffer_append_varint(struct buffer *buffer, uint64_t value) {
    if (!buffer_reserve(buffer, VARINT_MAX_SIZE))
        return;
    uint8_t *out = buffer->data + buffer->size;
    for (; value >= 0x80; value >>= 7)
        *out++ = (uint8_t)(value | 0x80);
    *out++ = (uint8_t)value;
    buffer->size = (size_t)(out - buffer->data);
}

/* Replaces bytes that were appended earlier, such as a size that was not yet known. */
static inline void buffer_patch(struct buffer *buffer, size_t offset, const void *data, size_t size) {
    if (!buffer->failed)
        memcpy(buffer->data + offset, data, size);
}
