/* The parts of the JFR writer that real recordings do not reach. */
#include <endian.h>

#include "base/cleanup.h"
#include "format/jfr_names.h"
#include "format/jfr_wire.h"
#include "report/jfr_sorter.h"
#include "report/jfr_stacks.h"
#include "tests/unit/recording_builder.h"
#include "tests/unit/support.h"

TEST(a_ninth_byte_holds_eight_bits) {
    AUTO(buffer) struct buffer out = {0};
    jfr_put_number(&out, 300);
    jfr_put_number(&out, UINT64_MAX);
    assert_int_equal(out.size, 11);
    assert_memory_equal(out.data, "\xac\x02\xff\xff\xff\xff\xff\xff\xff\xff\xff", 11);
}

TEST(an_events_size_counts_its_own_bytes) {
    static const size_t sizes[][2] = {{126, 127}, {127, 129}, {16381, 16383}, {16382, 16385}};
    for (size_t i = 0; i < ARRAY_LENGTH(sizes); i++) {
        AUTO(buffer) struct buffer body = {0};
        while (body.size < sizes[i][0])
            buffer_append_byte(&body, 0);
        AUTO(buffer) struct buffer out = {0};
        jfr_put_event(&out, &body);
        assert_int_equal(out.size, sizes[i][1]);
        AUTO(buffer) struct buffer size = {0};
        jfr_put_number(&size, out.size);
        assert_memory_equal(out.data, size.data, size.size);
    }
}

TEST(names_take_the_jvms_forms) {
    static const char *const classes[][2] = {
        {"pkg.Outer$Inner", "pkg/Outer$Inner"}, {"int[][]", "[[I"}, {"a.B[]", "[La/B;"}, {"", "?"}, {"[a;", "?a:"}};
    static const char *const lists[][2] = {{"(java.lang.String[], int)", "([Ljava/lang/String;I)L;"},
                                           {"()", "()L;"},
                                           {"(cut", "()L;"},
                                           {"(a(1), , [])", "(La(1?;L?;[L?;)L;"}};
    AUTO(buffer) struct buffer out = {0};
    for (size_t i = 0; i < ARRAY_LENGTH(classes); i++) {
        buffer_clear(&out);
        jfr_names_append_class(&out, classes[i][0], strlen(classes[i][0]));
        assert_string_equal(buffer_text(&out), classes[i][1]);
    }
    for (size_t i = 0; i < ARRAY_LENGTH(lists); i++) {
        buffer_clear(&out);
        jfr_names_append_descriptor(&out, lists[i][0]);
        assert_string_equal(buffer_text(&out), lists[i][1]);
    }
}

enum { MOST_EVENTS = 5000 };

struct taken {
    uint64_t last_ticks;
    size_t count;
    bool has[MOST_EVENTS]; /* by the event's amount */
};

static bool take(void *argument, const struct jfr_event *event, UNUSED struct error *error) {
    struct taken *taken = argument;
    assert_true(event->ticks >= taken->last_ticks);
    assert_false(taken->has[event->amount]);
    taken->last_ticks = event->ticks;
    taken->has[event->amount] = true;
    taken->count++;
    return true;
}

static bool sort(size_t count, size_t most_held, struct taken *taken, struct error *error) {
    AUTO(jfr_sorter) struct jfr_sorter sorter = {.most_held = most_held};
    uint64_t seed = count;
    for (size_t i = 0; i < count; i++) {
        jfr_sorter_add(&sorter, &(struct jfr_event){.ticks = random_below(&seed, 2000), .amount = i});
        assert_true(sorter.held.count <= most_held);
    }
    return jfr_sorter_drain(&sorter, take, taken, error);
}

TEST(the_sorter_gives_each_event_once_and_in_order_however_few_it_holds) {
    static const size_t counts[] = {0, 1, 512, 1024, 1025, MOST_EVENTS};
    static const size_t limits[] = {7, 512, 1024, 1500};
    for (size_t i = 0; i < ARRAY_LENGTH(counts); i++) {
        for (size_t j = 0; j < ARRAY_LENGTH(limits); j++) {
            struct taken taken = {0};
            struct error error;
            assert_true(sort(counts[i], limits[j], &taken, &error));
            assert_int_equal(taken.count, counts[i]);
        }
    }
}

TEST(the_sorter_names_the_folder_that_it_cannot_use) {
    setenv("TMPDIR", "/dev/null/folder", true);
    struct taken taken = {0};
    struct error error;
    bool is_sorted = sort(100, 10, &taken, &error);
    unsetenv("TMPDIR");
    assert_false(is_sorted);
    assert_int_equal(taken.count, 0);
    assert_contains(error.text, "cannot create a temporary file in /dev/null/folder");
}

static uint64_t header_field(const char *chunk, size_t offset) {
    uint64_t value;
    memcpy(&value, chunk + offset, sizeof value);
    return be64toh(value);
}

TEST(chunks_of_events_at_one_time_start_at_different_times) {
    enum { CHUNKS = 5, START = 1000, SIZE_OFFSET = 8, START_OFFSET = 32, DURATION_OFFSET = 40 };
    AUTO_FREE char *bytes = NULL;
    size_t size;
    FILE *out = open_memstream(&bytes, &size);
    AUTO(jfr_constants) struct jfr_constants constants = {0};
    AUTO(jfr_writer) struct jfr_writer writer;
    jfr_writer_init(&writer, out, &constants, START, 1);
    struct error error;
    for (int i = 0; i < CHUNKS; i++)
        assert_true(jfr_writer_add(&writer, &(struct jfr_event){.type = JFR_EXECUTION_SAMPLE}, &error));
    assert_true(jfr_writer_finish(&writer, &error));
    fclose(out);

    const char *chunk = bytes;
    for (uint64_t i = 0; i < CHUNKS; i++) {
        assert_string_equal(chunk, "FLR");
        assert_int_equal(header_field(chunk, START_OFFSET), START + i);
        assert_int_equal(header_field(chunk, DURATION_OFFSET), 1);
        chunk += header_field(chunk, SIZE_OFFSET);
    }
    assert_ptr_equal(chunk, bytes + size);
}

static uint64_t thread_id(struct jfr_stacks *stacks, uint32_t title, uint32_t name) {
    struct sample sample = {.process = {.title = title}, .thread = {42, name}};
    uint32_t constant = jfr_stacks_add_thread(stacks, &sample);
    const struct jfr_thread *thread = stacks->constants->pools[JFR_THREAD].values.entries.items[constant - 1].data;
    return thread->id;
}

TEST(a_thread_id_that_another_process_has_too_is_made_distinct) {
    AUTO(buffer) struct buffer recording = {0};
    put_recording_header(&recording, true);
    struct error error;
    static const struct profile_options input = {.input = "test"};
    AUTO(profile)
    struct profile *profile = profile_create_from_bytes(&input, cursor_over(recording.data, recording.size), &error);
    assert_non_null(profile);
    uint32_t first = profile_add_mark(profile, "first")->frames.items->name;
    uint32_t second = profile_add_mark(profile, "second")->frames.items->name;

    AUTO(jfr_constants) struct jfr_constants constants = {0};
    AUTO(jfr_stacks) struct jfr_stacks stacks = {.profile = profile, .constants = &constants};
    assert_int_equal(thread_id(&stacks, first, first), 42);
    assert_int_equal(thread_id(&stacks, second, first), 10000042);
    assert_int_equal(thread_id(&stacks, first, second), 42);
    assert_int_equal(thread_id(&stacks, second, second), 10000042);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_ninth_byte_holds_eight_bits),
        cmocka_unit_test(an_events_size_counts_its_own_bytes),
        cmocka_unit_test(names_take_the_jvms_forms),
        cmocka_unit_test(the_sorter_gives_each_event_once_and_in_order_however_few_it_holds),
        cmocka_unit_test(the_sorter_names_the_folder_that_it_cannot_use),
        cmocka_unit_test(chunks_of_events_at_one_time_start_at_different_times),
        cmocka_unit_test(a_thread_id_that_another_process_has_too_is_made_distinct),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
