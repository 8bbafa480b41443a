/* A thread as JVMTI has just found it. */
#pragma once

#include <jvmti.h>
#include <stdbool.h>

struct waiter {
    jthread thread;
    jint state;
    bool is_virtual;
};
