/* The row of a table that a frame counts for. */
#pragma once

#include "report/tally.h"

enum table_key { BY_METHOD, BY_LINE, BY_CLASS, BY_PACKAGE, BY_THREAD, BY_PROCESS, BY_KIND, TABLE_KEY_COUNT };

/* As --by takes them. */
extern const char *const table_key_names[TABLE_KEY_COUNT];

/* The frame, less all that makes no difference to such rows or to the choice of a method. */
struct frame row_names_reduce(enum table_key key, const struct report_options *options, const struct frame *frame);

/* For a thread or a process, the frame is its mark. */
void row_names_append(struct buffer *out, enum table_key key, const struct profile *profile,
                      const struct report_options *options, const struct frame *frame);

/* The part of the JVM that a stack with no Java frame works for, judging by one of its frames or its thread's mark:
 * "compilers" or "collector"; or NULL. */
const char *row_names_service(const struct profile *profile, const struct frame *frame);
