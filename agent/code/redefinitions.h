/* The classes whose redefinition has been announced, and whose new methods are not yet written. Any thread may call
 * these. None calls the JVM. */
#pragma once

#include <jni.h>
#include <pthread.h>
#include <stdatomic.h>

#include "base/map.h"

/* Only the functions below change it, once it is put. */
struct redefinition {
    jweak class;
    uintptr_t klass;
    uintptr_t old_methods; /* the address of their array */
    pthread_t thread;
    uint64_t announced, last_unchanged; /* times */
    bool is_lent;
    struct redefinition *next; /* in a list that one of the functions gave */
};

/* The members are private. */
struct redefinitions {
    atomic_bool has_any;
    pthread_mutex_t lock; /* guards the rest */
    struct map by_klass;
    uint64_t last_check;
};

void redefinitions_init(struct redefinitions *pending);

/* None may be lent. Gives the list of those that were left, to free. */
struct redefinition *redefinitions_deinit(struct redefinitions *pending);

/* Copies the class's redefinition, if it has one. */
bool redefinitions_find(struct redefinitions *pending, uintptr_t klass, struct redefinition *copy);

/* It takes the place of any other for its class. Gives a list to free, which holds this one if memory ran out. */
struct redefinition *redefinitions_put(struct redefinitions *pending, struct redefinition *redefinition);

/* Removes those that this thread has announced since that time. Gives a list to free. */
struct redefinition *redefinitions_remove_own(struct redefinitions *pending, uint64_t since);

/* Each lends a list: those that should be looked at now, or all that are not lent. They can still be found. */
struct redefinition *redefinitions_lend_due(struct redefinitions *pending, uint64_t now);
struct redefinition *redefinitions_lend_all(struct redefinitions *pending);

/* Each ends a loan: of one that is settled, or of one that was unchanged at that time. Gives a list to free. */
struct redefinition *redefinitions_return_settled(struct redefinitions *pending, struct redefinition *redefinition);
struct redefinition *redefinitions_return_unchanged(struct redefinitions *pending, struct redefinition *redefinition,
                                                    uint64_t time);

static inline bool redefinitions_has_any(const struct redefinitions *pending) {
    return pending->has_any;
}
