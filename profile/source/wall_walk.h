/* Goes through a sidecar's tick records, and gives each thread's life as a run of steps with no gap. */
#pragma once

#include "profile/source/sampled_jvm.h"

struct life_step {
    size_t thread; /* from 0, in the order in which threads are first seen */
    uint32_t tid;
    struct period period;
    const struct stretch *stretch; /* NULL if the thread did not run, and so stayed as it was last seen */
    const struct sighting *before; /* at the period's start; NULL if its life begins there */
};

typedef void life_step_visitor(void *argument, const struct life_step *step);

void wall_walk(const struct sampled_jvm *jvm, life_step_visitor *visit, void *argument);
