/* Each entry holds its distance from the one before: in one byte, as 5 bits of index and 3 of line, or else as an
 * escape and two signed numbers. */
#include "agent/hotspot/line_table.h"

#include <stdlib.h>

enum { END = 0, ESCAPE = 0xff, FIRST_CONTINUED = 192, MOST_NUMBER_BYTES = 5 };

static int compare_lines(const void *left, const void *right) {
    const struct method_line *a = left, *b = right;
    return a->start != b->start ? a->start - b->start : a->line - b->line;
}

void line_table_sort(struct method_line *lines, size_t count) {
    for (size_t i = 1; i < count; i++) {
        if (lines[i - 1].start > lines[i].start) {
            qsort(lines, count, sizeof *lines, compare_lines);
            return;
        }
    }
}

/* 0 past the end. */
static uint8_t read_byte(struct cursor *bytes) {
    const uint8_t *byte = cursor_take(bytes, 1);
    return byte ? *byte : 0;
}

/* Pack200's UNSIGNED5, with the sign in the lowest bit. */
static int64_t read_signed(struct cursor *bytes, uint8_t excluded) {
    uint32_t sum = 0;
    for (int i = 0; i < MOST_NUMBER_BYTES; i++) {
        uint8_t byte = read_byte(bytes);
        sum += (uint32_t)(byte - excluded) << 6 * i;
        if (byte < FIRST_CONTINUED)
            break;
    }
    int64_t magnitude = sum >> 1;
    return sum & 1 ? -magnitude - 1 : magnitude;
}

static bool append_entries(struct buffer *lines, struct cursor *bytes, uint8_t excluded, uint16_t code_size) {
    int64_t start = 0;
    int64_t line = 0;
    for (uint8_t first = read_byte(bytes); first != END; first = read_byte(bytes)) {
        if (first == ESCAPE) {
            start += read_signed(bytes, excluded);
            line += read_signed(bytes, excluded);
        } else {
            start += first >> 3;
            line += first & 7;
        }
        if (start < 0 || start >= code_size || line < 0 || line > UINT16_MAX)
            return false;
        buffer_append(lines, &(struct method_line){(uint16_t)start, (uint16_t)line}, sizeof(struct method_line));
    }
    return !bytes->overrun && !lines->failed;
}

void line_table_decode(struct buffer *lines, struct cursor bytes, uint8_t excluded, uint16_t code_size) {
    if (append_entries(lines, &bytes, excluded, code_size))
        line_table_sort((struct method_line *)lines->data, lines->size / sizeof(struct method_line));
    else
        buffer_clear(lines);
}
