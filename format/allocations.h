/* The entries of the sidecar's allocations and survivors records. docs/formats.md describes them. */
#pragma once

#include "format/records.h"

/* A sampled object. */
struct allocation {
    uint64_t time;
    uint64_t size;
    uint32_t interval; /* the mean of the bytes between two samples, when this one was taken */
    uint32_t tid;      /* for a virtual thread, its carrier's */
    uint32_t stack;
    uint32_t class; /* 0 if it is not known */
};

enum survivor_news {
    SURVIVORS_RESET,     /* all that earlier entries said is void */
    SURVIVORS_COLLECTED, /* a collection has been seen */
    SURVIVOR_KEPT,       /* it replaces any entry with the same id */
    SURVIVOR_GONE,
};

enum { SURVIVOR_MOST_HALVINGS = 32 };

struct survivor_entry {
    enum survivor_news news;
    unsigned halvings; /* one that is kept stands for 2 to this power samples */
    uint64_t id;       /* of one that is kept or gone */
    struct allocation allocation;
};

/* The chance that a sample falls within so many bytes: 1 - e^(-bytes/interval). It needs no libm. */
double allocation_chance(double bytes, double interval);

/* The bytes that the sample stands for. */
double allocation_weight(const struct allocation *allocation);

/* `*time` is that of the entry before, and starts as the record's timestamp. Entries are in the order of time. */
void allocations_append(struct buffer *out, uint64_t *time, const struct allocation *allocation);

/* `time` is the record's timestamp. */
void allocations_append_survivor(struct buffer *out, uint64_t time, const struct survivor_entry *entry);

/* These are false at the end; `overrun` then tells whether the record is damaged. */
bool allocations_next(struct cursor *rest, uint64_t *time, struct allocation *allocation);
bool allocations_next_survivor(struct cursor *rest, uint64_t time, struct survivor_entry *entry);
