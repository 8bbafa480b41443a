/* Kinds of recording that need other hardware, or a newer perf, built here. Each is read, or else warned of. */
#include "format/perf_encode.h"
#include "report/inject.h"
#include "tests/unit/stack_builder.h"
#include "tests/unit/support.h"

enum { IN_LEAF = 0x1000, IN_CALLER = 0x2001, IN_ROOT = 0x3001 };
#define IN_KERNEL 0xffffffff81000000

#define PUT(out, type, misc, ...)                                                                                      \
    put_record(out, type, misc, (uint64_t[]){__VA_ARGS__}, sizeof((uint64_t[]){__VA_ARGS__}) / 8, NULL, 0)

static void put_files(struct buffer *out) {
    put_name(out, 1, 10, 10, "app", true);
    put_mapping(out, 2, 10, 0x1000, 0x1000, "[leaf]");
    put_mapping(out, 2, 10, 0x2000, 0x1000, "[caller]");
    put_mapping(out, 2, 10, 0x3000, 0x1000, "[root]");
}

static struct buffer start(struct perf_event_attr attr) {
    struct buffer out = {0};
    attr.sample_type |= SAMPLE_FIELDS;
    put_recording_attr(&out, attr);
    put_files(&out);
    return out;
}

static struct profile *open_profile(const struct buffer *recording) {
    static const struct profile_options options = {.input = "test", .kallsyms = "/dev/null"};
    struct error error;
    return must(profile_create_from_bytes(&options, cursor_over(recording->data, recording->size), &error));
}

/* Of the warnings, all but that on the kernel's symbols must hold `warning`, and one must unless it is NULL. */
static void check(const struct buffer *recording, const char *expected, const char *warning) {
    AUTO(profile) struct profile *profile = open_profile(recording);
    AUTO_FREE char *text = NULL;
    assert_true(fold_to_text(&text, profile, (struct report_options){.selection.weighs_period = true}));
    assert_string_equal(text, expected);
    size_t count = 0;
    for (size_t i = 0; i < profile_warning_count(profile); i++) {
        if (strstr(profile_warning(profile, i), "no symbols for the recorded kernel"))
            continue;
        assert_contains(profile_warning(profile, i), warning ? warning : "no warning");
        count++;
    }
    assert_int_equal(count, warning != NULL);
}

static void put_deferring_sample(struct buffer *out, uint32_t tid, uint64_t cookie) {
    PUT(out, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_KERNEL, IN_KERNEL, PAIR(10, tid), 20, 4, PERF_CONTEXT_KERNEL,
        IN_KERNEL, PERF_CONTEXT_DEFERRED, cookie);
}

static void put_deferred_chain(struct buffer *out, uint64_t cookie) {
    size_t offset = perf_encode_begin(out, PERF_KERNEL_DEFERRED_CHAIN, PERF_RECORD_MISC_USER);
    BUFFER_APPEND(out, uint64_t, cookie, 3, IN_LEAF, IN_CALLER, IN_ROOT, PAIR(10, 10), 21);
    perf_encode_end(out, offset);
}

TEST(a_deferred_chain_joins_its_samples_before_it_or_after_also_through_inject) {
    AUTO(buffer) struct buffer recording = start((struct perf_event_attr){0});
    put_deferring_sample(&recording, 10, 7);
    put_deferred_chain(&recording, 7);
    put_deferring_sample(&recording, 10, 7);
    check(&recording, "app;[root];[caller];[leaf];[kernel]_[k] 2000\n", NULL);

    AUTO(profile) struct profile *profile = open_profile(&recording);
    AUTO(buffer) struct buffer injected = {0};
    FILE *out = open_memstream((char **)&injected.data, &injected.size);
    struct error error;
    assert_true(inject_write(out, profile, &(struct inject_options){.is_pipe = true}, &error));
    fclose(out);
    check(&injected, "app;[root];[caller];[leaf];[kernel]_[k] 2000\n", NULL);
}

TEST(a_sample_whose_chain_never_came_or_is_another_threads_is_truncated) {
    AUTO(buffer) struct buffer recording = start((struct perf_event_attr){0});
    put_deferred_chain(&recording, 7);
    put_deferring_sample(&recording, 10, 8);
    put_deferring_sample(&recording, 11, 7);
    check(&recording, "app;[truncated];[kernel]_[k] 2000\n", "100% of the stacks are truncated because their callers");
}

TEST(callers_in_branch_records_are_marked_as_missing) {
    AUTO(buffer)
    struct buffer recording = start((struct perf_event_attr){.sample_type = PERF_SAMPLE_BRANCH_STACK,
                                                             .branch_sample_type = PERF_SAMPLE_BRANCH_CALL_STACK,
                                                             .exclude_callchain_user = 1});
    PUT(&recording, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, IN_LEAF, PAIR(10, 10), 20, 0, 1, IN_CALLER, IN_LEAF, 0);
    check(&recording, "app;[truncated];[leaf] 1000\n", "(lbr)");
}

TEST(an_off_cpu_sample_has_its_thread_weight_and_chain_in_its_raw_data) {
    AUTO(buffer) struct buffer recording = {0};
    put_recording_attr(&recording,
                       (struct perf_event_attr){.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_RAW});
    size_t offset = perf_encode_begin(&recording, PERF_USER_FEATURE, 0);
    BUFFER_APPEND(&recording, uint64_t, PERF_FEATURE_EVENT_DESC, PAIR(1, 0), PAIR(0, 16));
    buffer_append(&recording, (char[16]){"offcpu-time"}, 16);
    perf_encode_end(&recording, offset);
    put_files(&recording);
    offset = perf_encode_begin(&recording, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_KERNEL);
    BUFFER_APPEND(&recording, uint64_t, PAIR(99, 99), 20);
    BUFFER_APPEND(&recording, uint32_t, 7 * 8 + 4);
    BUFFER_APPEND(&recording, uint64_t, PAIR(10, 10), 123456, 3, PERF_CONTEXT_USER, IN_LEAF, IN_CALLER, 0);
    perf_encode_pad(&recording, offset);
    perf_encode_end(&recording, offset);
    check(&recording, "app;[caller];[leaf] 123456\n", NULL);
}

TEST(the_stack_copy_is_found_after_vector_registers) {
    struct perf_event event = {
        .attr = {.sample_type = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER, .sample_regs_user = 1}};
    struct perf_file file = {.events = {&event, 1, 1}};
    uint64_t words[] = {
        PERF_SAMPLE_REGS_ABI_64 | PERF_KERNEL_SIMD_REGISTERS, 0x77, 2, 2, 1, 1, 9, 9, 9, 9, 9, 8, 0x55, 8};
    struct perf_sample sample;
    assert_true(perf_decode_sample(&file, &(struct perf_record){.body = cursor_over(words, sizeof words)}, &sample));
    uint64_t value;
    assert_true(perf_sample_register(&sample, 0, &value));
    assert_int_equal(value, 0x77);
    assert_int_equal(cursor_u64(&sample.stack), 0x55);
}

TEST(a_hardware_trace_in_a_pipe_is_warned_of_and_not_injected) {
    AUTO(buffer) struct buffer recording = start((struct perf_event_attr){0});
    PUT(&recording, PERF_USER_AUXTRACE_INFO, 0, 1);
    put_sample(&recording, 20, 10, 10, IN_LEAF);
    check(&recording, "app;[leaf] 1000\n", "holds a hardware trace");
    AUTO(profile) struct profile *profile = open_profile(&recording);
    struct error error;
    assert_false(inject_write(stdout, profile, &(struct inject_options){.is_pipe = true}, &error));
    assert_contains(error.text, "whose addresses cannot be rewritten");
}

static void check_with_record(uint32_t type, const char *warning) {
    AUTO(buffer) struct buffer recording = start((struct perf_event_attr){0});
    put_sample(&recording, 20, 10, 10, IN_LEAF);
    PUT(&recording, type, 0, 3, 0, 0);
    check(&recording, "app;[leaf] 1000\n", warning);
}

TEST(lost_and_throttled_samples_and_newer_records_and_fields_are_warned_of) {
    check_with_record(PERF_RECORD_LOST_SAMPLES, "perf lost 3 records (75.0%)");
    check_with_record(PERF_RECORD_THROTTLE, "the kernel left out at least 50% of the samples");
    check_with_record(40, "records of a newer kind (40)");
    AUTO(buffer) struct buffer recording = start((struct perf_event_attr){.sample_type = 1ULL << 40});
    put_sample(&recording, 20, 10, 10, IN_LEAF);
    check(&recording, "app;[leaf] 1000\n", "the samples of cpu-clock have newer fields");
}

TEST(truncation_is_warned_of_above_two_percent) {
    AUTO(buffer) struct buffer recording = start((struct perf_event_attr){0});
    for (int i = 0; i < 98; i++)
        put_sample(&recording, 20, 10, 10, IN_LEAF);
    for (int i = 0; i < 3; i++) {
        if (i == 2)
            check(&recording, "app;[leaf] 98000\napp;[truncated];[leaf] 2000\n", NULL);
        PUT(&recording, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, IN_LEAF, PAIR(10, 10), 20, 3, PERF_CONTEXT_USER,
            IN_LEAF, 0x99999);
    }
    check(&recording, "app;[leaf] 98000\napp;[truncated];[leaf] 3000\n",
          "3% of the stacks are truncated at code that keeps no frame pointer");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_deferred_chain_joins_its_samples_before_it_or_after_also_through_inject),
        cmocka_unit_test(a_sample_whose_chain_never_came_or_is_another_threads_is_truncated),
        cmocka_unit_test(callers_in_branch_records_are_marked_as_missing),
        cmocka_unit_test(an_off_cpu_sample_has_its_thread_weight_and_chain_in_its_raw_data),
        cmocka_unit_test(the_stack_copy_is_found_after_vector_registers),
        cmocka_unit_test(a_hardware_trace_in_a_pipe_is_warned_of_and_not_injected),
        cmocka_unit_test(lost_and_throttled_samples_and_newer_records_and_fields_are_warned_of),
        cmocka_unit_test(truncation_is_warned_of_above_two_percent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
