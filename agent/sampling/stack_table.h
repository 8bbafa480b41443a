/* Gives numbers to the stacks and classes of samples, and stores each when it is first seen. Any thread may call
 * these, but not with a lock held. */
#pragma once

#include "agent/code/definitions.h"
#include "agent/hotspot/obsolete_methods.h"
#include "agent/pauses.h"
#include "agent/sampling/sample_log.h"

/* The members are private. */
struct stack_table {
    jvmtiEnv *jvmti;
    struct sample_log *log;
    const struct pauses *pauses;
    struct obsolete_methods obsolete;
    bool reads_smap;
    _Atomic uint64_t redefinitions_begun, redefinitions_ended;

    pthread_mutex_t lock; /* guards the rest; never held across a call into the JVM */
    unsigned losses;      /* of the log, when the maps were last emptied */
    struct map traces;    /* by JVMTI's frames from the root to some depth, to a stack */
    struct map frames;    /* by one such frame, to its place in `known_frames`, plus 1 */
    struct map methods;   /* by id, to the number of one whose class has no SMAP */
    struct buffer known_frames;
    struct map names;          /* by what a class or method is called, to its number */
    struct map stacks;         /* by its root and stored frames, to a stack */
    struct buffer recent_keys; /* the same keys, of the stacks that were stored last, in order */
    uint32_t next_stack;
    struct definitions definitions;
    struct buffer record;
};

/* A stack as JVMTI gave it. */
struct stack_trace {
    const jvmtiFrameInfo *frames; /* leaf first */
    jint count;                   /* STACK_MOST_FRAMES is taken for one that is cut */
    bool is_virtual;
    bool is_own; /* the calling thread is still in it */
    struct stack_moment {
        uint64_t redefinitions, pauses;
    } moment;
};

void stack_table_init(struct stack_table *table, jvmtiEnv *jvmti, const struct vm *vm, struct sample_log *log,
                      const struct pauses *pauses, atomic_uint *last_number);
void stack_table_deinit(struct stack_table *table);

/* Frees its memory. What is seen again is stored again. */
void stack_table_empty(struct stack_table *table);

/* For a trace, from just before it is taken. */
struct stack_moment stack_table_moment(const struct stack_table *table);

/* The stack's number, or STACK_UNKNOWN. Its frames have no lines if a class was being redefined. */
uint32_t stack_table_add(struct stack_table *table, JNIEnv *jni, const struct stack_trace *trace);

/* The number of a class, which may be an array's, or 0. */
uint32_t stack_table_add_class(struct stack_table *table, jclass class);
uint32_t stack_table_add_signature(struct stack_table *table, const char *signature);

/* A redefinition gives method ids other lines. Call both once if there was any before the agent came. */
static inline void stack_table_begin_redefinition(struct stack_table *table) {
    table->redefinitions_begun++;
}

static inline void stack_table_end_redefinition(struct stack_table *table) {
    table->redefinitions_ended++;
}
