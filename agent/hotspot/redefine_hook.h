/* Tells when a call of RedefineClasses or RetransformClasses begins and returns, for which JVMTI has no event. There is
 * one hook in the process, which one thread at a time may install or remove. */
#pragma once

#include <jvmti.h>
#include <stdint.h>

/* These run on the calling thread, in native code. They may still be called after the hook is removed. */
struct redefine_listener {
    uint64_t (*begin)(void);                         /* `redefined` and `end` get its result */
    void (*will_redefine)(jclass class);             /* for each class, which the JVM has not checked yet */
    void (*redefined)(uint64_t token, jclass class); /* for each class, if the call succeeded */
    void (*end)(uint64_t token);
};

/* The listener must last as long as the process. It hears nothing where the JVM's table of functions is read-only. */
void redefine_hook_install(jvmtiEnv *jvmti, const struct redefine_listener *listener);

/* How many calls are under way, of those that came through the hook. */
size_t redefine_hook_calls(void);

/* If another tool has put its own hook on top, this one stays under it. */
void redefine_hook_remove(void);
