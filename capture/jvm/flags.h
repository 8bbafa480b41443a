/* A JVM's flags by its own word, as far as that can be had without disturbing it. */
#pragma once

#include "capture/jvm/flag_table.h"
#include "capture/jvm/jvm.h"

/* A boolean flag. Unknown if we may not read its memory, as with kernel.yama.ptrace_scope=1 for all but root. */
enum flag_value flags_peek(const struct jvm *jvm, const char *name);

/* DisableAttachMechanism, which its counters also tell, if it publishes them. */
enum flag_value flags_peek_attach_disabled(const struct jvm *jvm);

/* Whether it was started for a CRaC checkpoint, which fails while the JVM has a descriptor that Java code has not
 * claimed. Where the flag cannot be read, its arguments decide. */
bool flags_allow_checkpoint(const struct jvm *jvm);

/* Whether an OutOfMemoryError on any thread makes it exit, crash, dump its heap or run a command. */
bool flags_act_on_out_of_memory(const struct jvm *jvm);
