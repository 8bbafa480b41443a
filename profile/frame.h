/* A frame of a resolved stack, and the context in which frames are made. */
#pragma once

#include "base/pool.h"

enum frame_kind {
    FRAME_COMPILED, /* by a JIT compiler */
    FRAME_INLINED,
    FRAME_INTERPRETED,
    FRAME_JVM, /* libjvm.so, and the stubs that it generates */
    FRAME_NATIVE,
    FRAME_KERNEL,
    FRAME_MARK, /* not code: [truncated], or the name of a process or thread */
    FRAME_KIND_COUNT,
};

/* The strings are numbers in the context's pool, each one line of valid UTF-8. */
struct frame {
    uint32_t name;      /* pkg.Class.method */
    uint32_t full_name; /* with its parameters, if it is Java */
    uint32_t file;      /* 0, which is "", if it is not known */
    uint32_t line;      /* 0 if it is not known */
    enum frame_kind kind;
};

/* What all the parts of one profile share. */
struct context {
    struct pool strings;
    struct pool memory; /* for what lasts as long as the profile */
    struct pool warnings;
    struct buffer scratch;
};

void context_init(struct context *context);
void context_deinit(struct context *context);

/* The same text is kept once. */
void context_warn(struct context *context, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Cleans and interns text from a file. */
uint32_t context_string(struct context *context, const char *text);

struct frame frame_named(struct context *context, enum frame_kind kind, const char *name);
struct frame frame_of_method(struct context *context, const char *class_signature, const char *name,
                             const char *descriptor);

/* From the name of generated code. In a JVM, it is a method in either of the agent's spellings, or else a stub. */
struct frame frame_of_symbol(struct context *context, const char *symbol, bool is_jvm);
