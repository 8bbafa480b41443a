/* The kernel's counts say exactly how long a thread waited, and the sightings say for what. A sighting stands for half
 * of the stretch on either side, which is right on average; a thread's are then scaled to its exact total. Giving each
 * stretch's own waiting to its sighting would add up as well, but would favour long waits over short ones. */
#include "profile/source/wall_ledger.h"

#include "profile/source/wall_walk.h"

/* Past this, sightings are too few to speak for the time, and the rest is marked as not sampled. */
#define LARGEST_SCALE 4.0

/* A stretch in nanoseconds. */
struct parts {
    double length, running, queued, paused, stopped, idle;
    double before, after; /* what its two sightings stand for; 0 for one that is no wait */
};

static double clamp(double value, double most) {
    if (value > most)
        value = most;
    return value > 0 ? value : 0;
}

static double ratio(double part, double whole) {
    return whole > 0 ? part / whole : 0;
}

static struct parts parts_of(const struct life_step *step) {
    const struct stretch *stretch = step->stretch;
    struct parts parts = {.length = (double)(stretch->length * MICROSECOND),
                          .running = (double)(stretch->running * MICROSECOND),
                          .queued = (double)(stretch->queued * MICROSECOND),
                          .paused = (double)(stretch->paused * MICROSECOND)};
    double off_cpu = clamp(parts.length - parts.running - parts.queued, parts.length);
    parts.stopped = clamp(off_cpu, parts.paused);
    parts.idle = off_cpu - parts.stopped;
    bool has_both = step->before && stretch->sighting.activity != ACTIVITY_ENDED;
    double share = (parts.length - parts.paused) / (has_both ? 2 : 1);
    if (step->before && sighting_is_wait(step->before))
        parts.before = share;
    if (sighting_is_wait(&stretch->sighting))
        parts.after = share;
    return parts;
}

static void add_step(void *argument, const struct life_step *step) {
    struct wall_ledger *ledger = argument;
    struct wall_account *account = vector_at(&ledger->accounts, step->thread);
    if (!step->before)
        *account = (struct wall_account){.tid = step->tid, .life.from = step->period.from};
    account->life.until = step->period.until;
    if (!step->stretch)
        return;
    struct parts parts = parts_of(step);
    double covered = ratio((double)coverage_overlap(ledger->jvm->coverage, step->period), parts.length);
    account->length += covered * parts.length;
    account->running += covered * parts.running;
    account->queued += covered * parts.queued;
    account->paused += covered * parts.paused;
    account->stopped += covered * parts.stopped;
    account->idle += covered * parts.idle;
    account->seen_waiting += covered * (parts.before + parts.after);
}

void wall_ledger_init(struct wall_ledger *ledger, struct sampled_jvm *jvm) {
    *ledger = (struct wall_ledger){.jvm = jvm};
    wall_walk(jvm, add_step, ledger);
}

void wall_ledger_deinit(struct wall_ledger *ledger) {
    free(ledger->accounts.items);
}

/* What each part of a thread's stretches is multiplied by, so that they add up. */
struct scales {
    double running, queued, stopped;
    double rest_of_pause; /* of the pauses that did not fit their stretches */
    double seen, unseen;
};

/* The kernel counts a wait for a CPU when it ends, which may be in the next stretch, so only totals are exact. */
static struct scales scales_of(const struct wall_account *account) {
    double left = clamp(account->length - account->running, account->length);
    double queued = clamp(account->queued, left);
    left -= queued;
    double stopped = clamp(account->stopped, left);
    left -= stopped;
    double rest_of_pause = clamp(left - account->seen_waiting, account->paused - account->stopped);
    left -= rest_of_pause;
    double seen = clamp(left, LARGEST_SCALE * account->seen_waiting);
    left -= seen;
    return (struct scales){.running = ratio(account->running - account->sampled_by_perf, account->running),
                           .queued = ratio(queued, account->queued),
                           .stopped = ratio(stopped, account->stopped),
                           .rest_of_pause = ratio(rest_of_pause, account->paused - account->stopped),
                           .seen = ratio(seen, account->seen_waiting),
                           .unseen = ratio(left, account->idle)};
}

struct telling {
    const struct wall_ledger *ledger;
    wall_entry_visitor *visit;
    void *argument;
};

static void tell(const struct telling *telling, const struct life_step *step, enum wall_use use, double time,
                 const struct sighting *sighting) {
    struct wall_entry entry = {step->tid, step->period, time, use, sighting ? *sighting : (struct sighting){0}};
    if (time >= 1)
        telling->visit(telling->argument, &entry);
}

static void tell_step(void *argument, const struct life_step *step) {
    const struct telling *telling = argument;
    if (!coverage_overlap(telling->ledger->jvm->coverage, step->period))
        return;
    if (!step->stretch) {
        tell(telling, step, WALL_WAITING, (double)period_length(step->period), step->before);
        return;
    }
    struct scales scales = scales_of(&telling->ledger->accounts.items[step->thread]);
    struct parts parts = parts_of(step);
    double stopped = parts.stopped * scales.stopped + (parts.paused - parts.stopped) * scales.rest_of_pause;
    tell(telling, step, WALL_RUNNING, parts.running * scales.running, NULL);
    tell(telling, step, WALL_QUEUED, parts.queued * scales.queued, NULL);
    tell(telling, step, WALL_STOPPED, stopped, NULL);
    tell(telling, step, WALL_WAITING, parts.before * scales.seen, step->before);
    tell(telling, step, WALL_WAITING, parts.after * scales.seen, &step->stretch->sighting);
    tell(telling, step, WALL_WAITING, parts.idle * scales.unseen,
         &(struct sighting){ACTIVITY_WAITING, STACK_UNKNOWN, 0});
}

void wall_ledger_visit(const struct wall_ledger *ledger, wall_entry_visitor *visit, void *argument) {
    wall_walk(ledger->jvm, tell_step, &(struct telling){ledger, visit, argument});
}

struct counting {
    const struct coverage *coverage;
    bool only_locks;
    struct sampled_count count;
};

static void count_step(void *argument, const struct life_step *step) {
    struct counting *counting = argument;
    const struct sighting *sighting = step->stretch ? &step->stretch->sighting : step->before;
    if (counting->only_locks && sighting->activity != ACTIVITY_LOCKED_OUT)
        return;
    if (coverage_overlap(counting->coverage, step->period))
        sampled_count_add_period(&counting->count, period_common(step->period, coverage_extent(counting->coverage)));
}

struct sampled_count wall_ledger_count(const struct sampled_jvm *jvm, bool only_locks) {
    struct counting counting = {jvm->coverage, only_locks, {0}};
    wall_walk(jvm, count_step, &counting);
    return counting.count;
}
