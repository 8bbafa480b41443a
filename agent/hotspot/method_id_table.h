/* Keeps HotSpot from handing out a garbage method id for a class that is being redefined. */
#pragma once

#include "agent/hotspot/method_layout.h"

/* The members are private. */
struct method_id_table {
    jvmtiEnv *jvmti;
    const struct vm *vm;
    struct method_layout layout;
    struct vm_field holder;            /* of ConstantPool */
    struct vm_field table, used_slots; /* of InstanceKlass */
};

void method_id_table_init(struct method_id_table *ids, jvmtiEnv *jvmti, const struct vm *vm);

/* False where the JVM does not have the fault, or does not describe its classes as expected. */
bool method_id_table_need_room(const struct method_id_table *ids);

/* Makes room for the ids of all versions of the class's methods so far, and for so many more redefinitions. Any thread
 * may call it, with any argument that the program gave to RedefineClasses. It takes no lock. */
void method_id_table_reserve(const struct method_id_table *ids, JNIEnv *jni, jclass class, size_t redefinitions);
