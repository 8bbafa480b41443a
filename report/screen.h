/* Where text is shown, and how it is made to fit. */
#pragma once

#include "base/buffer.h"

/* A zeroed struct is a file or a pipe. */
struct screen {
    size_t columns; /* 0 if there is no limit */
    bool has_colour;
};

enum screen_style { SCREEN_PLAIN, SCREEN_BOLD, SCREEN_FAINT, SCREEN_RED, SCREEN_GREEN };

/* What switches to the style; "" if there is no colour. */
const char *screen_style(const struct screen *screen, enum screen_style style);

/* The columns that clean text takes. */
size_t screen_width(const char *text);

/* Appends a name for the rest of a line, of which `used` columns are taken. If it is too long, packages are cut to
 * their initials and then left out, before anything else goes. */
void screen_append_name(struct buffer *out, const struct screen *screen, size_t used, const char *name);

/* Appends a sentence, broken at blanks to fit, and a line end. */
void screen_append_sentence(struct buffer *out, const struct screen *screen, const char *text);
