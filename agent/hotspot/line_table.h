/* A method's lines, and the compressed form in which HotSpot keeps them. */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"

struct method_line {
    uint16_t start, line; /* both fit, by the class file format */
};

/* By start, and then by line if they were out of order. */
void line_table_sort(struct method_line *lines, size_t count);

/* Fills the empty buffer with struct method_line, sorted. It stays empty unless the table ends within the bytes and
 * fits code of this size. `excluded` is how many of the lowest byte values a number avoids: 1 from JDK 20, and 0
 * before. */
void line_table_decode(struct buffer *lines, struct cursor bytes, uint8_t excluded, uint16_t code_size);
