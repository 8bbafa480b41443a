/* The times for which the JVM stops the program: writes the collector's to the sidecar, and keeps a clock of them all.
 * Any thread may call these. */
#pragma once

#include <stdatomic.h>

#include "agent/hotspot/vm.h"
#include "jvmti_agent.h"

/* The members are private. */
struct pauses {
    struct agent_files *files;
    const volatile uint64_t *_Atomic safepoint_time; /* NULL until it is found */
    _Atomic uint64_t count;
    atomic_bool has_unwritten;

    pthread_mutex_t lock;  /* guards the rest; never held across a write or a call into the JVM */
    uint64_t began;        /* by clock_now; 0 between pauses */
    uint64_t date;         /* the same, on the files' clock */
    uint64_t total;        /* of the collector's that have ended */
    uint64_t last_reading; /* of the clock */
    struct buffer record;
    uint64_t record_end;
};

void pauses_init(struct pauses *pauses, struct agent_files *files);
void pauses_deinit(struct pauses *pauses);

/* Switches on the two events below. */
void pauses_listen(jvmtiEnv *jvmti);

/* These run at a safepoint. */
void pauses_begin(struct pauses *pauses);
void pauses_end(struct pauses *pauses);

/* Writes those that wait. They are left for this, so that a slow disk does not lengthen a pause. */
void pauses_flush(struct pauses *pauses);

/* From now on the clock counts every safepoint, and may jump. False if this JVM does not tell of them. */
bool pauses_count_safepoints(struct pauses *pauses, const struct vm *vm);

/* Nanoseconds that pass only while the program is stopped. It does not call the JVM. */
uint64_t pauses_clock(struct pauses *pauses);

/* The same for those of the collector's pauses that have ended. */
uint64_t pauses_collector_clock(struct pauses *pauses);

/* Whether one of the collector's is under way. */
bool pauses_is_collecting(struct pauses *pauses);

/* How many of the collector's have begun. No class that was in use is unloaded without one. */
static inline uint64_t pauses_count(const struct pauses *pauses) {
    return pauses->count;
}
