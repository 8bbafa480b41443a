/* Reads a class's methods, with their names and lines, from HotSpot's own structures.
 *
 * JVMTI would make an id for each method. HotSpot never frees those, on JDK 8 each takes longer than the one before,
 * and from JDK 26 they do not lead to the Method. */
#pragma once

#include "agent/hotspot/vm.h"
#include "base/buffer.h"

struct class_layout {
    struct vm_field methods;                                                     /* of InstanceKlass */
    struct vm_field array_length, array_elements;                                /* of Array<Method*> */
    struct vm_field const_method;                                                /* of Method */
    struct vm_field words, flags, pool, code_size, name_index, descriptor_index; /* of ConstMethod */
    struct vm_field symbol_length, symbol_body;
    size_t const_method_size, pool_size;
    int32_t has_lines;      /* a bit of the flags */
    uint8_t excluded;       /* see line_table_decode */
    jfieldID redefinitions; /* of java.lang.Class */
};

/* False if this JVM does not describe its classes as expected. */
bool class_layout_init(struct class_layout *layout, const struct vm *vm);

/* Completes the layout, once the JVM is up. False as above. */
bool class_layout_start(struct class_layout *layout, JNIEnv *jni);

/* A walk over one version of a class. It holds nothing that must be released. */
struct class_walk {
    const struct class_layout *layout;
    JNIEnv *jni;
    jclass class;
    jint redefinitions; /* of the class and its superclasses */
    uintptr_t methods;  /* the address of their array */
    intptr_t next;
};

/* A zeroed struct is ready for use, and can be used again. */
struct class_method {
    uintptr_t address; /* of the Method */
    uintptr_t bytecodes;
    uint16_t size;
    struct buffer name, descriptor;
    struct buffer lines; /* struct method_line, sorted */
};

void class_method_deinit(struct class_method *method);

/* `class` must be a strong reference, held throughout the walk, and `klass` the address of its InstanceKlass. The
 * thread may be suspended here and in the functions below. */
struct class_walk class_walk_begin(const struct class_layout *layout, JNIEnv *jni, jclass class, uintptr_t klass);

/* The class must be prepared. False after the last method, and once the class has been redefined. */
bool class_walk_next(struct class_walk *walk, struct class_method *method);

/* Goes on to the method with this name, and gives the address of its Method; 0 where class_walk_next fails. */
uintptr_t class_walk_find(struct class_walk *walk, const char *name, const char *descriptor);

/* True if all that was read of the class since the walk began, in whatever way, is of one version. */
bool class_walk_is_current(const struct class_walk *walk);
