/* What occupied each address at each time. */
#pragma once

#include "base/period.h"
#include "base/pool.h"

struct history_entry {
    uint64_t start, time;
    void *value; /* NULL where the addresses were vacated */
    size_t replaced_count;
    struct range replaced[]; /* to the entries that were there before, in order */
};

/* A zeroed struct is empty. */
struct history {
    struct range_map latest;
};

void history_deinit(struct history *history);

/* Entries must be put in the order of time. Their memory comes from the pool. */
void history_put(struct history *history, struct pool *memory, uint64_t start, uint64_t size, uint64_t time,
                 void *value);

/* The same, but addresses that already have this value keep their entries, and so their periods. */
void history_fill(struct history *history, struct pool *memory, uint64_t start, uint64_t size, uint64_t time,
                  void *value);

/* The entry there at that time, or NULL if there was none with a value. Narrows `valid` to when the answer holds. */
const struct history_entry *history_find(const struct history *history, uint64_t address, uint64_t time,
                                         struct period *valid);

/* For an unknown time: the entry, if the address only ever had one with a value. */
const struct history_entry *history_find_only(const struct history *history, uint64_t address);
