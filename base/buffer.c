/* The slow paths of a buffer. */
#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void buffer_deinit(struct buffer *buffer) {
    free(buffer->data);
    *buffer = (struct buffer){0};
}

bool buffer_grow(struct buffer *buffer, size_t extra) {
    size_t capacity = 2 * (buffer->size + extra) + 64;
    uint8_t *data = extra < SIZE_MAX / 4 ? realloc(buffer->data, capacity) : NULL;
    if (!data) {
        buffer->failed = true;
        return false;
    }
    buffer->data = data;
    buffer->capacity = capacity;
    return true;
}

void buffer_printf(struct buffer *buffer, const char *format, ...) {
    for (size_t room = 64; buffer_reserve(buffer, room);) {
        va_list arguments;
        va_start(arguments, format);
        size_t length = (size_t)vsnprintf((char *)buffer->data + buffer->size, room, format, arguments);
        va_end(arguments);
        if (length < room) {
            buffer->size += length;
            return;
        }
        room = length + 1;
    }
}

const char *buffer_text(struct buffer *buffer) {
    if (!buffer_reserve(buffer, 1))
        return "";
    buffer->data[buffer->size] = 0;
    return (const char *)buffer->data;
}
