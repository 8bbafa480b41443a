/* Names are numbers in one pool, in which 0 is "". */
#include "profile/store.h"

#include <stdio.h>

#include "base/text.h"

void store_init(struct store *store) {
    *store = (struct store){0};
    pool_add_text(&store->strings, "");
}

void store_deinit(struct store *store) {
    pool_deinit(&store->strings);
    pool_deinit(&store->memory);
    pool_deinit(&store->warnings);
    free(store->last_told.items);
    buffer_deinit(&store->scratch);
}

void store_warn_with(struct store *store, const char *format, va_list arguments) {
    char text[2048];
    vsnprintf(text, sizeof text, format, arguments);
    store->warnings_told++;
    *vector_at(&store->last_told, pool_add_text(&store->warnings, text)) = store->warnings_told;
}

void store_warn(struct store *store, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    store_warn_with(store, format, arguments);
    va_end(arguments);
}

uint32_t store_scratch(struct store *store) {
    must_succeed(!store->scratch.failed);
    return pool_add(&store->strings, store->scratch.data, store->scratch.size);
}

uint32_t store_substring(struct store *store, const char *text, size_t length) {
    buffer_clear(&store->scratch);
    text_append_clean(&store->scratch, text, length);
    return store_scratch(store);
}

uint32_t store_string(struct store *store, const char *text) {
    return store_substring(store, text, strlen(text));
}
