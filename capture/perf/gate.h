/* Lets samples through between the agent's start= and stop= points.
 *
 * The agent asks as it would ask perf, through two FIFOs. The gate notes the times, which works with any perf and any
 * number of events. Where perf can, its events are switched too, which saves their cost. */
#pragma once

#include "base/error.h"
#include "base/memory.h"
#include "base/period.h"

/* A zeroed struct lets all samples through, and may be given to gate_deinit. */
struct gate {
    char *folder, *requests_path, *answers_path;
    int requests, answers;
    VECTOR(struct period) openings; /* in order, on perf's clock */
};

bool gate_init(struct gate *gate, bool is_open, struct error *error);
void gate_deinit(struct gate *gate);

/* Appends the agent's option that leads to this gate. */
void gate_append_option(const struct gate *gate, struct buffer *out);

/* When `requests` is readable: obeys the next one, if it is whole. The agent waits until gate_answer. */
bool gate_take_request(struct gate *gate);
void gate_answer(const struct gate *gate);

bool gate_is_open(const struct gate *gate);
bool gate_has_opened(const struct gate *gate);
bool gate_was_open(const struct gate *gate, uint64_t time);

/* Appends "FROM UNTIL FROM UNTIL ..." for the parts of the period in which it was open. */
void gate_append_openings(const struct gate *gate, struct period whole, struct buffer *out);
