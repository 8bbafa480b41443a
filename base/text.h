/* Makes names from outside safe to print, and matches them. */
#pragma once

#include "base/buffer.h"

#define TEXT_BLANKS " \t\r\n"

/* Appends the text as one line of valid UTF-8. Surrogate pairs, as modified UTF-8 writes them, become the character
 * that they stand for. Control characters and invalid bytes become U+FFFD. */
void text_append_clean(struct buffer *out, const char *text, size_t length);

/* Replaces each `from` with `to` in the buffer, from the offset on. */
void text_replace(struct buffer *text, size_t offset, char from, char to);

/* Appends the text, cleaned, as a JSON string with its quotes. */
void text_append_json(struct buffer *out, const char *text);

/* Appends the text so that a shell takes it for one word, as it is. */
void text_append_shell_word(struct buffer *out, const char *text);

/* Cuts blanks off both ends, in place. */
char *text_trim(char *text);

/* Whether the whole text fits the glob. That is a shell's, with two additions by which names can be typed as they are
 * shown: brackets and backslashes also stand for themselves, and where brackets hold a phrase, as in "[lock *]" or
 * "[truncated]", they stand for nothing else. */
bool text_matches(const char *pattern, const char *text);

/* How many of the glob's first bytes every text that fits it must start with. */
static inline size_t text_glob_prefix(const char *pattern) {
    return strcspn(pattern, "*?[\\");
}
