/* The CPU time that a sample of any CPU event stands for. A clock's samples hold it, and cycles are converted at the
 * speed of their host's processor. */
#pragma once

#include "base/pool.h"
#include "profile/profile.h"

struct cycle_speed;

/* A zeroed struct converts no cycles. */
struct cpu_time {
    const struct profile *profile;
    struct pool keys;                   /* an event and a host */
    VECTOR(struct cycle_speed) speeds;  /* by key */
    struct map speeds_by_process;       /* by event and process: the index plus 1 */
    struct sample_intervals intervals;  /* of all CPU samples, as far as they are known */
    uint64_t assumed, assumed_interval; /* samples of cycles whose interval is a guess, and the first guess */
    uint64_t unconverted;               /* samples of cycles on hosts whose speed is not known */
    const char *unconverted_host;       /* the first of those hosts; "" if it has no name */
};

/* Goes through the profile's samples of cycles, if it has any. */
void cpu_time_init(struct cpu_time *time, struct profile *profile);
void cpu_time_deinit(struct cpu_time *time);

/* Tells of the samples whose time is a guess, or is not known. */
void cpu_time_warn(const struct cpu_time *time, struct profile *profile);

/* In nanoseconds. It is 0 for the samples that `unconverted` counts. */
uint64_t cpu_time_of(const struct cpu_time *time, const struct sample *sample);
