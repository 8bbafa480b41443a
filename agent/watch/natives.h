/* Notices calls of native methods, which refuse breakpoints, by binding them to thunks. */
#pragma once

#include <jvmti.h>
#include <stdbool.h>

typedef void natives_hook(jmethodID method, JNIEnv *jni);

/* The address to bind in place of the function's, or NULL if no thunk is to be had. A thunk lasts as long as the
 * process, and only jumps to the function until it is given a hook. */
void *natives_wrap(jmethodID method, void *function);

/* Sets the hook of the method's thunks, or with NULL for both clears all. False if the method has no thunk. */
bool natives_set_hook(jmethodID method, natives_hook *hook);

/* Whether natives_wrap can work on this processor. */
extern const bool natives_are_supported;
