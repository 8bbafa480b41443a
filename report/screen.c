/* Names are shortened by their form alone, so this works on parameters and inside marks too. */
#include "report/screen.h"

#include <ctype.h>

#include "base/cleanup.h"
#include "base/memory.h"

#define GAP ".."

enum { NARROWEST_NAME = 12 };

const char *screen_style(const struct screen *screen, enum screen_style style) {
    static const char *const codes[] = {"\033[m", "\033[1m", "\033[2m", "\033[31m", "\033[32m"};
    return screen->has_colour ? codes[style] : "";
}

/* By its first byte. From U+3000 on, nearly all that a name may hold is wide. */
static size_t width_of(char first) {
    uint8_t byte = (uint8_t)first;
    return byte >= 0xe3 ? 2 : byte < 0x80 || byte >= 0xc0;
}

size_t screen_width(const char *text) {
    size_t width = 0;
    for (; *text; text++)
        width += width_of(*text);
    return width;
}

static size_t word_length(const char *text) {
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || (uint8_t)text[length] >= 0x80 ||
           (text[length] && strchr("_$", text[length])))
        length++;
    return length;
}

/* A word in lower case before a dot, unless only a method follows it: then it is a class. */
static bool is_package(const char *word, size_t length) {
    if (!islower((unsigned char)*word) || word[length] != '.')
        return false;
    const char *next = word + length + 1;
    return isupper((unsigned char)*next) || next[word_length(next)] == '.';
}

/* Leaves so many letters, 1 or 0, of each package from the left, until the name fits. */
static void cut_packages(char *name, size_t width, size_t letters) {
    for (char *at = name; *at && screen_width(name) > width;) {
        size_t length = word_length(at);
        if (!is_package(at, length)) {
            at += length ? length : 1;
            continue;
        }
        const char *rest = at + length + (letters ? 0 : 1);
        memmove(at + letters, rest, strlen(rest) + 1);
        at += 2 * letters;
    }
}

/* As much of its start as fits. */
static void append_start(struct buffer *out, const char *text, size_t width) {
    size_t length = 0;
    for (size_t used = 0; text[length] && used + width_of(text[length]) <= width; length++)
        used += width_of(text[length]);
    buffer_append(out, text, length);
}

/* The start of the class goes before the method does. */
static void append_cut(struct buffer *out, const char *name, size_t width) {
    const char *method = memrchr(name, '.', strcspn(name, "(: "));
    const char *start = name;
    if (method && *name != '[') {
        buffer_append_text(out, GAP);
        width -= strlen(GAP);
        size_t left = screen_width(name);
        for (; start <= method && (left > width || !width_of(*start)); start++)
            left -= width_of(*start);
    }
    bool fits = screen_width(start) <= width;
    append_start(out, start, fits ? width : width - strlen(GAP));
    buffer_append_text(out, fits ? "" : GAP);
}

void screen_append_name(struct buffer *out, const struct screen *screen, size_t used, const char *name) {
    enum { LONGEST_TO_SHORTEN = 2000 }; /* which takes quadratic time */
    size_t width = screen->columns > used + NARROWEST_NAME ? screen->columns - used : NARROWEST_NAME;
    if (!screen->columns || screen_width(name) <= width) {
        buffer_append_text(out, name);
        return;
    }
    AUTO_FREE char *copy = must(strdup(name));
    if (strlen(copy) <= LONGEST_TO_SHORTEN) {
        cut_packages(copy, width, 1);
        cut_packages(copy, width, 0);
    }
    if (screen_width(copy) <= width)
        buffer_append_text(out, copy);
    else
        append_cut(out, copy, width);
}

void screen_append_sentence(struct buffer *out, const struct screen *screen, const char *text) {
    AUTO_FREE char *copy = must(strdup(text));
    AUTO(buffer) struct buffer word = {0};
    size_t used = 0;
    for (char *rest = copy; rest;) {
        buffer_clear(&word);
        screen_append_name(&word, screen, 0, strsep(&rest, " "));
        size_t width = screen_width(must_text(&word));
        if (used) {
            bool breaks = screen->columns && used + 1 + width > screen->columns;
            buffer_append_byte(out, breaks ? '\n' : ' ');
            used = breaks ? 0 : used + 1;
        }
        buffer_append(out, word.data, word.size);
        used += width;
    }
    buffer_append_byte(out, '\n');
}
