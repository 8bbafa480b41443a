/* Reads a method that a redefinition has replaced, where its id must not be given to JVMTI. */
#pragma once

#include "agent/hotspot/class_walk.h"

/* The members are private. */
struct obsolete_methods {
    bool are_unsafe;
    struct class_layout layout;
    struct vm_field slot;                /* of ConstMethod */
    struct vm_field holder;              /* of ConstantPool */
    struct vm_field table, current_pool; /* of InstanceKlass */
};

void obsolete_methods_init(struct obsolete_methods *methods, const struct vm *vm);

/* False where the JVM does not have the fault, or does not describe its classes as expected. */
static inline bool obsolete_methods_are_unsafe(const struct obsolete_methods *methods) {
    return methods->are_unsafe;
}

/* Zero it before its use. */
struct obsolete_method {
    jmethodID sibling; /* a current method of the same class */
    struct buffer name, descriptor, code;
    struct buffer lines; /* struct method_line, sorted */
};

void obsolete_method_deinit(struct obsolete_method *method);

enum method_version {
    METHOD_CURRENT,  /* its id may be given to JVMTI, now and later */
    METHOD_OBSOLETE, /* `method` is filled */
    METHOD_UNKNOWN,  /* it has been freed, or is being replaced */
};

/* For an id from another thread's stack. `memory` is from vm_open_memory. It does not call the JVM. */
enum method_version obsolete_methods_read(const struct obsolete_methods *methods, int memory, jmethodID id,
                                          struct obsolete_method *method);
