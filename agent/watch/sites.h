/* The methods that count= and the points choose, and the breakpoints in them. Any thread may call these. */
#pragma once

#include "agent/hotspot/intrinsics.h"
#include "agent/watch/counts.h"
#include "agent/watch/natives.h"
#include "format/agent_options.h"

/* What a breakpoint is for. The bits below these are points, by enum point_action. */
enum site_role {
    SITE_ENTRY = 1 << POINT_ACTION_COUNT,
    SITE_LOOPS_TO_ENTRY = SITE_ENTRY << 1, /* a jump that may lead to index 0 */
    SITE_LEAVES_LOOP = SITE_ENTRY << 2,    /* where else that jump may lead */
};

struct site_mark {
    uint16_t location, roles;
};

/* It does not change once it can be found. */
struct site {
    jmethodID id;
    jweak class;
    jint version;            /* see class_version_own */
    struct counter *counter; /* NULL if it is not counted */
    unsigned points;         /* those whose pattern it matches, as bits */
    size_t mark_count;
    struct site_mark marks[]; /* in order */
};

struct sites {
    jvmtiEnv *jvmti;
    const struct vm *vm;
    const struct agent_options *options;
    natives_hook *native_hook;
    struct intrinsics intrinsics;
    JavaVM *java_vm;
    _Atomic jfieldID redefinitions; /* NULL until versions can be read */
    bool has_seen_all_binds;        /* the agent was there from the start */
    struct counts counts;
    pthread_mutex_t lock; /* guards the rest; not held across a call into the JVM */
    struct map by_id;
    struct map matched_patterns; /* by the pattern's address */
    bool has_warned_of_inexact;
};

void sites_init(struct sites *sites, jvmtiEnv *jvmti, const struct vm *vm, const struct agent_options *options,
                natives_hook *native_hook, bool is_attach);

/* Once the JVM is up, and before any class is added. */
void sites_go_live(struct sites *sites, JNIEnv *jni);

/* Also removes the breakpoints. */
void sites_deinit(struct sites *sites, JNIEnv *jni);

/* Sets breakpoints and field watches in a prepared class. */
void sites_add_class(struct sites *sites, JNIEnv *jni, jclass class);

/* For NativeMethodBind: the address to bind. */
void *sites_bind(struct sites *sites, JNIEnv *jni, jmethodID method, void *function);

const struct site *sites_find(struct sites *sites, jmethodID method);

/* For count=all, which hears of every entry and needs no breakpoint. NULL if memory ran out. */
struct counter *sites_counter(struct sites *sites, JNIEnv *jni, jmethodID method);

unsigned site_roles(const struct site *site, jlocation location);
void sites_write_counts(struct sites *sites, const struct agent_files *files);
void sites_note_match(struct sites *sites, const char *pattern);
void sites_warn_of_unmatched(struct sites *sites);
