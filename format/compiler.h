/* What made a piece of compiled code. The numbers are those of the sidecar. */
#pragma once

#include <stdint.h>

enum compiler {
    COMPILER_UNKNOWN = 0,
    COMPILER_NONE = 1, /* the JVM itself: a native method's wrapper, or a method-handle intrinsic */
    COMPILER_C1 = 2,
    COMPILER_C2 = 3,
    COMPILER_JVMCI = 4,
    COMPILER_COUNT,
};

/* A later release may know more. */
static inline enum compiler compiler_of_number(uint64_t number) {
    return number < COMPILER_COUNT ? (enum compiler)number : COMPILER_UNKNOWN;
}

static inline const char *compiler_name(enum compiler compiler) {
    static const char *const names[COMPILER_COUNT] = {"unknown", "none", "C1", "C2", "JVMCI"};
    return names[compiler];
}
