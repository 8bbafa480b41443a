/* HotSpot's description of its own structures (VMStructs), for what JVMTI does not tell. */
#pragma once

#include <jvmti.h>
#include <stdbool.h>
#include <stdint.h>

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

/* These search the tables from the start, so call them once and keep the result. */
struct vm_field vm_find_field(const struct vm *vm, const char *type, const char *name);
size_t vm_type_size(const struct vm *vm, const char *type);
int32_t vm_constant(const struct vm *vm, const char *name); /* 0 if there is none */

/* A boolean -XX flag: 1, 0, or -1 if it is not known. */
int vm_flag(const struct vm *vm, const char *name);

/* Whether the JVM has it as set by the user or by itself. A tool that writes to the flag's memory does not count. */
bool vm_flag_was_given(const struct vm *vm, const char *name);

/* Whether a garbage collection has begun since the JVM started, or that is not known. */
bool vm_may_have_collected(const struct vm *vm);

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
