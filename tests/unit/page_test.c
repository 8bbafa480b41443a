/* The page's entries where there are more samples than it keeps times for. */
#include "report/page/side.h"
#include "tests/unit/recording_builder.h"
#include "tests/unit/support.h"

enum { THREADS = 2, MILLISECONDS = 800000 };

/* Each thread has a sample in each of `count` steps of `gap` nanoseconds. */
static struct buffer record(uint32_t threads, uint64_t count, uint64_t gap) {
    struct buffer out = {0};
    BUFFER_APPEND(&out, uint64_t, PERF_FILE_MAGIC, PERF_PIPE_HEADER_SIZE);
    struct perf_event_attr attr = {.size = sizeof attr,
                                   .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME};
    uint64_t words[sizeof attr / 8 + 1] = {[sizeof attr / 8] = 1};
    memcpy(words, &attr, sizeof attr);
    put_record(&out, PERF_USER_ATTRIBUTE, 0, words, ARRAY_LENGTH(words), NULL, 0);
    for (uint32_t tid = 10; tid < 10 + threads; tid++) {
        AUTO_FREE char *name = must_format("worker-%u", tid);
        put_name(&out, 0, 10, tid, name, false);
    }
    for (uint64_t time = 1; time <= count; time++)
        for (uint64_t tid = 10; tid < 10 + threads; tid++)
            put_record(&out, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, (uint64_t[]){1, PAIR(10, tid), time * gap}, 3,
                       NULL, 0);
    return out;
}

TEST(coarser_steps_keep_each_sample_in_its_thread_and_time) {
    AUTO(buffer) struct buffer recording = record(THREADS, MILLISECONDS, 1000000);
    struct error error;
    static const struct profile_options input = {.input = "test"};
    AUTO(profile)
    struct profile *profile = profile_create_from_bytes(&input, cursor_over(recording.data, recording.size), &error);
    assert_non_null(profile);
    AUTO(page_tables) struct page_tables tables;
    page_tables_init(&tables);
    static const struct report_options options;
    AUTO(page_side) struct page_side side;
    assert_true(page_side_init(&side, &tables, profile, &options, &error));
    assert_int_equal(side.step, 2);
    assert_int_equal(side.tally.stacks.count, 1);

    enum { STEP = 100, STEPS = MILLISECONDS / STEP };
    page_side_settle(&side, STEP, (uint32_t[]){7});
    assert_int_equal(side.entries.count, THREADS * STEPS);
    for (size_t i = 0; i < side.entries.count; i++) {
        struct page_entry expected = {7, (uint32_t)(i / STEPS), i % STEPS, STEP};
        assert_memory_equal(&side.entries.items[i], &expected, sizeof expected);
    }
}

TEST(a_day_keeps_its_minutes_however_many_entries_that_takes) {
    AUTO(buffer) struct buffer recording = record(1100, 1440, 60 * UINT64_C(1000000000));
    struct error error;
    static const struct profile_options input = {.input = "test"};
    AUTO(profile)
    struct profile *profile = profile_create_from_bytes(&input, cursor_over(recording.data, recording.size), &error);
    assert_non_null(profile);
    AUTO(page_tables) struct page_tables tables;
    page_tables_init(&tables);
    static const struct report_options options;
    AUTO(page_side) struct page_side side;
    assert_true(page_side_init(&side, &tables, profile, &options, &error));
    assert_int_equal(side.step, 60000);
    assert_int_equal(side.entries.count, 1100 * 1440);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(coarser_steps_keep_each_sample_in_its_thread_and_time),
        cmocka_unit_test(a_day_keeps_its_minutes_however_many_entries_that_takes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
