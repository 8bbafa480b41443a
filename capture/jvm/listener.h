/* The socket on which a JVM takes attach requests. */
#pragma once

#include "capture/jvm/jvm.h"

#define LISTENER_SOCKET ".java_pid%d" /* in its /tmp, with its own pid */

/* Has the JVM open its socket, unless it has, or names the reason why it cannot. `temporary_folder` is its /tmp. The
 * caller has the turn. */
bool listener_start(const struct jvm *jvm, int temporary_folder, struct error *error);

/* Whether the JVM has been sent the attach signal, and has yet to open its socket, as during a long pause. It would
 * answer a second signal with a thread dump. */
bool listener_is_starting(const struct jvm *jvm);
