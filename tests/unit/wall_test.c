/* The records of waits, and how a thread's time is divided. */
#include "tests/unit/support.h"

#include "agent/sampling/budget.h"
#include "format/agent_options.h"
#include "profile/source/wall_ledger.h"
#include "tests/unit/jitdump_builder.h"

enum { TID = 7, FIRST = STACK_FIRST_STORED, SECOND_STACK };

#define START (1000 * SECOND)

static struct stretch random_stretch(uint64_t *seed) {
    struct stretch stretch = {.tid = (uint32_t)random_below(seed, 1 << 22), .ago = random_below(seed, 1 << 20)};
    stretch.length = random_below(seed, UINT64_C(2) << random_below(seed, 40));
    stretch.running = random_below(seed, 1 << 20);
    stretch.queued = random_below(seed, 1 << 20);
    stretch.paused = random_below(seed, stretch.length + 1);
    stretch.sighting.activity = (enum activity)random_below(seed, ACTIVITY_COUNT);
    if (sighting_is_wait(&stretch.sighting))
        stretch.sighting.stack = (uint32_t)random_below(seed, UINT32_MAX);
    if (stretch.sighting.activity == ACTIVITY_LOCKED_OUT)
        stretch.sighting.lock_class = (uint32_t)random_below(seed, UINT32_MAX);
    return stretch;
}

TEST(a_stretch_is_read_as_it_was_written_and_never_from_less) {
    uint64_t seed = 13;
    for (int round = 0; round < 2000; round++) {
        AUTO(buffer) struct buffer written = {0};
        AUTO(buffer) struct buffer again = {0};
        struct stretch stretch = random_stretch(&seed), read;
        sampling_append_stretch(&written, &stretch);
        struct cursor whole = cursor_over(written.data, written.size);
        assert_true(sampling_next_stretch(&whole, &read));
        assert_int_equal(cursor_left(&whole), 0);
        assert_int_equal(read.length, stretch.length);
        assert_int_equal(read.sighting.stack, stretch.sighting.stack);
        sampling_append_stretch(&again, &read);
        assert_int_equal(again.size, written.size);
        assert_memory_equal(again.data, written.data, written.size);
        struct cursor cut = cursor_over(written.data, 1 + random_below(&seed, written.size - 1));
        assert_false(sampling_next_stretch(&cut, &read));
        assert_true(cut.overrun);
    }
}

TEST(pauses_are_read_as_they_were_written) {
    AUTO(buffer) struct buffer out = {0};
    uint64_t end = 100;
    sampling_append_pause(&out, &end, (struct period){100, 130});
    sampling_append_pause(&out, &end, (struct period){1000, 5000});
    struct cursor rest = cursor_over(out.data, out.size);
    struct period pause;
    end = 100;
    assert_true(sampling_next_pause(&rest, &end, &pause));
    assert_true(sampling_next_pause(&rest, &end, &pause));
    assert_int_equal(pause.from, 1000);
    assert_int_equal(pause.until, 5000);
    assert_false(sampling_next_pause(&rest, &end, &pause));
    assert_false(rest.overrun);
}

static struct sampling_wishes wishes_of(const char *text) {
    AUTO(agent_options) struct agent_options options;
    struct error error;
    assert_true(agent_options_init(&options, text, &error));
    return options.sampling;
}

TEST(intervals_have_units_and_defaults) {
    assert_int_equal(wishes_of("wall").wall_interval, 50 * MILLISECOND);
    assert_int_equal(wishes_of(" WALL = 2 S ").wall_interval, 2 * SECOND);
    assert_int_equal(wishes_of("lock").wall_interval, 50 * MILLISECOND);
    assert_int_equal(wishes_of("wall=1500us,lock").wall_interval, 1500 * MICROSECOND);
    assert_int_equal(wishes_of("wall=10ms,wall").wall_interval, 10 * MILLISECOND);
    assert_int_equal(wishes_of("live").alloc_interval, 512 << 10);
    static const char *const wrong[] = {
        "wall=50", "wall=0ms", "wall=999us", "wall=11s", "wall=-5ms", "alloc=2G", "wall=18446744073709551617ms"};
    for (size_t i = 0; i < ARRAY_LENGTH(wrong); i++) {
        AUTO(agent_options) struct agent_options options;
        struct error error;
        assert_false(agent_options_init(&options, wrong[i], &error));
        assert_non_null(strstr(error.text, "such as") ?: strstr(error.text, "with its unit"));
    }
}

TEST(a_budget_keeps_any_costs_to_its_share) {
    uint64_t seed = 5, now = START, spent = 0, cost = 0;
    struct budget budget = budget_begin(25, 40 * MILLISECOND, now);
    for (int i = 0; i < 10000; i++) {
        assert_true(spent <= (now - START) / 25 + 40 * MILLISECOND);
        cost = random_below(&seed, 30 * MILLISECOND);
        spent += cost;
        now += cost;
        budget_spend(&budget, cost, now);
        now += budget_rest(&budget) + random_below(&seed, MILLISECOND);
    }
    assert_true(spent > (now - START) / 26);
}

/* One thread's sidecar. Times are milliseconds from START. */
struct story {
    struct buffer sidecar;
    bool has_ticks;
};

static void tell(struct story *story, uint64_t end, const struct stretch *in_milliseconds) {
    struct buffer *out = &story->sidecar;
    if (!out->size) {
        struct jitdump_header header = {
            .magic = SIDECAR_MAGIC, .version = 1, .total_size = 56, .pid = 1, .timestamp = 1};
        buffer_append(out, &header, sizeof header);
        buffer_append(out, &(struct sidecar_state){0}, sizeof(struct sidecar_state));
    }
    size_t offset = record_begin(out, SIDECAR_TICK, START + end * MILLISECOND);
    buffer_append_varint(out, !story->has_ticks);
    story->has_ticks = true;
    if (in_milliseconds) {
        const struct stretch *given = in_milliseconds;
        sampling_append_stretch(out, &(struct stretch){TID, 0, 1000 * given->length, 1000 * given->running,
                                                       1000 * given->queued, 1000 * given->paused, given->sighting});
    }
    record_end(out, offset, 0);
}

/* In milliseconds. */
struct totals {
    const struct coverage *coverage;
    double by_use[WALL_STOPPED + 1], by_stack[SECOND_STACK + 1];
};

static void add_entry(void *argument, const struct wall_entry *entry) {
    struct totals *totals = argument;
    double covered = (double)coverage_overlap(totals->coverage, entry->period) / (double)period_length(entry->period);
    totals->by_use[entry->use] += covered * entry->time / MILLISECOND;
    if (entry->use == WALL_WAITING)
        totals->by_stack[entry->sighting.stack] += covered * entry->time / MILLISECOND;
}

/* Ends the story. */
static struct totals divide(struct story *story, uint64_t from, uint64_t until) {
    AUTO(store) struct store store;
    store_init(&store);
    AUTO(buffer) struct buffer bytes = {0};
    put_header(&bytes, 1, 1);
    struct coverage coverage = {&(struct period){START + from * MILLISECOND, START + until * MILLISECOND}, 1, 1};
    struct sampled_jvm jvm = {.coverage = &coverage};
    jvm.dump = dump_index_create_from_bytes(&store, "dump", cursor_over(bytes.data, bytes.size),
                                            cursor_over(story->sidecar.data, story->sidecar.size),
                                            &(struct dump_clock){.is_monotonic = true});
    AUTO(wall_ledger) struct wall_ledger ledger;
    wall_ledger_init(&ledger, &jvm);
    struct totals totals = {.coverage = &coverage};
    wall_ledger_visit(&ledger, add_entry, &totals);
    dump_index_destroy(jvm.dump);
    buffer_deinit(&story->sidecar);
    totals.coverage = NULL;
    return totals;
}

#define SLEEPS(stack) ((struct sighting){ACTIVITY_SLEEPING, stack, 0})

TEST(an_unchanged_wait_lasts_to_the_last_tick_and_is_cut_to_the_recording) {
    struct story story = {0};
    tell(&story, 10, &(struct stretch){.length = 10, .sighting = SLEEPS(FIRST)});
    tell(&story, 9000, NULL);
    assert_float_equal(divide(&story, 5000, 20000).by_stack[FIRST], 4000, 0.01);
}

TEST(time_between_two_runs_of_ticks_is_not_counted) {
    struct story story = {0};
    tell(&story, 10, &(struct stretch){.length = 10, .sighting = SLEEPS(FIRST)});
    tell(&story, 1000, NULL);
    story.has_ticks = false;
    tell(&story, 5010, &(struct stretch){.length = 10, .sighting = SLEEPS(SECOND_STACK)});
    tell(&story, 5500, NULL);
    struct totals totals = divide(&story, 0, 20000);
    assert_float_equal(totals.by_stack[FIRST], 1000, 0.01);
    assert_float_equal(totals.by_stack[SECOND_STACK], 500, 0.01);
}

TEST(a_wait_for_a_cpu_that_is_counted_late_is_no_other_wait) {
    struct story story = {0};
    tell(&story, 50, &(struct stretch){.length = 50, .running = 10});
    tell(&story, 100, &(struct stretch){.length = 50, .running = 10, .queued = 80});
    tell(&story, 400, &(struct stretch){.length = 300, .running = 50, .paused = 250});
    struct totals totals = divide(&story, 0, 20000);
    assert_float_equal(totals.by_use[WALL_RUNNING], 70, 0.01);
    assert_float_equal(totals.by_use[WALL_QUEUED], 80, 0.01);
    assert_float_equal(totals.by_use[WALL_STOPPED], 250, 0.01);
    assert_float_equal(totals.by_use[WALL_WAITING], 0, 0.01);
}

TEST(waiting_that_no_sample_met_is_given_to_no_stack) {
    struct story story = {0};
    tell(&story, 2, &(struct stretch){.length = 2, .running = 2, .sighting = SLEEPS(FIRST)});
    tell(&story, 4, &(struct stretch){.length = 2, .running = 2});
    tell(&story, 1004, &(struct stretch){.length = 1000, .running = 500});
    struct totals totals = divide(&story, 0, 20000);
    assert_float_equal(totals.by_stack[FIRST], 12, 0.01);
    assert_float_equal(totals.by_stack[STACK_UNKNOWN], 488, 0.01);
}

/* What a thread does at this millisecond: it waits long, runs, waits briefly and runs again. */
static struct sighting phase_at(uint64_t time) {
    time %= 220;
    if (time < 100)
        return SLEEPS(FIRST);
    return time >= 150 && time < 170 ? SLEEPS(SECOND_STACK) : (struct sighting){0};
}

TEST(a_short_wait_between_runs_gets_its_share_beside_a_long_one) {
    enum { LENGTH = 220 * 5000 };
    struct story story = {0};
    uint64_t seed = 3, time = 0;
    while (time < LENGTH) {
        struct stretch stretch = {.length = 25 + random_below(&seed, 51)};
        for (uint64_t i = 0; i < stretch.length; i++)
            stretch.running += !phase_at(time + i).stack;
        time += stretch.length;
        stretch.sighting = phase_at(time);
        if (stretch.running)
            tell(&story, time, &stretch);
    }
    struct totals totals = divide(&story, 0, LENGTH);
    assert_float_equal(totals.by_stack[FIRST] / LENGTH, 100.0 / 220, 0.005);
    assert_float_equal(totals.by_stack[SECOND_STACK] / LENGTH, 20.0 / 220, 0.005);
    assert_float_equal((totals.by_use[WALL_WAITING] + totals.by_use[WALL_RUNNING]) / LENGTH, 1, 0.001);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stretch_is_read_as_it_was_written_and_never_from_less),
        cmocka_unit_test(pauses_are_read_as_they_were_written),
        cmocka_unit_test(intervals_have_units_and_defaults),
        cmocka_unit_test(a_budget_keeps_any_costs_to_its_share),
        cmocka_unit_test(an_unchanged_wait_lasts_to_the_last_tick_and_is_cut_to_the_recording),
        cmocka_unit_test(time_between_two_runs_of_ticks_is_not_counted),
        cmocka_unit_test(a_wait_for_a_cpu_that_is_counted_late_is_no_other_wait),
        cmocka_unit_test(waiting_that_no_sample_met_is_given_to_no_stack),
        cmocka_unit_test(a_short_wait_between_runs_gets_its_share_beside_a_long_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
