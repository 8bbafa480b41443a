/* Servers like to quote the token or the path that they refuse, whole or in part. */
#include "capture/send/secrets.h"

#include <ctype.h>

#include "base/cleanup.h"
#include "base/text.h"

enum {
    MOST_SHOWN = 400,
    SHORTEST_UNIQUE = 6, /* a shorter secret, such as the tenant "1", is hidden only where it is a whole word */
};

struct censor {
    const uint8_t *text;
    size_t size;
    bool is_hidden[MOST_SHOWN];
};

static bool is_in_word(const struct censor *censor, size_t offset) {
    return offset < censor->size && isalnum(censor->text[offset]);
}

static void hide_range(struct censor *censor, size_t start, size_t length) {
    for (size_t i = start; i < start + length && i < MOST_SHOWN; i++)
        censor->is_hidden[i] = true;
}

static bool has_at(const struct censor *censor, size_t offset, const char *part, size_t length) {
    return offset + length <= censor->size && !memcmp(censor->text + offset, part, length);
}

static void hide(struct censor *censor, const char *secret, size_t length) {
    for (size_t i = 0; i < MOST_SHOWN; i++) {
        bool is_word = !(i && is_in_word(censor, i - 1)) && !is_in_word(censor, i + length);
        if (has_at(censor, i, secret, length) && (is_word || length >= SHORTEST_UNIQUE))
            hide_range(censor, i, length);
    }
}

static void hide_with_parts(struct censor *censor, const char *secret) {
    hide(censor, secret, strlen(secret));
    while (*secret) {
        size_t length = strcspn(secret, " \t:;,&=");
        hide(censor, secret, length);
        secret += length;
        if (*secret)
            secret++;
    }
}

/* curl sends the credentials in base64, after this word. */
static void hide_basic(struct censor *censor) {
    static const char word[] = "Basic ";
    for (size_t i = 0; i < MOST_SHOWN; i++) {
        if (!has_at(censor, i, word, strlen(word)))
            continue;
        size_t end = i + strlen(word);
        while (end < censor->size && !isspace(censor->text[end]))
            end++;
        hide_range(censor, i, end - i);
    }
}

static void hide_all(struct censor *censor, const struct endpoint *endpoint) {
    vector_for_each (header, &endpoint->headers) {
        hide_with_parts(censor, header->value);
    }
    if (endpoint->url.credentials) {
        hide_with_parts(censor, endpoint->url.credentials);
        hide_basic(censor);
    }
    if (endpoint->url.query) {
        AUTO_FREE char *decoded = must(strdup(endpoint->url.query));
        otlp_percent_decode(decoded);
        hide_with_parts(censor, endpoint->url.query);
        hide_with_parts(censor, decoded);
    }
}

void secrets_append_without(struct buffer *out, struct cursor text, const struct endpoint *endpoint) {
    struct censor censor = {.text = text.at, .size = cursor_left(&text)};
    hide_all(&censor, endpoint);
    AUTO(buffer) struct buffer shown = {0};
    for (size_t i = 0; i < censor.size && i < MOST_SHOWN; i++) {
        if (!censor.is_hidden[i])
            buffer_append_byte(&shown, iscntrl(censor.text[i]) ? ' ' : censor.text[i]);
        else if (!i || !censor.is_hidden[i - 1])
            buffer_append_text(&shown, "***");
    }
    if (censor.size > MOST_SHOWN)
        buffer_append_text(&shown, "...");
    const char *line = text_trim(must_text(&shown));
    text_append_clean(out, line, strlen(line));
}
