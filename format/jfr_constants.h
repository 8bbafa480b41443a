/* The threads, stacks, methods and names that a JFR file's events refer to.
 *
 * Each has one id, from 1, for the whole file: the JDK's reader takes an id that the chunk before had for the same
 * thing. A chunk holds just those that its events use. */
#pragma once

#include "base/pool.h"
#include "format/jfr_types.h"

/* async-profiler's converter goes by these numbers, and all other readers by the descriptions. */
enum jfr_frame_type {
    JFR_FRAME_INTERPRETED,
    JFR_FRAME_COMPILED,
    JFR_FRAME_INLINED,
    JFR_FRAME_NATIVE,
    JFR_FRAME_CPP,
    JFR_FRAME_KERNEL,
    JFR_FRAME_C1,
    /* The converter has no such type. It keeps four bits of the number, and so sees its plain Java frame. */
    JFR_FRAME_UNKNOWN = 16 + JFR_FRAME_COMPILED,
};

/* As async-profiler uses them: the first for CPU samples, and the other two for the wall clock's. */
enum jfr_thread_state { JFR_STATE_DEFAULT, JFR_STATE_RUNNABLE, JFR_STATE_SLEEPING };

/* These have no padding. A name is a symbol's id. */
struct jfr_method {
    uint32_t class, name, descriptor, modifiers;
};

struct jfr_frame {
    uint32_t method, line;
    enum jfr_frame_type type;
};

struct jfr_thread {
    uint32_t name, group;
    uint64_t id;
    uint64_t is_in_jvm;
};

struct jfr_constant_pool {
    struct pool values;    /* the id is the number plus one */
    VECTOR(bool) is_used;  /* by id, in this chunk */
    VECTOR(uint32_t) used; /* those ids */
    struct buffer bytes;   /* and their entries */
};

/* A zeroed struct has none. */
struct jfr_constants {
    struct jfr_constant_pool pools[JFR_TYPE_COUNT];
    VECTOR(uint32_t) scratch;
    size_t chunk_size; /* of the entries that this chunk uses */
};

void jfr_constants_deinit(struct jfr_constants *constants);

/* Each gives the id. Texts are valid UTF-8. */
uint32_t jfr_constants_symbol(struct jfr_constants *constants, const char *text);
uint32_t jfr_constants_class(struct jfr_constants *constants, const char *internal_name);
uint32_t jfr_constants_method(struct jfr_constants *constants, struct jfr_method method);
uint32_t jfr_constants_frame(struct jfr_constants *constants, struct jfr_frame frame);
uint32_t jfr_constants_thread_group(struct jfr_constants *constants, const char *name);
uint32_t jfr_constants_thread(struct jfr_constants *constants, struct jfr_thread thread);

/* The frames are leaf first. */
uint32_t jfr_constants_stack(struct jfr_constants *constants, const uint32_t *frames, size_t depth, bool is_truncated);

const char *jfr_constants_text(const struct jfr_constants *constants, uint32_t symbol);

/* Appends the id, which may be 0 for none, and sees to it that the chunk has this constant. */
void jfr_constants_put_reference(struct jfr_constants *constants, struct buffer *out, enum jfr_type type, uint32_t id);

/* Appends the event that holds the chunk's constants. The next chunk starts with none. */
void jfr_constants_put_checkpoint(struct jfr_constants *constants, struct buffer *out, uint64_t ticks);
