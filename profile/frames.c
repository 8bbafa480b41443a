/* Java names are spelled as in source code. */
#include "profile/frames.h"

#include "base/cleanup.h"
#include "base/text.h"
#include "format/java_names.h"
#include "profile/stable_names.h"

struct frame frames_named(struct store *store, enum frame_kind kind, const char *name) {
    uint32_t number = store_string(store, *name ? name : "[unnamed]");
    return (struct frame){.name = number, .full_name = number, .kind = kind};
}

static uint32_t store_stable_name(struct store *store) {
    stable_names_apply(&store->scratch);
    return store_scratch(store);
}

static uint32_t store_readable_name(struct store *store, const char *text, size_t length) {
    buffer_clear(&store->scratch);
    text_append_clean(&store->scratch, text, length);
    return store_stable_name(store);
}

struct frame frames_of_method(struct store *store, const char *class_signature, const char *name,
                              const char *descriptor) {
    struct frame frame = {.kind = FRAME_COMPILED};
    buffer_clear(&store->scratch);
    java_append_type(&store->scratch, class_signature);
    buffer_append_byte(&store->scratch, '.');
    java_append_name(&store->scratch, name);
    frame.name = store_stable_name(store);
    java_append_parameters(&store->scratch, descriptor);
    frame.full_name = store_stable_name(store);
    return frame;
}

struct frame frames_of_symbol(struct store *store, const char *symbol, bool is_jvm) {
    const char *parameters = is_jvm ? strrchr(symbol, '(') : NULL;
    size_t length = parameters ? (size_t)(parameters - symbol) : 0;
    const char *class_end = *symbol == 'L' ? memchr(symbol, ';', length) : NULL;
    if (class_end) {
        AUTO_FREE char *name = must(strndup(class_end + 1, (size_t)(parameters - class_end - 1)));
        return frames_of_method(store, symbol, name, parameters);
    }
    if (memchr(symbol, '.', length)) {
        struct frame frame = {.name = store_readable_name(store, symbol, length), .kind = FRAME_COMPILED};
        frame.full_name = store_readable_name(store, symbol, strlen(symbol));
        return frame;
    }
    if (!is_jvm)
        return frames_named(store, FRAME_COMPILED, symbol);
    return frames_named(store, strcmp(symbol, "Interpreter") ? FRAME_JVM : FRAME_INTERPRETED, symbol);
}
