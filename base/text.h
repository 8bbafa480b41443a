/* Makes names from outside safe to print. */
#pragma once

#include "base/buffer.h"

/* Appends the text as one line of valid UTF-8. Surrogate pairs, as modified UTF-8 writes them, become the character
 * that they stand for. Control characters and invalid bytes become U+FFFD. */
void text_append_clean(struct buffer *out, const char *text, size_t length);

/* Replaces each `from` with `to` in the buffer, from the offset on. */
void text_replace(struct buffer *text, size_t offset, char from, char to);

/* Appends the text, cleaned, as a JSON string with its quotes. */
void text_append_json(struct buffer *out, const char *text);

/* Appends the text so that a shell takes it for one word, as it is. */
void text_append_shell_word(struct buffer *out, const char *text);

/* Whether the text fits the pattern, in which '*' is any run of characters and nothing else is special. */
bool text_matches(const char *pattern, const char *text);
