/* The lists are W3C's baggage without its properties, so ";" and "+" are ordinary characters. */
#include "format/otlp_pairs.h"

#include <ctype.h>

#include "base/cleanup.h"
#include "base/text.h"

void otlp_pairs_deinit(struct otlp_pairs *pairs) {
    vector_for_each (pair, pairs) {
        free(pair->key);
        free(pair->value);
    }
    free(pairs->items);
}

void otlp_pairs_set(struct otlp_pairs *pairs, const char *key, const char *value) {
    char *copy = must(strdup(value));
    vector_for_each (pair, pairs) {
        if (!strcmp(pair->key, key)) {
            free(pair->value);
            pair->value = copy;
            return;
        }
    }
    vector_push(pairs, (struct otlp_pair){must(strdup(key)), copy});
}

/* In place. */
static bool split(char *text, struct otlp_pair *pair) {
    char *sign = strchr(text, '=');
    if (!sign)
        return false;
    *sign = 0;
    *pair = (struct otlp_pair){text_trim(text), text_trim(sign + 1)};
    return *pair->key != 0;
}

bool otlp_pairs_set_text(struct otlp_pairs *pairs, const char *text) {
    AUTO_FREE char *copy = must(strdup(text));
    struct otlp_pair pair;
    if (!split(copy, &pair))
        return false;
    otlp_pairs_set(pairs, pair.key, pair.value);
    return true;
}

bool otlp_pairs_set_list(struct otlp_pairs *pairs, const char *list, const char *name, struct error *error) {
    AUTO_FREE char *copy = must(strdup(list));
    char *rest = copy;
    for (size_t number = 1; rest; number++) {
        char *entry = text_trim(strsep(&rest, ","));
        if (!*entry)
            continue;
        struct otlp_pair pair;
        if (!split(entry, &pair))
            return error_set(error, "%s: entry %zu is not KEY=VALUE; write a comma in a value as %%2C", name, number);
        otlp_percent_decode(pair.key);
        otlp_percent_decode(pair.value);
        otlp_pairs_set(pairs, pair.key, pair.value);
    }
    return true;
}

/* 0 if the text does not start with an escape. */
static char escaped_byte(const char *text) {
    if (text[0] != '%' || !isxdigit((uint8_t)text[1]) || !isxdigit((uint8_t)text[2]))
        return 0;
    return (char)strtoul((char[]){text[1], text[2], 0}, NULL, 16);
}

void otlp_percent_decode(char *text) {
    char *out = text;
    for (const char *in = text; *in; in++, out++) {
        char byte = escaped_byte(in);
        if (byte) {
            *out = byte;
            in += 2;
        } else {
            *out = *in;
        }
    }
    *out = 0;
}
