/* Turns readings of threads' clocks into tick records. For the sampler's thread. */
#pragma once

#include "agent/sampling/thread_list.h"

/* The members are private. A zeroed struct begins a new run of ticks. */
struct tick_writer {
    struct buffer stretches; /* each with its end, by clock_now, in place of `ago` */
    uint64_t last_written;   /* 0 before the first record */
};

void tick_writer_deinit(struct tick_writer *writer);

static inline bool tick_writer_has_written(const struct tick_writer *writer) {
    return writer->last_written;
}

/* Notes the stretch from the thread's clocks to these, and moves the thread on to them and to the sighting. */
void tick_writer_add(struct tick_writer *writer, struct followed_thread *thread, struct thread_clocks clocks,
                     struct sighting sighting);

/* Appends a record with the stretches. With none, it does so only now and then, or if the waits must be known to
 * last until now. */
void tick_writer_append(struct tick_writer *writer, const struct sample_log *log, bool is_needed, struct buffer *out);
