/* The list that "record -e" takes, and the periods in which a recording was on. */
#include "capture/event_list.h"

#include "capture/perf/gate.h"
#include "tests/unit/support.h"

static void check(const char *text, const char *names, const char *perf_names, const char *options,
                  bool needs_default) {
    AUTO(event_list) struct event_list list = {0};
    struct error error;
    assert_true(event_list_add(&list, text, &error));
    assert_string_equal(buffer_text(&list.names), names);
    assert_string_equal(buffer_text(&list.perf_names), perf_names);
    AUTO(buffer) struct buffer appended = {0};
    event_list_append_options(&list, false, false, &appended);
    AUTO_FREE char *expected = must_format("quiet,pauses%s", options);
    assert_string_equal(buffer_text(&appended), expected);
    assert_int_equal(event_list_needs_agent(&list), *options != 0);
    assert_int_equal(event_list_needs_default(&list), needs_default);
}

TEST(our_names_become_options_and_bring_cpu_samples) {
    check("cpu", "cpu", "", "", true);
    check(" Lock ,\tWALL = 10ms,, ", "lock,wall", "", ",wall=10ms,lock", true);
    check("alloc=64K,all", "alloc,cpu,wall,lock,live", "", ",wall,lock,alloc=64K,live", true);
    check("page-faults,live", "page-faults,live", "page-faults", ",live", true);
    check("wall,task-clock:u", "wall,task-clock:u", "task-clock:u", ",wall", false);
}

TEST(perfs_names_stay_as_they_were_written) {
    const char *const lists[] = {"page-faults",           "{cycles,wall}:S",      "cpu/event=0x3c,lock,umask=0/u,cs",
                                 "lock:contention_begin", "mem:0x10/8:w,cs/all/", "{a/b,c/,d},E"};
    for (size_t i = 0; i < ARRAY_LENGTH(lists); i++)
        check(lists[i], lists[i], lists[i], "", false);
    check("mem:0x10/8,wall,cs/period=1/", "mem:0x10/8,wall,cs/period=1/", "mem:0x10/8,cs/period=1/", ",wall", true);
}

TEST(slips_are_refused_with_the_cure) {
    const char *const cases[][2] = {{" , ", "name an event"},
                                    {"lock=1ms", "only wall and alloc take a value"},
                                    {"all=1", "only wall and alloc take a value"},
                                    {"wall=soon", "wall=soon"},
                                    {"alloc=0", "alloc=0"},
                                    {"lock-holder", "is recorded with \"lock\""}};
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        AUTO(event_list) struct event_list list = {0};
        struct error error;
        assert_false(event_list_add(&list, cases[i][0], &error));
        assert_contains(error.text, cases[i][1]);
    }
}

TEST(the_agents_options_count_after_the_list) {
    AUTO(event_list) struct event_list list = {0};
    struct error error;
    assert_true(event_list_add(&list, "page-faults", &error));
    event_list_add_agent_options(&list, "thread=wall,dir=/a/lock, Alloc=1M,events=all");
    assert_string_equal(buffer_text(&list.names), "page-faults,alloc");
    assert_true(event_list_needs_default(&list));
}

/* Whole events, joined at random, must come apart again. */
TEST(any_list_is_split_where_it_was_joined) {
    static const char *const perfs[] = {"cs", "a/wall,b=1/u", "{lock,c/d,all/}:S", "mem:0x8/4", "sched:x"};
    uint64_t seed = 13;
    for (int round = 0; round < 2000; round++) {
        AUTO(buffer) struct buffer text = {0}, expected = {0};
        bool has_wall = false;
        for (size_t left = 1 + random_below(&seed, 6); left; left--) {
            bool is_wall = !random_below(&seed, 4);
            const char *event = is_wall ? "wAll" : perfs[random_below(&seed, ARRAY_LENGTH(perfs))];
            buffer_printf(&text, random_below(&seed, 2) ? "%s," : " %s , ", event);
            if (!is_wall)
                buffer_printf(&expected, "%s%s", expected.size ? "," : "", event);
            has_wall |= is_wall;
        }
        AUTO(event_list) struct event_list list = {0};
        struct error error;
        assert_true(event_list_add(&list, buffer_text(&text), &error));
        assert_string_equal(buffer_text(&list.perf_names), buffer_text(&expected));
        assert_int_equal(event_list_needs_agent(&list), has_wall);
    }
}

TEST(any_text_is_taken_or_refused_with_a_reason) {
    static const char *const pieces[] = {",", "/", "{", "}", "=", " ", "wall", "all", "alloc", "1", "ms", "x", "%"};
    uint64_t seed = 14;
    AUTO(buffer) struct buffer text = {0};
    for (int round = 0; round < 5000; round++) {
        AUTO(event_list) struct event_list list = {0};
        struct error error = {0};
        if (event_list_add(&list, random_text(&seed, &text, pieces, ARRAY_LENGTH(pieces), 8), &error))
            assert_true(list.names.size);
        else
            assert_true(*error.text);
    }
}

static void check_openings(const struct gate *gate, struct period whole, const char *expected) {
    AUTO(buffer) struct buffer text = {0};
    gate_append_openings(gate, whole, &text);
    assert_string_equal(buffer_text(&text), expected);
}

TEST(a_recording_is_on_while_its_gate_is_open) {
    check_openings(&(struct gate){0}, (struct period){5, 9}, "5 9");
    char folder[] = "any";
    struct period openings[] = {{0, 10}, {20, 30}, {40, UINT64_MAX}};
    struct gate gate = {.folder = folder, .openings = {openings, ARRAY_LENGTH(openings), 0}};
    check_openings(&gate, (struct period){5, 50}, "5 10 20 30 40 50");
    check_openings(&gate, (struct period){10, 20}, "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(our_names_become_options_and_bring_cpu_samples),
        cmocka_unit_test(perfs_names_stay_as_they_were_written),
        cmocka_unit_test(slips_are_refused_with_the_cure),
        cmocka_unit_test(the_agents_options_count_after_the_list),
        cmocka_unit_test(any_list_is_split_where_it_was_joined),
        cmocka_unit_test(any_text_is_taken_or_refused_with_a_reason),
        cmocka_unit_test(a_recording_is_on_while_its_gate_is_open),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
