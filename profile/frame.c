/* Makes frames from names. */
#include "profile/frame.h"

#include <stdio.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "format/java_names.h"

void context_init(struct context *context) {
    *context = (struct context){0};
    pool_add_text(&context->strings, "");
}

void context_deinit(struct context *context) {
    pool_deinit(&context->strings);
    pool_deinit(&context->memory);
    pool_deinit(&context->warnings);
    buffer_deinit(&context->scratch);
}

void context_warn(struct context *context, const char *format, ...) {
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    pool_add_text(&context->warnings, text);
}

static uint32_t intern_scratch(struct context *context) {
    must_succeed(!context->scratch.failed);
    return pool_add(&context->strings, context->scratch.data, context->scratch.size);
}

static uint32_t intern_clean(struct context *context, const char *text, size_t length) {
    buffer_clear(&context->scratch);
    text_append_clean(&context->scratch, text, length);
    return intern_scratch(context);
}

uint32_t context_string(struct context *context, const char *text) {
    return intern_clean(context, text, strlen(text));
}

struct frame frame_named(struct context *context, enum frame_kind kind, const char *name) {
    uint32_t number = context_string(context, *name ? name : "[unnamed]");
    return (struct frame){.name = number, .full_name = number, .kind = kind};
}

struct frame frame_of_method(struct context *context, const char *class_signature, const char *name,
                             const char *descriptor) {
    struct frame frame = {.kind = FRAME_COMPILED};
    buffer_clear(&context->scratch);
    java_append_type(&context->scratch, class_signature);
    buffer_append_byte(&context->scratch, '.');
    java_append_name(&context->scratch, name);
    frame.name = intern_scratch(context);
    java_append_parameters(&context->scratch, descriptor);
    frame.full_name = intern_scratch(context);
    return frame;
}

struct frame frame_of_symbol(struct context *context, const char *symbol, bool is_jvm) {
    const char *parameters = is_jvm ? strrchr(symbol, '(') : NULL;
    size_t length = parameters ? (size_t)(parameters - symbol) : 0;
    const char *class_end = *symbol == 'L' ? memchr(symbol, ';', length) : NULL;
    if (class_end) {
        AUTO_FREE char *name = must(strndup(class_end + 1, (size_t)(parameters - class_end - 1)));
        return frame_of_method(context, symbol, name, parameters);
    }
    struct frame frame = frame_named(context, FRAME_COMPILED, symbol);
    if (memchr(symbol, '.', length))
        frame.name = intern_clean(context, symbol, length);
    else if (is_jvm)
        frame.kind = strcmp(symbol, "Interpreter") ? FRAME_JVM : FRAME_INTERPRETED;
    return frame;
}
