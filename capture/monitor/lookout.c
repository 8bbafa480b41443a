/* Any process may yet become a JVM, as a start script does. But reading its memory map is dear, so it is looked into
 * ever more seldom. */
#include "capture/monitor/lookout.h"

#include "base/cleanup.h"
#include "base/clock.h"
#include "capture/jvm/identity.h"

#define FIRST_PAUSE (500 * MILLISECOND)
#define LONGEST_PAUSE (30 * SECOND)
#define LEAST_AGE SECOND /* a JVM has said by then what it runs, and tools such as jcmd have gone */

struct sighting_of_process {
    pid_t pid;
    uint64_t next_look, pause;
    uint64_t taken_start; /* the start time of the JVM with this pid that was taken, plus 1; or 0 */
};

struct looking {
    const struct lookout *before;
    struct lookout now;
    lookout_taker *take;
    void *argument;
};

void lookout_deinit(struct lookout *lookout) {
    free(lookout->items);
}

static struct sighting_of_process *find(const struct lookout *lookout, pid_t pid) {
    size_t rank = vector_rank(lookout, pid, pid);
    return rank && lookout->items[rank - 1].pid == pid ? &lookout->items[rank - 1] : NULL;
}

/* False if it must be looked into again soon. */
static bool look_into(const struct looking *looking, struct sighting_of_process *process) {
    struct census_entry entry;
    if (!census_find(&entry, process->pid))
        return true;
    AUTO_FREE char *name = entry.name;
    if (process->taken_start == entry.jvm.start_time + 1)
        return true;
    if (identity_age(&entry.jvm) < LEAST_AGE)
        return false;
    looking->take(looking->argument, &entry);
    process->taken_start = entry.jvm.start_time + 1;
    process->pause = LONGEST_PAUSE;
    return true;
}

static void visit(void *argument, pid_t pid) {
    struct looking *looking = argument;
    const struct sighting_of_process *known = find(looking->before, pid);
    struct sighting_of_process process = known ? *known : (struct sighting_of_process){pid, 0, FIRST_PAUSE, 0};
    uint64_t now = clock_now();
    if (now >= process.next_look && look_into(looking, &process)) {
        process.next_look = now + process.pause;
        process.pause += process.pause < LONGEST_PAUSE ? process.pause / 2 : 0;
    }
    vector_push(&looking->now, process);
}

bool lookout_look(struct lookout *lookout, lookout_taker *take, void *argument, struct error *error) {
    struct looking looking = {.before = lookout, .take = take, .argument = argument};
    if (!census_visit_pids(visit, &looking, error))
        return false;
    lookout_deinit(lookout);
    *lookout = looking.now;
    return true;
}
