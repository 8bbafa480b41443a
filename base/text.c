/* UTF-8 repair, quoting and globs. */
#include "base/text.h"

#include <fnmatch.h>

#define REPLACEMENT_CHARACTER "\xef\xbf\xbd"

/* The size of the multi-byte sequence at `at`, or 0 if it is malformed. Surrogates are let through. */
static size_t decode(const uint8_t *at, const uint8_t *end, uint32_t *character) {
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    size_t size = *at >= 0xf8 ? 0 : *at >= 0xf0 ? 4 : *at >= 0xe0 ? 3 : *at >= 0xc0 ? 2 : 0;
    if (!size || size > (size_t)(end - at))
        return 0;
    *character = *at & (0x7fU >> size);
    for (size_t i = 1; i < size; i++) {
        if ((at[i] & 0xc0) != 0x80)
            return 0;
        *character = *character << 6 | (at[i] & 0x3fU);
    }
    bool is_modified_nul = size == 2 && *character == 0;
    return is_modified_nul || (*character >= smallest[size] && *character <= 0x10ffff) ? size : 0;
}

static bool is_printable(uint32_t character) {
    bool is_surrogate = character >> 11 == 0xd800 >> 11;
    bool ends_line = character == 0x2028 || character == 0x2029;
    bool is_banned_from_xml = character == 0xfffe || character == 0xffff;
    return character >= 0xa0 && !is_surrogate && !ends_line && !is_banned_from_xml;
}

/* Appends one character that is not printable ASCII, and returns how many bytes it took. */
static size_t append_special(struct buffer *out, const uint8_t *at, const uint8_t *end) {
    uint32_t high = 0, low = 0;
    size_t size = decode(at, end, &high);
    if (size && is_printable(high)) {
        buffer_append(out, at, size);
        return size;
    }
    if (size && high >> 10 == 0xd800 >> 10 && at + 3 < end && decode(at + 3, end, &low) && low >> 10 == 0xdc00 >> 10) {
        uint32_t joined = 0x10000 + ((high & 0x3ff) << 10 | (low & 0x3ff));
        buffer_append_byte(out, (uint8_t)(0xf0 | joined >> 18));
        for (int shift = 12; shift >= 0; shift -= 6)
            buffer_append_byte(out, (uint8_t)(0x80 | (joined >> shift & 0x3f)));
        return 6;
    }
    buffer_append_text(out, REPLACEMENT_CHARACTER);
    return size ? size : 1;
}

void text_append_clean(struct buffer *out, const char *text, size_t length) {
    const uint8_t *at = (const uint8_t *)text, *end = at + length;
    while (at < end) {
        const uint8_t *start = at;
        while (at < end && *at >= ' ' && *at < 0x7f)
            at++;
        buffer_append(out, start, (size_t)(at - start));
        if (at < end)
            at += append_special(out, at, end);
    }
}

void text_replace(struct buffer *text, size_t offset, char from, char to) {
    uint8_t *data = text->data;
    for (size_t i = offset, size = text->size; i < size; i++)
        data[i] = data[i] == (uint8_t)from ? (uint8_t)to : data[i];
}

void text_append_json(struct buffer *out, const char *text) {
    buffer_append_byte(out, '"');
    while (*text) {
        size_t length = strcspn(text, "\"\\");
        text_append_clean(out, text, length);
        text += length;
        if (*text)
            buffer_append(out, (char[]){'\\', *text++}, 2);
    }
    buffer_append_byte(out, '"');
}

void text_append_shell_word(struct buffer *out, const char *text) {
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,/:@";
    const char *quote = *text && !text[strspn(text, plain)] ? "" : "'";
    buffer_append_text(out, quote);
    for (; *text; text++)
        buffer_append(out, *text == '\'' ? "'\\''" : text, *text == '\'' ? 4 : 1);
    buffer_append_text(out, quote);
}

char *text_trim(char *text) {
    text += strspn(text, TEXT_BLANKS);
    size_t length = strlen(text);
    while (length && strchr(TEXT_BLANKS, text[length - 1]))
        length--;
    text[length] = 0;
    return text;
}

static const char *next_character(const char *text) {
    text++;
    while ((*text & 0xc0) == 0x80)
        text++;
    return text;
}

/* Only '*' and '?' are special. */
static bool matches_plainly(const char *pattern, const char *text) {
    for (const char *star = NULL, *resumed = NULL; *text;) {
        if (*pattern == '*') {
            pattern++;
            star = pattern;
            resumed = text;
        } else if (*pattern == '?') {
            pattern++;
            text = next_character(text);
        } else if (*pattern == *text) {
            pattern++;
            text++;
        } else if (star) {
            pattern = star;
            resumed++;
            text = resumed;
        } else {
            return false;
        }
    }
    return !pattern[strspn(pattern, "*")];
}

static bool is_letter(char byte) {
    return (byte | 0x20) >= 'a' && (byte | 0x20) <= 'z';
}

/* For what follows a bracket. It starts as a word does, and has what no one writes in a set: a star, a blank or a dot
 * between other characters, or the same letter twice. */
static bool is_phrase(const char *inside) {
    if (!is_letter(inside[0]) || !is_letter(inside[1]))
        return false;
    size_t length = strcspn(inside, "]");
    for (size_t i = 1; i < length; i++) {
        bool parts_words = (inside[i] == ' ' || inside[i] == '.') && is_letter(inside[i + 1]);
        bool is_repeated = is_letter(inside[i]) && memchr(inside, inside[i], i);
        if (inside[i] == '*' || parts_words || is_repeated)
            return true;
    }
    return false;
}

static bool has_phrase(const char *pattern) {
    for (const char *at = strchr(pattern, '['); at; at = strchr(at + 1, '['))
        if ((at == pattern || at[-1] != '\\') && is_phrase(at + 1))
            return true;
    return false;
}

bool text_matches(const char *pattern, const char *text) {
    if (matches_plainly(pattern, text))
        return true;
    return strpbrk(pattern, "?[\\") && !has_phrase(pattern) && !fnmatch(pattern, text, 0);
}
