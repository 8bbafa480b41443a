/* HotSpot's description of its own structures (VMStructs), for what JVMTI does not tell. */
#pragma once

#include <jvmti.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/cursor.h"

/* On a JVM that is not HotSpot, every look-up fails. */
struct vm {
    void *library;
    int release; /* of JVMTI: 1 on JDK 8, 11 on JDK 11 and 12, and from 13 that of the JDK */
    bool ids_are_pointers;
};

struct vm_field {
    uintptr_t offset; /* for a static field, its address */
    size_t size;      /* 0 if there is no such field */
};

void vm_init(struct vm *vm, jvmtiEnv *jvmti);

/* A handle for dlsym, of the library that holds this function of the JVM's; or NULL. It needs no dlclose. */
void *vm_library_of(const void *function);

/* These search the tables from the start, so call them once and keep the result. */
struct vm_field vm_find_field(const struct vm *vm, const char *type, const char *name);
size_t vm_type_size(const struct vm *vm, const char *type);
int32_t vm_constant(const struct vm *vm, const char *name);       /* 0 if there is none */
uint64_t vm_long_constant(const struct vm *vm, const char *name); /* likewise */

/* A boolean -XX flag: 1, 0, or -1 if it is not known. */
int vm_flag(const struct vm *vm, const char *name);

/* Whether the JVM has it as set by the user or by itself. A tool that writes to the flag's memory does not count. */
bool vm_flag_was_given(const struct vm *vm, const char *name);

/* The address of the CollectedHeap, or 0. */
uintptr_t vm_collected_heap(const struct vm *vm);

/* Whether a garbage collection has begun since the JVM started, or that is not known. */
bool vm_may_have_collected(const struct vm *vm);

/* The counters that jstat reads, for format/counters.h. They stay mapped to the end of the process. There are none with
 * -XX:-UsePerfData, or before the JVM is up. */
struct cursor vm_counters(const struct vm *vm);

/* For memory that the JVM may unmap meanwhile. The first gives a descriptor to close, or -1. */
int vm_open_memory(void);
bool vm_read_memory(int memory, uintptr_t address, void *value, size_t size);

/* Returns once any safepoint that is under way has ended, as does each JNI function that enters the JVM. */
static inline void vm_await_safepoint_end(JNIEnv *jni) {
    (*jni)->IsSameObject(jni, NULL, NULL);
}

/* An integer or pointer field, sign-extended. The object must be valid; for a static field it is 0. */
static inline intptr_t vm_read(uintptr_t object, struct vm_field field) {
    const void *at = (const void *)(object + field.offset);
    switch (field.size) {
    case 1:
        return *(const volatile uint8_t *)at;
    case 2:
        return *(const volatile int16_t *)at;
    case 4:
        return *(const volatile int32_t *)at;
    default:
        return *(const volatile intptr_t *)at;
    }
}

/* The address of HotSpot's Method, where ids are pointers to it; else 0, as also once it is unloaded. A
 * redefinition replaces the Method, and its address is not reused while any code that refers to it is alive. */
static inline uintptr_t vm_method(const struct vm *vm, jmethodID id) {
    return vm->ids_are_pointers ? *(const volatile uintptr_t *)id : 0;
}
