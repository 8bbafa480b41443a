/* Puts any number of JFR events in the order of their times, in little memory. */
#pragma once

#include "format/jfr_writer.h"

/* Set `most_held` in a zeroed struct. Beyond that many, events wait in a file under TMPDIR that has no name. */
struct jfr_sorter {
    size_t most_held;
    VECTOR(struct jfr_event) held;
    FILE *spill;
    uint64_t spilled;
    bool has_failed;
    struct error error;
};

typedef bool jfr_sorter_taker(void *argument, const struct jfr_event *event, struct error *error);

void jfr_sorter_deinit(struct jfr_sorter *sorter);

/* A failure is kept for jfr_sorter_drain. */
void jfr_sorter_add(struct jfr_sorter *sorter, const struct jfr_event *event);

/* Gives each event to `take`, earliest first, until that fails. Call it once. */
bool jfr_sorter_drain(struct jfr_sorter *sorter, jfr_sorter_taker *take, void *argument, struct error *error);
