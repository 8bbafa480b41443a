/* Keeps announced redefinitions, and says when to look at each.
 *
 * One that fails, and whose end is not heard, stays until its class is unloaded. Each look keeps the class alive
 * through the collection that is under way, so the time between looks doubles. */
#include "agent/code/redefinitions.h"

#include "base/cleanup.h"

enum { CHECK_INTERVAL = 100 * 1000 * 1000 }; /* in the dump's clock: nanoseconds, or cycles */

void redefinitions_init(struct redefinitions *pending) {
    *pending = (struct redefinitions){.lock = PTHREAD_MUTEX_INITIALIZER};
}

static void push(struct redefinition **list, struct redefinition *redefinition) {
    redefinition->next = *list;
    *list = redefinition;
}

static struct redefinition *alone(struct redefinition *redefinition) {
    redefinition->next = NULL;
    return redefinition;
}

struct redefinition *redefinitions_deinit(struct redefinitions *pending) {
    struct redefinition *list = NULL;
    map_for_each (slot, &pending->by_klass) {
        push(&list, slot->value.pointer);
    }
    map_deinit(&pending->by_klass);
    return list;
}

bool redefinitions_find(struct redefinitions *pending, uintptr_t klass, struct redefinition *copy) {
    SCOPE_LOCK(&pending->lock);
    const struct redefinition *found = map_get(&pending->by_klass, klass).pointer;
    if (found)
        *copy = *found;
    return found;
}

struct redefinition *redefinitions_put(struct redefinitions *pending, struct redefinition *redefinition) {
    SCOPE_LOCK(&pending->lock);
    union map_value *slot = map_insert(&pending->by_klass, redefinition->klass);
    if (!slot)
        return alone(redefinition);
    struct redefinition *earlier = slot->pointer;
    slot->pointer = redefinition;
    pending->has_any = true;
    return earlier && !earlier->is_lent ? alone(earlier) : NULL;
}

static void remove_one(struct redefinitions *pending, const struct redefinition *redefinition) {
    map_remove(&pending->by_klass, redefinition->klass);
    pending->has_any = pending->by_klass.count > 0;
}

/* One that is lent is left to its borrower, or to a later look. */
struct redefinition *redefinitions_remove_own(struct redefinitions *pending, uint64_t since) {
    SCOPE_LOCK(&pending->lock);
    struct redefinition *list = NULL;
    map_for_each (slot, &pending->by_klass) {
        struct redefinition *redefinition = slot->value.pointer;
        bool is_own = pthread_equal(redefinition->thread, pthread_self()) && redefinition->announced >= since;
        if (is_own && !redefinition->is_lent)
            push(&list, redefinition);
    }
    for (const struct redefinition *redefinition = list; redefinition; redefinition = redefinition->next)
        remove_one(pending, redefinition);
    return list;
}

static struct redefinition *lend_due_at(struct redefinitions *pending, uint64_t time) {
    struct redefinition *list = NULL;
    map_for_each (slot, &pending->by_klass) {
        struct redefinition *redefinition = slot->value.pointer;
        uint64_t waited = redefinition->last_unchanged - redefinition->announced;
        if (!redefinition->is_lent && time >= redefinition->last_unchanged + waited) {
            redefinition->is_lent = true;
            push(&list, redefinition);
        }
    }
    return list;
}

struct redefinition *redefinitions_lend_due(struct redefinitions *pending, uint64_t now) {
    SCOPE_LOCK(&pending->lock);
    if (now < pending->last_check + CHECK_INTERVAL)
        return NULL;
    pending->last_check = now;
    return lend_due_at(pending, now);
}

struct redefinition *redefinitions_lend_all(struct redefinitions *pending) {
    SCOPE_LOCK(&pending->lock);
    return lend_due_at(pending, UINT64_MAX);
}

static bool is_replaced(const struct redefinitions *pending, const struct redefinition *redefinition) {
    return map_get(&pending->by_klass, redefinition->klass).pointer != redefinition;
}

struct redefinition *redefinitions_return_settled(struct redefinitions *pending, struct redefinition *redefinition) {
    SCOPE_LOCK(&pending->lock);
    if (!is_replaced(pending, redefinition))
        remove_one(pending, redefinition);
    return alone(redefinition);
}

struct redefinition *redefinitions_return_unchanged(struct redefinitions *pending, struct redefinition *redefinition,
                                                    uint64_t time) {
    SCOPE_LOCK(&pending->lock);
    if (is_replaced(pending, redefinition))
        return alone(redefinition);
    redefinition->last_unchanged = time;
    redefinition->is_lent = false;
    return NULL;
}
