/* The classes whose redefinition has been announced, and has not yet been seen to happen. Any thread may call these.
 * None calls the JVM. */
#pragma once

#include <jni.h>
#include <pthread.h>
#include <stdatomic.h>

#include "base/map.h"

/* It belongs to the thread that has taken it. */
struct redefinition {
    jweak class;
    uintptr_t klass;
    uintptr_t old_methods;              /* the address of their array */
    uint64_t announced, last_unchanged; /* times */
    struct redefinition *next;          /* of those that were taken together */
};

/* The members are private. */
struct redefinitions {
    atomic_bool has_any;
    pthread_mutex_t lock; /* guards the rest */
    struct map by_klass;
    uint64_t last_check;
};

void redefinitions_init(struct redefinitions *pending);

/* All must have been taken. */
void redefinitions_deinit(struct redefinitions *pending);

/* False if the class has one already, or memory ran out. */
bool redefinitions_put(struct redefinitions *pending, struct redefinition *redefinition);

/* Each gives a list, which may be empty: the class's own, those that should be looked at now, or all. */
struct redefinition *redefinitions_take(struct redefinitions *pending, uintptr_t klass);
struct redefinition *redefinitions_take_due(struct redefinitions *pending, uint64_t now);
struct redefinition *redefinitions_take_all(struct redefinitions *pending);

static inline bool redefinitions_has_any(const struct redefinitions *pending) {
    return pending->has_any;
}
