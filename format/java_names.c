/* Reads class signatures and method descriptors (JVMS 4.3). */
#include "format/java_names.h"

#include "base/text.h"

#define DIGITS "0123456789"

static const char *const primitive_names[128] = {
    ['B'] = "byte", ['C'] = "char",  ['D'] = "double", ['F'] = "float",   ['I'] = "int",
    ['J'] = "long", ['S'] = "short", ['V'] = "void",   ['Z'] = "boolean",
};

/* HotSpot ends a hidden class's name with ".0xADDRESS" (JDK 15 and later), "/0xADDRESS" (11) or "/HASH" (8). */
static size_t without_hidden_suffix(const char *name, size_t length) {
    enum { SHORTEST_HASH = 5 }; /* an obfuscator may name a class "12" */
    size_t start = length;
    while (start && name[start - 1] != '/' && name[start - 1] != '.')
        start--;
    const char *suffix = name + start;
    size_t size = length - start;
    bool is_address = size > 2 && !strncmp(suffix, "0x", 2) && strspn(suffix + 2, DIGITS "abcdef") == size - 2;
    bool is_hash = size >= SHORTEST_HASH && strspn(suffix, DIGITS) == size;
    return start > 1 && (is_address || is_hash) ? start - 1 : length;
}

/* Up to JDK 20, lambda classes are numbered in the order in which they are first used. */
static size_t without_lambda_counter(const char *name, size_t length) {
    static const char mark[] = "$$Lambda$";
    size_t end = length;
    while (end && name[end - 1] >= '0' && name[end - 1] <= '9')
        end--;
    bool is_lambda = end < length && end >= strlen(mark) && !strncmp(name + end - strlen(mark), mark, strlen(mark));
    return is_lambda ? end - 1 : length;
}

static size_t stable_length(const char *name, size_t length) {
    size_t shorter = without_hidden_suffix(name, length);
    return shorter < length ? without_lambda_counter(name, shorter) : length;
}

/* Appends the type at the start of the text, and returns what follows it. */
static const char *append_one_type(struct buffer *out, const char *at) {
    size_t dimensions = strspn(at, "[");
    at += dimensions;
    if (*at == 'L') {
        size_t length = strcspn(++at, ";"), offset = out->size;
        text_append_clean(out, at, stable_length(at, length));
        text_replace(out, offset, '/', '.');
        at += length;
    } else {
        const char *primitive = (uint8_t)*at < 128 ? primitive_names[(uint8_t)*at] : NULL;
        buffer_append_text(out, primitive ? primitive : "?");
    }
    while (dimensions--)
        buffer_append_text(out, "[]");
    return *at ? at + 1 : at;
}

void java_append_type(struct buffer *out, const char *signature) {
    append_one_type(out, signature);
}

void java_append_name(struct buffer *out, const char *name) {
    size_t offset = out->size;
    text_append_clean(out, name, strlen(name));
    text_replace(out, offset, ';', ':');
}

void java_append_parameters(struct buffer *out, const char *descriptor) {
    const char *first = descriptor + (*descriptor == '(');
    buffer_append_byte(out, '(');
    for (const char *at = first; *at && *at != ')';) {
        if (at != first)
            buffer_append_text(out, ", ");
        at = append_one_type(out, at);
    }
    buffer_append_byte(out, ')');
}

void java_append_source_path(struct buffer *out, const char *class_signature, const char *source_name) {
    const char *name = class_signature + (*class_signature == 'L');
    size_t length = stable_length(name, strcspn(name, ";"));
    const char *slash = memrchr(name, '/', length);
    size_t package_length = slash ? (size_t)(slash + 1 - name) : 0;
    text_append_clean(out, name, package_length);
    if (source_name) {
        /* The attribute should hold no folder, but some compilers put one there. */
        const char *last = strrchr(source_name, '/');
        java_append_name(out, last ? last + 1 : source_name);
        return;
    }
    size_t end = package_length;
    while (end < length && (name[end] != '$' || end == package_length))
        end++;
    text_append_clean(out, name + package_length, end - package_length);
    buffer_append_text(out, ".java");
}
