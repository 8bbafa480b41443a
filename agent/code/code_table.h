/* Which code occupies which addresses, and since when. Not thread-safe.
 *
 * HotSpot reports code from a queue, after it has begun to run. But its address was idle from when the last occupant's
 * unload was heard, so the code is dated back to then, and its first samples are named too.
 *
 * An unload waits in that queue as well, and other code can take the address meanwhile. Nothing tells when it did, but
 * the queue is in order. If code is reported at an address that was seen to be free at some time, all that follows was
 * queued after that time. So the old code's name ends at the latest such time, and the time in between goes unnamed. */
#pragma once

#include "agent/code/methods.h"
#include "agent/hotspot/occupants.h"
#include "base/range_map.h"

struct code {
    uint64_t start, size;
    uint64_t identity; /* a method's id, or a hash of a stub's name */
    struct occupant occupant;
    uint64_t date;
    uint64_t made_after;        /* when its address was last seen without it, or 0 */
    uint64_t index;             /* in the dump; 0 until it is written */
    struct method_set *methods; /* those that it holds in the cache */
    uint32_t edition;           /* of the files to which it was last written */
    bool is_stub;
    bool reuses_address;
    bool is_in_perfmap;
    bool has_rules;
};

struct code_table {
    struct range_map live;       /* to struct code */
    struct range_map vacated;    /* to twice the time when the last occupant left, plus 1 if it was replaced */
    struct method_set *released; /* a list of those that no code holds any more */
    uint64_t start_time;
    uint64_t queue_time; /* the events that are still to come were queued after this */
};

/* No code is dated before `start_time`. */
void code_table_init(struct code_table *table, uint64_t start_time);

/* Releases all its sets into their cache. */
void code_table_deinit(struct code_table *table, struct method_cache *methods);

/* The first live code that shares an address with the range, or NULL. */
struct code *code_table_overlap(struct code_table *table, uint64_t start, uint64_t size);

/* Adds and dates a copy of the code, whose range must be free. NULL if memory ran out. */
struct code *code_table_add(struct code_table *table, const struct code *code);

/* Notes that the code was reported from the queue. */
static inline void code_table_note_queued(struct code_table *table, const struct code *code) {
    if (table->queue_time < code->made_after)
        table->queue_time = code->made_after;
}

/* Until when a method certainly had its address, if its unload has not been heard before. */
static inline uint64_t code_table_last_certain(const struct code_table *table, const struct code *code) {
    return table->queue_time > code->date ? table->queue_time : code->date + 1;
}

/* Gives the code this set, which may be NULL, in place of its own. */
void code_table_hold(struct code_table *table, struct code *code, struct method_set *set);

/* The list of the sets that code has let go of, for whoever has the use of their cache. */
struct method_set *code_table_take_released(struct code_table *table);

/* Frees the code. It "is replaced" if other code may already have been at its address before `now`. */
void code_table_remove(struct code_table *table, struct code *code, uint64_t now, bool is_replaced);
