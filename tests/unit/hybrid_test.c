/* An event that perf opens once for each kind of core, on recordings built here. */
#include "report/flame.h"
#include "report/summary.h"
#include "tests/unit/recording_builder.h"
#include "tests/unit/support.h"

struct opened {
    const char *name;
    struct perf_event_attr attr;
};

static void put_names(struct buffer *out, const struct opened *events, size_t count) {
    AUTO(buffer) struct buffer body = {0};
    BUFFER_APPEND(&body, uint64_t, PERF_FEATURE_EVENT_DESC, PAIR(count, 0));
    for (size_t i = 0; i < count; i++) {
        char name[64] = {0};
        snprintf(name, sizeof name, "%s", events[i].name);
        BUFFER_APPEND(&body, uint32_t, 0, sizeof name);
        buffer_append(&body, name, sizeof name);
    }
    put_record(out, PERF_USER_FEATURE, 0, (const uint64_t *)body.data, body.size / 8, NULL, 0);
}

/* The first event has 1 sample, the second 10, the third 100, and so on. */
static struct buffer record(const struct opened *events, size_t count) {
    struct buffer out = {0};
    BUFFER_APPEND(&out, uint64_t, PERF_FILE_MAGIC, PERF_PIPE_HEADER_SIZE);
    for (size_t i = 0; i < count; i++) {
        struct perf_event_attr attr = events[i].attr;
        attr.size = sizeof attr;
        attr.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID;
        uint64_t words[sizeof attr / 8 + 1] = {[sizeof attr / 8] = i + 1};
        memcpy(words, &attr, sizeof attr);
        put_record(&out, PERF_USER_ATTRIBUTE, 0, words, ARRAY_LENGTH(words), NULL, 0);
    }
    put_names(&out, events, count);
    put_name(&out, 0, 10, 10, "java", false);
    for (size_t i = 0, samples = 1; i < count; i++, samples *= 10)
        for (size_t left = samples; left; left--)
            put_record(&out, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, (uint64_t[]){i + 1, 1, PAIR(10, 10)}, 3, NULL,
                       0);
    return out;
}

#define RECORD(...)                                                                                                    \
    record((struct opened[]){__VA_ARGS__}, sizeof((struct opened[]){__VA_ARGS__}) / sizeof(struct opened))

static struct profile *open_profile(const struct buffer *recording) {
    struct error error;
    static const struct profile_options options = {.input = "test"};
    struct profile *profile =
        profile_create_from_bytes(&options, cursor_over(recording->data, recording->size), &error);
    assert_non_null(profile);
    return profile;
}

/* `warning` is NULL if there must be none. */
static void check(const struct buffer *recording, const char *event, unsigned samples, const char *warning) {
    AUTO(profile) struct profile *profile = open_profile(recording);
    AUTO_FREE char *text = NULL;
    assert_true(fold_to_text(&text, profile, (struct report_options){.selection.event = event}));
    AUTO_FREE char *expected = must_format("java;[unknown] %u\n", samples);
    assert_string_equal(text, expected);
    bool lacks_kernel = warning && strstr(warning, "using the event cycles:u");
    assert_int_equal(profile_warning_count(profile), (warning != NULL) + lacks_kernel);
    if (warning)
        assert_string_equal(profile_warning(profile, 0), warning);
}

TEST(both_kinds_of_core_count_as_one_and_each_can_be_chosen) {
    static const char *const names[][2] = {
        {"cpu_core/cycles/", "cpu_atom/cycles/"},     {"cpu_core/cycles/u", "cpu_atom/cycles/u"},
        {"cpu_core/cycles/P", "cpu_atom/cycles/P"},   {"cpu_core/cycles:ppp/", "cpu_atom/cycles:pp/"},
        {"cpu_core/cycles/:u", "cpu_atom/cycles/:u"}, {"cpu_core/cycles,period=9/", "cpu_atom/cycles,period=9/"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(names); i++) {
        AUTO(buffer) struct buffer recording = RECORD({.name = names[i][0]}, {.name = names[i][1]});
        check(&recording, NULL, 11, NULL);
        check(&recording, "cycles", 11, NULL);
        check(&recording, "cpu_core/cycles/", 1, NULL);
        check(&recording, "cpu_atom/cycles/", 10, NULL);
        check(&recording, names[i][1], 10, NULL);
    }
}

TEST(arms_three_kinds_of_core_count_as_one) {
    AUTO(buffer)
    struct buffer recording = RECORD({.name = "armv8_cortex_a55/cycles/"}, {.name = "armv8_cortex_a78/cycles/"},
                                     {.name = "armv9_cortex_x2/cycles/"});
    check(&recording, NULL, 111, NULL);
    check(&recording, "cycles", 111, NULL);
    check(&recording, "armv8_cortex_a78/cycles/", 10, NULL);
}

TEST(events_with_one_name_count_as_one_if_their_attributes_name_different_cores) {
    AUTO(buffer) struct buffer recording = RECORD({"mine", {.config = 4ULL << 32}}, {"mine", {.config = 10ULL << 32}});
    check(&recording, NULL, 11, NULL);
    check(&recording, "mine", 11, NULL);
}

TEST(different_events_stay_apart) {
    AUTO(buffer)
    struct buffer recording = RECORD({.name = "cpu_core/cycles/"}, {.name = "cpu_core/instructions/"},
                                     {.name = "cpu_atom/cycles/"}, {.name = "cpu_atom/instructions/"});
    check(&recording, NULL, 101, "using the event cycles; choose among cycles, instructions with --event");
    check(&recording, "instructions", 1010, NULL);
}

TEST(user_and_kernel_time_stay_apart) {
    AUTO(buffer)
    struct buffer recording =
        RECORD({"cpu_core/cycles/u", {.exclude_kernel = 1}}, {"cpu_atom/cycles/k", {.exclude_user = 1}},
               {"cpu_atom/cycles/u", {.exclude_kernel = 1}}, {"cpu_core/cycles:k/", {.exclude_user = 1}});
    check(&recording, NULL, 101, "using the event cycles:u; choose among cycles:u, cycles:k with --event");
    check(&recording, "cycles:k", 1010, NULL);
}

TEST(the_same_core_twice_and_units_that_are_no_cores_stay_apart) {
    AUTO(buffer) struct buffer twice = RECORD({.name = "cpu_core/cycles/"}, {.name = "cpu_core/cycles/P"});
    check(&twice, NULL, 1,
          "using the event cpu_core/cycles/; choose among cpu_core/cycles/, cpu_core/cycles/P with --event");
    AUTO(buffer) struct buffer others = RECORD({.name = "ibs_op//"}, {.name = "ibs_fetch//"});
    check(&others, NULL, 1, "using the event ibs_op//; choose among ibs_op//, ibs_fetch// with --event");
}

TEST(the_summary_and_the_flame_page_count_each_sample_once) {
    AUTO(buffer) struct buffer recording = RECORD({.name = "cpu_core/cycles/"}, {.name = "cpu_atom/cycles/"});
    AUTO(profile) struct profile *profile = open_profile(&recording);
    AUTO_FREE char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    summary_write(out, profile, &(struct screen){0});
    struct error error;
    assert_true(flame_write(out, profile, NULL, &(struct report_options){0}, &(struct flame_options){0}, &error));
    fclose(out);
    assert_contains(text, "perf-jvm: 11 samples");
    assert_int_equal(profile_outline(profile)->sample_count, 11);
    assert_int_equal(profile_warning_count(profile), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_kinds_of_core_count_as_one_and_each_can_be_chosen),
        cmocka_unit_test(arms_three_kinds_of_core_count_as_one),
        cmocka_unit_test(events_with_one_name_count_as_one_if_their_attributes_name_different_cores),
        cmocka_unit_test(different_events_stay_apart),
        cmocka_unit_test(user_and_kernel_time_stay_apart),
        cmocka_unit_test(the_same_core_twice_and_units_that_are_no_cores_stay_apart),
        cmocka_unit_test(the_summary_and_the_flame_page_count_each_sample_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
