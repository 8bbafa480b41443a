/* A fixed table of thunks in the library's own text, so that no memory has to be made executable.
 *
 * Each has the slot of the same index. If that has a hook, the thunk calls it with all argument registers saved. Then
 * it jumps to the slot's function. */
#pragma once

#include "agent/watch/natives.h"

#define THUNK_COUNT 2048
#define THUNK_SIZE 16

#define THUNK_TEXT(number) #number
#define THUNK_NUMBER(macro) THUNK_TEXT(macro)

#if defined __x86_64__ || defined __aarch64__
#define THUNKS_EXIST 1
#else
#define THUNKS_EXIST 0
#endif

struct thunk_slot {
    void *function;
    natives_hook *_Atomic hook;
    _Atomic jmethodID method;
    void *padding;
};

_Static_assert(!THUNKS_EXIST || sizeof(struct thunk_slot) == 32, "the thunks index the slots");

extern struct thunk_slot thunk_slots[THUNK_COUNT] __attribute__((visibility("hidden")));
extern char thunks[] __attribute__((visibility("hidden")));
