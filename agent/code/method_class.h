/* What the methods of a class share: its name, its source file and its SMAP. */
#pragma once

#include <jvmti.h>

#include "agent/code/smap.h"

struct method_class {
    uint64_t key;        /* in a method cache */
    uint32_t references; /* likewise */
    uint32_t number;     /* in the sidecar */
    struct smap smap;
    const char *signature, *path;
    char strings[];
};

struct source_position {
    const char *path; /* the class owns it */
    uint32_t line;    /* 0 if it is not known */
};

bool method_class_can_read_smap(jvmtiEnv *jvmti);

/* Replaces the strings with the class's signature, path and SMAP. False if the JVM gives no answer or memory ran out.
 */
bool method_class_ask(struct buffer *strings, jvmtiEnv *jvmti, jclass class, bool reads_smap);

/* From such strings. NULL if memory ran out. */
struct method_class *method_class_create(const struct buffer *strings);
void method_class_destroy(struct method_class *class);

/* Where a line of the class file came from. */
static inline struct source_position method_class_position(const struct method_class *class, uint32_t line) {
    struct source_position position = {class->path, class->smap.is_withheld ? 0 : line};
    if (class->smap.spans.size)
        smap_translate(&class->smap, &position.path, &position.line);
    return position;
}

/* Appends one of the class's positions, as the sidecar stores it. */
static inline void method_class_append_position(struct buffer *out, const struct method_class *class,
                                                struct source_position position) {
    bool is_mapped = position.path != class->path;
    buffer_append_varint(out, (uint64_t)position.line << 1 | is_mapped);
    if (is_mapped)
        buffer_append_varint(out, (uint64_t)(position.path - (const char *)class->smap.paths.data));
}
