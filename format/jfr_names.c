/* The reverse of java_names.c. */
#include "format/jfr_names.h"

#include "base/cleanup.h"
#include "base/text.h"

static const struct {
    const char *name;
    uint8_t letter;
} primitives[] = {{"boolean", 'Z'}, {"byte", 'B'}, {"char", 'C'}, {"double", 'D'},
                  {"float", 'F'},   {"int", 'I'},  {"long", 'J'}, {"short", 'S'}};

static void append_plain_class(struct buffer *out, const char *name, size_t length) {
    size_t offset = out->size;
    if (!length)
        buffer_append_byte(out, '?');
    buffer_append(out, name, length);
    text_replace(out, offset, '.', '/');
    text_replace(out, offset, ';', ':');
    text_replace(out, offset, '[', '?');
}

static bool is_array(const char *name, size_t length) {
    return length >= 2 && !memcmp(name + length - 2, "[]", 2);
}

static void append_type(struct buffer *out, const char *name, size_t length) {
    for (; is_array(name, length); length -= 2)
        buffer_append_byte(out, '[');
    for (size_t i = 0; i < ARRAY_LENGTH(primitives); i++) {
        if (length == strlen(primitives[i].name) && !memcmp(name, primitives[i].name, length)) {
            buffer_append_byte(out, primitives[i].letter);
            return;
        }
    }
    buffer_append_byte(out, 'L');
    append_plain_class(out, name, length);
    buffer_append_byte(out, ';');
}

void jfr_names_append_class(struct buffer *out, const char *name, size_t length) {
    if (is_array(name, length))
        append_type(out, name, length);
    else
        append_plain_class(out, name, length);
}

/* Mission Control takes the first ')' for the end of the list. */
static void append_parameters(struct buffer *out, const char *at, const char *end) {
    size_t offset = out->size;
    while (at < end) {
        const char *comma = memmem(at, (size_t)(end - at), ", ", 2);
        append_type(out, at, (size_t)((comma ? comma : end) - at));
        at = comma ? comma + 2 : end;
    }
    text_replace(out, offset, ')', '?');
}

void jfr_names_append_descriptor(struct buffer *out, const char *parameters) {
    size_t length = strlen(parameters);
    buffer_append_byte(out, '(');
    if (length >= 2 && parameters[0] == '(' && parameters[length - 1] == ')')
        append_parameters(out, parameters + 1, parameters + length - 1);
    buffer_append_text(out, ")L;");
}
