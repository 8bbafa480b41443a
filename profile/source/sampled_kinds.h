/* The kinds of sample that an agent takes. Each is one event of a profile, and a row in agent_source.c. */
#pragma once

#include "profile/source/sampled_jvm.h"

struct sampled_jvms {
    struct sampled_jvm *items;
    size_t count, capacity;
};

/* A zeroed struct has counted none. */
struct sampled_count {
    uint64_t samples, first_time, last_time;
};

static inline void sampled_count_add(struct sampled_count *count, uint64_t time) {
    if (!count->samples || time < count->first_time)
        count->first_time = time;
    if (time > count->last_time)
        count->last_time = time;
    count->samples++;
}

/* For one that lasts. */
static inline void sampled_count_add_period(struct sampled_count *count, struct period period) {
    sampled_count_add(count, period.from);
    if (period.until - 1 > count->last_time)
        count->last_time = period.until - 1;
}

struct sampled_kind {
    struct sample_event event;
    bool (*is_wished)(const struct sampling_wishes *wishes);
    /* The stored samples of the recording's time. It is called whenever a profile is opened, so it must be quick. */
    struct sampled_count (*count)(struct sampled_jvm *jvm);
    /* Shows the samples, and warns of what they lack. Not all of the JVMs need have been asked for this kind. */
    void (*visit)(struct sampled_jvms *jvms, const struct sample_event *event, const struct sample_visitor *visitor);
};

extern const struct sampled_kind wall_kind, lock_kind, lock_holder_kind;
