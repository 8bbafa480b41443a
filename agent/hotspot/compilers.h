/* Tells which compiler made a compiled method. */
#pragma once

#include "agent/hotspot/blobs.h"
#include "format/compiler.h"

struct compiler_layout {
    struct blob_layout blobs;
    struct vm_field level; /* its size is 0 if this JVM does not describe its code as expected */
    struct vm_field type;  /* its size is 0 if its place is not known */
    bool has_jvmci;
};

void compiler_layout_init(struct compiler_layout *layout, const struct vm *vm);

/* The address must be that of a CompiledMethodLoad event under way. It does not call the JVM. */
enum compiler compiler_layout_read(const struct compiler_layout *layout, uint64_t address);
