/* Stacks are counted rightly also in a tree of over a million nodes, where they are known by their hash. */
#include "tests/unit/recording_builder.h"
#include "tests/unit/support.h"

enum { BITS = 14, STACKS = 1 << BITS, DEPTH = 100, IN_ZERO = 0x1001, IN_ONE = 0x2001 };

static void put_process(struct buffer *out, uint32_t pid, const char *name) {
    put_name(out, 1, pid, pid, name, true);
    put_mapping(out, 2, pid, 0x1000, 0x1000, "[0]");
    put_mapping(out, 2, pid, 0x2000, 0x1000, "[1]");
}

/* Its outermost frames spell the number, from the lowest bit. */
static void put_stack(struct buffer *out, uint32_t pid, uint32_t tid, uint64_t number) {
    uint64_t words[5 + DEPTH] = {IN_ZERO, PAIR(pid, tid), 10, 1 + DEPTH, PERF_CONTEXT_USER};
    for (size_t i = 0; i < DEPTH; i++)
        words[ARRAY_LENGTH(words) - 1 - i] = i < BITS && number >> i & 1 ? IN_ONE : IN_ZERO;
    put_record(out, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, words, ARRAY_LENGTH(words), NULL, 0);
}

static unsigned number_in(const char *line) {
    const char *frames = strchr(line, '[');
    unsigned number = 0;
    for (unsigned i = 0; i < BITS; i++)
        number |= (unsigned)(frames[1 + i * strlen("[0];")] == '1') << i;
    return number;
}

TEST(each_stack_of_a_large_tree_keeps_its_own_count_in_each_thread) {
    AUTO(buffer) struct buffer recording = {0};
    put_recording_header(&recording, true);
    put_process(&recording, 10, "app");
    put_name(&recording, 3, 10, 11, "other", false);
    for (unsigned pass = 0; pass < 3; pass++)
        for (unsigned i = 0; i < STACKS; i++)
            if (pass <= i % 3)
                put_stack(&recording, 10, 10, i);
    for (unsigned i = 0; i < STACKS; i++)
        put_stack(&recording, 10, 11, i);
    AUTO_FREE char *text = fold_bytes(recording.data, recording.size, NULL, (struct report_options){.by_thread = true});
    size_t line_count = 0;
    for (char *rest = text, *line; (line = strsep(&rest, "\n")) && *line; line_count++) {
        bool is_other = strstr(line, ";other;");
        assert_int_equal(strtoul(strrchr(line, ' '), NULL, 10), is_other ? 1 : 1 + number_in(line) % 3);
    }
    assert_int_equal(line_count, 2 * STACKS);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_stack_of_a_large_tree_keeps_its_own_count_in_each_thread),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
