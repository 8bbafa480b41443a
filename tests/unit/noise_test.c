/* A comparison's verdict "within noise", against threads whose samples are drawn by chance at a known rate. */
#include "base/clock.h"
#include "profile/pack/packer.h"
#include "report/table.h"
#include "tests/unit/support.h"

/* Each thread is there for some turns, of one interval each, and is running in a hundredth of them. */
struct drawing {
    uint64_t seed, interval;
    uint32_t thread_count, turn_count;
    struct catalog *catalog;
};

static void draw_samples(void *argument, UNUSED struct profile *profile, const struct sample_visitor *visitor) {
    struct drawing *drawing = argument;
    struct frame frame = frame_mark(0);
    const struct place *place = &(struct place){.frames = {&frame, 1}};
    struct sample sample = {.event = visitor->event, .weight = drawing->interval, .stack = {&place, 1, true}};
    for (sample.thread.id = 0; sample.thread.id < drawing->thread_count; sample.thread.id++) {
        AUTO_FREE char *name = must_format("thread %u", sample.thread.id);
        sample.thread.name = store_string(&drawing->catalog->store, name);
        for (uint32_t i = 0; i < drawing->turn_count; i++)
            if (!random_below(&drawing->seed, 100))
                visitor->visit(visitor->argument, &sample);
    }
}

static struct profile *draw(struct drawing drawing) {
    AUTO(catalog) struct catalog catalog;
    catalog_init(&catalog);
    drawing.catalog = &catalog;
    catalog_add_event(&catalog, (struct sample_event){"cpu-clock", "cpu", "nanoseconds", .is_cpu = true});
    AUTO(buffer) struct buffer pack = {0};
    packer_append(&pack, NULL, &catalog, &(struct profile_packing){.visit = draw_samples, .argument = &drawing});
    return profile_create_from_bytes(&(struct profile_options){.input = "test"}, cursor_over(pack.data, pack.size),
                                     &(struct error){0});
}

/* How many threads are said to have changed. The base has half the rate, and about 50 samples of each. */
static size_t count_changed(uint32_t thread_count, uint32_t percent_of_base, bool weighs_samples) {
    AUTO(profile) struct profile *base = draw((struct drawing){1, 2 * MILLISECOND, thread_count, .turn_count = 5000});
    AUTO(profile)
    struct profile *now = draw((struct drawing){2, MILLISECOND, thread_count, .turn_count = 100 * percent_of_base});
    struct report_options report = {.selection.weighs_samples = weighs_samples};
    struct table_options options = {.key = BY_THREAD};
    AUTO(table) struct table table;
    assert_true(table_init(&table, now, base, &report, &options, &(struct error){0}));
    assert_int_equal(table.rows.count, thread_count);
    size_t changed = 0;
    vector_for_each (row, &table.rows) {
        changed += !table_is_noise(row->total);
    }
    return changed;
}

/* 0.27% of a normal distribution lie beyond three standard deviations, 1.2% beyond 2.5, and 0.05% beyond 3.5. */
TEST(chance_alone_is_called_a_change_about_three_times_in_a_thousand) {
    assert_in_range(count_changed(5000, 100, false), 7, 30);
    assert_in_range(count_changed(5000, 100, true), 7, 30);
}

TEST(a_doubling_is_nearly_always_called_a_change) {
    assert_in_range(count_changed(200, 200, false), 190, 200);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(chance_alone_is_called_a_change_about_three_times_in_a_thousand),
        cmocka_unit_test(a_doubling_is_nearly_always_called_a_change),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
