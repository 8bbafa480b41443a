/* A wait that does not change is not written, so it ends at the thread's next stretch, or else at the last tick. */
#include "profile/source/wall_walk.h"

#include "base/cleanup.h"

struct followed {
    uint32_t tid;
    uint64_t since; /* the end of its last stretch */
    struct sighting sighting;
};

struct walk {
    life_step_visitor *visit;
    void *argument;
    VECTOR(struct followed) threads;
    size_t first_current; /* those before it are of an earlier run of ticks */
    struct map alive;     /* by tid, to the thread's number plus 1 */
    uint64_t last_tick;
};

static void walk_deinit(struct walk *walk) {
    free(walk->threads.items);
    map_deinit(&walk->alive);
}

static void hold_wait(const struct walk *walk, size_t number, uint64_t until) {
    const struct followed *thread = &walk->threads.items[number];
    if (sighting_is_wait(&thread->sighting) && until > thread->since)
        walk->visit(walk->argument,
                    &(struct life_step){number, thread->tid, {thread->since, until}, NULL, &thread->sighting});
}

static void end_run(struct walk *walk) {
    for (size_t i = walk->first_current; i < walk->threads.count; i++)
        hold_wait(walk, i, walk->last_tick);
    walk->first_current = walk->threads.count;
    map_deinit(&walk->alive);
}

static void take_stretch(struct walk *walk, const struct stretch *stretch, uint64_t time) {
    if ((stretch->ago + stretch->length) * MICROSECOND > time)
        return;
    struct period period = {.until = time - stretch->ago * MICROSECOND};
    period.from = period.until - stretch->length * MICROSECOND;
    union map_value *known = must_insert(&walk->alive, stretch->tid);
    bool is_new = !known->number;
    if (is_new) {
        vector_push(&walk->threads, (struct followed){.tid = stretch->tid});
        known->number = walk->threads.count;
    }
    size_t number = known->number - 1;
    struct followed *thread = &walk->threads.items[number];
    hold_wait(walk, number, period.from);
    walk->visit(walk->argument,
                &(struct life_step){number, stretch->tid, period, stretch, is_new ? NULL : &thread->sighting});
    thread->since = period.until;
    thread->sighting = stretch->sighting;
    if (stretch->sighting.activity == ACTIVITY_ENDED)
        map_remove(&walk->alive, stretch->tid);
}

void wall_walk(const struct sampled_jvm *jvm, life_step_visitor *visit, void *argument) {
    AUTO(walk) struct walk walk = {.visit = visit, .argument = argument};
    for (struct sampled_records records = sampled_jvm_records(jvm); sampled_records_next(&records);) {
        if (records.record.common.id != SIDECAR_TICK)
            continue;
        if (records.record.numbers[0])
            end_run(&walk);
        for (struct stretch stretch; sampling_next_stretch(&records.record.rest, &stretch);)
            take_stretch(&walk, &stretch, records.time);
        walk.last_tick = records.time;
    }
    end_run(&walk);
}
