/* Finds what the holders of contended locks are doing. For the sampler's thread. */
#pragma once

#include "agent/sampling/looks.h"

/* The members are private. A zeroed struct has written nothing. */
struct holders {
    struct buffer waiters;
    struct buffer entries, written;
    struct map holding_stacks; /* a set of stacks, each with the class of a lock that was seen held in it */
};

void holders_deinit(struct holders *holders);

/* After a tick: appends a holders record, unless it would say the same as the last. */
void holders_look(struct holders *holders, struct looker *looker, const struct thread_list *threads, JNIEnv *jni,
                  struct buffer *out);

/* Appends one with no entries, unless the last was such. */
void holders_end(struct holders *holders, uint64_t time, struct buffer *out);
