/* Unwinds perf's copy of a user stack. The work is particular to a processor; only x86-64 has it. */
#pragma once

#include "profile/profile.h"

enum unwind_end { UNWIND_WHOLE, UNWIND_TRUNCATED, UNWIND_VIRTUAL_THREAD };

/* Appends the sample's user frames to its stack. With no user registers, as in a kernel thread, there are none. */
enum unwind_end unwind_stack(struct profile *profile, struct profile_sample *sample);

/* For a leaf in the interpreter: the method that the sample's registers show it to be running, or else the leaf. */
const struct location *unwind_name_leaf(struct profile *profile, const struct profile_sample *sample,
                                        const struct location *leaf);
