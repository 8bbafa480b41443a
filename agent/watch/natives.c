/* Hands out the thunks, and keeps their slots. */
#include "agent/watch/natives.h"

#include <stdatomic.h>

#include "agent/watch/thunks.h"

const bool natives_are_supported = THUNKS_EXIST;
__attribute__((used)) struct thunk_slot thunk_slots[THUNK_COUNT];
static atomic_size_t used;

static void *thunk_at(size_t index) {
#if THUNKS_EXIST
    return thunks + THUNK_SIZE * index;
#else
    (void)index;
    return NULL;
#endif
}

void *natives_wrap(jmethodID method, void *function) {
    size_t index = atomic_fetch_add(&used, 1);
    if (index >= THUNK_COUNT)
        return NULL;
    thunk_slots[index].function = function;
    thunk_slots[index].method = method;
    return thunk_at(index);
}

bool natives_set_hook(jmethodID method, natives_hook *hook) {
    bool is_found = false;
    for (size_t i = 0; i < used && i < THUNK_COUNT; i++) {
        if (!method || thunk_slots[i].method == method) {
            thunk_slots[i].hook = hook;
            is_found = true;
        }
    }
    return is_found;
}
