/* Turns a source file's bytes into lines that are safe to print. */
#include "base/text.h"
#include "report/sources.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum { TAB_WIDTH = 4 };

void source_file_deinit(struct source_file *file) {
    free(file->origin);
    buffer_deinit(&file->text);
    free(file->line_starts.items);
}

static size_t count_characters(const struct buffer *text, size_t start) {
    size_t count = 0;
    for (size_t i = start; i < text->size; i++)
        count += (text->data[i] & 0xc0) != 0x80;
    return count;
}

static void add_line(struct source_file *file, const char *at, const char *end) {
    struct buffer *text = &file->text;
    vector_push(&file->line_starts, text->size);
    for (const char *tab; (tab = memchr(at, '\t', (size_t)(end - at))); at = tab + 1) {
        size_t last_stop = text->size;
        text_append_clean(text, at, (size_t)(tab - at));
        buffer_printf(text, "%*s", (int)(TAB_WIDTH - count_characters(text, last_stop) % TAB_WIDTH), "");
    }
    text_append_clean(text, at, (size_t)(end - at));
    buffer_append_byte(text, 0);
}

void source_file_set_text(struct source_file *file, const char *bytes, size_t size) {
    size_t mark_size = strlen(BYTE_ORDER_MARK);
    size_t start = size >= mark_size && !memcmp(bytes, BYTE_ORDER_MARK, mark_size) ? mark_size : 0;
    buffer_clear(&file->text);
    file->line_starts.count = 0;
    while (start < size) {
        size_t end = start;
        while (end < size && bytes[end] != '\n' && bytes[end] != '\r')
            end++;
        add_line(file, bytes + start, bytes + end);
        bool is_crlf = end + 1 < size && bytes[end] == '\r' && bytes[end + 1] == '\n';
        start = end + (is_crlf ? 2 : 1);
    }
    must_succeed(!file->text.failed);
}
