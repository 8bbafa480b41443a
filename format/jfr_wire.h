/* How a JFR file of version 2 stores numbers, strings and events. */
#pragma once

#include "base/memory.h"

enum { JFR_NULL_STRING = 0, JFR_UTF8_STRING = 3 };

/* As LEB128, but a ninth byte is the last, and holds eight bits. */
static inline void jfr_put_number(struct buffer *out, uint64_t value) {
    for (int i = 0; i < 8 && value >= 0x80; i++) {
        buffer_append_byte(out, (uint8_t)(value | 0x80));
        value >>= 7;
    }
    buffer_append_byte(out, (uint8_t)value);
}

/* The text is valid UTF-8, or NULL. */
static inline void jfr_put_string(struct buffer *out, const char *text) {
    buffer_append_byte(out, text ? JFR_UTF8_STRING : JFR_NULL_STRING);
    if (!text)
        return;
    jfr_put_number(out, strlen(text));
    buffer_append_text(out, text);
}

/* Appends the body after its size, which counts its own bytes too. Empties the body. */
static inline void jfr_put_event(struct buffer *out, struct buffer *body) {
    must_succeed(!body->failed);
    size_t width = 1;
    while ((body->size + width) >> (7 * width))
        width++;
    jfr_put_number(out, body->size + width);
    buffer_append(out, body->data, body->size);
    buffer_clear(body);
}
