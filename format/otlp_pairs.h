/* Keys with values, as OpenTelemetry's variables list them: "KEY=VALUE,KEY=VALUE". For the tool alone. */
#pragma once

#include "base/error.h"
#include "base/memory.h"

struct otlp_pair {
    char *key, *value;
};

/* No two have the same key. A zeroed struct is empty. */
struct otlp_pairs {
    struct otlp_pair *items;
    size_t count, capacity;
};

void otlp_pairs_deinit(struct otlp_pairs *pairs);

/* Copies both. A key that is there gets the new value. */
void otlp_pairs_set(struct otlp_pairs *pairs, const char *key, const char *value);

/* Sets one "KEY=VALUE", without the blanks around each part. False if it has no "=" or no key. */
bool otlp_pairs_set_text(struct otlp_pairs *pairs, const char *text);

/* Sets each entry of a list, in which %2C and the like stand for bytes. The error starts with `name`, and quotes
 * nothing of the list, which may be secret. */
bool otlp_pairs_set_list(struct otlp_pairs *pairs, const char *list, const char *name, struct error *error);

/* Replaces each %XX with its byte, in place. Any other "%" stands for itself, as does %00. */
void otlp_percent_decode(char *text);
