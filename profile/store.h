/* The names, memory and warnings that all the parts of one profile share. */
#pragma once

#include "base/pool.h"
#include "profile/sample.h"

struct store {
    struct pool strings;
    struct pool memory; /* for what lasts as long as the profile */
    struct pool warnings;
    uint64_t warnings_told;     /* with those that were told again */
    VECTOR(uint64_t) last_told; /* by warning: what that count was after it */
    struct buffer scratch;
    uint32_t place_count;
};

void store_init(struct store *store);
void store_deinit(struct store *store);

/* The same text is kept once. */
void store_warn(struct store *store, const char *format, ...) __attribute__((format(printf, 2, 3)));
void store_warn_with(struct store *store, const char *format, va_list arguments) __attribute__((format(printf, 2, 0)));

/* Both clean and intern text from a file. */
uint32_t store_string(struct store *store, const char *text);
uint32_t store_substring(struct store *store, const char *text, size_t length);

/* Interns `scratch`, which must be clean. */
uint32_t store_scratch(struct store *store);

/* What distorts a profile by more than this is warned of. */
#define STORE_NOTABLE_PERCENT 2.0

static inline double store_percent(uint64_t part, uint64_t whole) {
    return whole ? 100.0 * (double)part / (double)whole : 0;
}

/* A place with a new number, and no frames yet. */
static inline struct place store_new_place(struct store *store) {
    store->place_count++;
    return (struct place){.number = store->place_count - 1};
}

static inline const char *store_text(const struct store *store, uint32_t string) {
    return pool_text(&store->strings, string);
}
