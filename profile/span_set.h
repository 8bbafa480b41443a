/* The spans of all of a profile's processes, to be looked up by time. A zeroed struct is empty. */
#pragma once

#include "format/spans.h"

struct span_set {
    struct map times[SPAN_TYPE_COUNT]; /* to a struct range_map, by process and thread */
};

void span_set_deinit(struct span_set *set);

/* `process` is the process's number, and the thread's id is the one that samples have. */
void span_set_add(struct span_set *set, uint32_t process, const struct span *span);
bool span_set_holds(const struct span_set *set, const struct span_type *type, uint32_t process, uint32_t tid,
                    uint64_t time);

/* Moves `span` on to the first of the process's that ends after it. The type must concern the whole process. */
bool span_set_next(const struct span_set *set, const struct span_type *type, uint32_t process, struct period *span);

bool span_set_has(const struct span_set *set, const struct span_type *type);

/* Spans of one type that overlap come in pieces. */
void span_set_visit(const struct span_set *set,
                    void (*visit)(void *argument, uint32_t process, const struct span *span), void *argument);
