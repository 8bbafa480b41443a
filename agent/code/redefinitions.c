/* Keeps announced redefinitions, and says when to look at each.
 *
 * One that fails stays until its class is unloaded, and each look keeps the class alive through the collection that is
 * under way. So the time between looks doubles. */
#include "agent/code/redefinitions.h"

#include "base/cleanup.h"

enum { CHECK_INTERVAL = 100 * 1000 * 1000 }; /* in the dump's clock: nanoseconds, or cycles */

void redefinitions_init(struct redefinitions *pending) {
    *pending = (struct redefinitions){.lock = PTHREAD_MUTEX_INITIALIZER};
}

void redefinitions_deinit(struct redefinitions *pending) {
    map_deinit(&pending->by_klass);
}

bool redefinitions_put(struct redefinitions *pending, struct redefinition *redefinition) {
    SCOPE_LOCK(&pending->lock);
    union map_value *slot = map_insert(&pending->by_klass, redefinition->klass);
    if (!slot || slot->pointer)
        return false;
    redefinition->next = NULL;
    slot->pointer = redefinition;
    pending->has_any = true;
    return true;
}

static void remove_list(struct redefinitions *pending, const struct redefinition *list) {
    for (; list; list = list->next)
        map_remove(&pending->by_klass, list->klass);
    pending->has_any = pending->by_klass.count > 0;
}

struct redefinition *redefinitions_take(struct redefinitions *pending, uintptr_t klass) {
    SCOPE_LOCK(&pending->lock);
    struct redefinition *taken = map_get(&pending->by_klass, klass).pointer;
    remove_list(pending, taken);
    return taken;
}

static struct redefinition *take_due_at(struct redefinitions *pending, uint64_t time) {
    struct redefinition *list = NULL;
    map_for_each (slot, &pending->by_klass) {
        struct redefinition *redefinition = slot->value.pointer;
        uint64_t waited = redefinition->last_unchanged - redefinition->announced;
        if (time >= redefinition->last_unchanged + waited) {
            redefinition->next = list;
            list = redefinition;
        }
    }
    remove_list(pending, list);
    return list;
}

struct redefinition *redefinitions_take_due(struct redefinitions *pending, uint64_t now) {
    SCOPE_LOCK(&pending->lock);
    if (now < pending->last_check + CHECK_INTERVAL)
        return NULL;
    pending->last_check = now;
    return take_due_at(pending, now);
}

struct redefinition *redefinitions_take_all(struct redefinitions *pending) {
    SCOPE_LOCK(&pending->lock);
    return take_due_at(pending, UINT64_MAX);
}
