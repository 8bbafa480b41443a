/* Chains of frame pointers from arm64, where the caller of a leaf with no frame is only in the link register. */
#include "tests/unit/aarch64_code.h"
#include "tests/unit/stack_builder.h"
#include "tests/unit/support.h"

static char folder[] = "/tmp/perf-jvm-unit.XXXXXX";

enum {
    CALLEE = 0x1000,
    CALLER = 0x1100,
    OUTER = 0x1200,
    ITABLE = 0x1300,
    WRAPPER = 0x1400,
    BLOB = 0x1500,
    ROOT = 0x8000
};

#define METHOD_CODE                                                                                                    \
    WORDS(SIGN_LR, SUB(SP, SP, 32), STP(FP, LR, 16), ADD(FP, SP, 16), BL, LDP(FP, LR, 16), ADD(SP, SP, 32), CHECK_LR,  \
          RET)
enum { AT_SUB = 4, AT_ITS_CALL = 16, AFTER_ITS_CALL = 20, AT_ADD = 24, AT_RETURN = 32 };
enum { IN_CALLEE = CALLEE + AFTER_ITS_CALL, IN_CALLER = CALLER + AFTER_ITS_CALL, IN_OUTER = OUTER + AFTER_ITS_CALL };

static void put_code(struct buffer *dump, uint64_t address, const char *name, struct cursor code) {
    size_t size = cursor_left(&code);
    put_load(dump, 1, address, address, size, name);
    buffer_patch(dump, dump->size - size, code.at, size);
}

static void save_jvm(void) {
    AUTO(buffer) struct buffer dump = {0}, sidecar = {0};
    put_header(&dump, 10, 1);
    put_code(&dump, CALLEE, "p.A.callee()", METHOD_CODE);
    put_code(&dump, CALLER, "p.A.caller()", METHOD_CODE);
    put_code(&dump, OUTER, "p.A.outer()", METHOD_CODE);
    put_code(&dump, ITABLE, "itable stub", WORDS(LDR(8, 12, 64), BR(8)));
    put_code(
        &dump, WRAPPER, "p.A.wrapper()",
        WORDS(PUSH(FP, LR), ADD(FP, SP, 0), BL, PUSH(FP, LR), ADD(FP, SP, 0), NOP, ADD(SP, FP, 0), POP(FP, LR), BL));
    put_code(&dump, BLOB, "ExceptionBlob", WORDS(PUSH(FP, LR), BL, POP(FP, 3), BR(8)));
    put_sidecar_header(&sidecar, (struct sidecar_state){0});
    save_file(folder, "jit-10.dump", &dump);
    save_file(folder, "jvm-10.sidecar", &sidecar);
}

/* With 0 for the link register, it is not recorded. */
#define CHECK(expected, link, ...)                                                                                     \
    check_chain(expected, link, (uint64_t[]){__VA_ARGS__, IN_OUTER, ROOT + 4},                                         \
                sizeof((uint64_t[]){__VA_ARGS__}) / 8 + 2)

static void check_chain(const char *expected, uint64_t link, const uint64_t *chain, size_t depth) {
    AUTO(buffer) struct buffer recording = {0}, body = {0};
    put_recording_attr(&recording,
                       (struct perf_event_attr){.sample_type = SAMPLE_FIELDS | (link ? PERF_SAMPLE_REGS_USER : 0),
                                                .sample_regs_user = link ? 1 << LR : 0,
                                                .use_clockid = true});
    put_processor(&recording, "aarch64");
    put_name(&recording, 1, 10, 10, "java", true);
    put_mapping(&recording, 2, 10, 0x1000, 0x4000, "//anon");
    put_mapping(&recording, 2, 10, 0x7000, 0x1000, "/gone/libjvm.so");
    put_mapping(&recording, 2, 10, ROOT, 0x1000, "/gone/libc.so.6");
    put_mapping(&recording, 3, 10, 0x9000, 0x1000, "/gone/jit-10.dump");
    BUFFER_APPEND(&body, uint64_t, chain[0], PAIR(10, 10), 20, depth + 1, PERF_CONTEXT_USER);
    buffer_append(&body, chain, depth * sizeof *chain);
    if (link)
        BUFFER_APPEND(&body, uint64_t, PERF_SAMPLE_REGS_ABI_64, link);
    put_record(&recording, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, (const uint64_t *)body.data, body.size / 8, NULL,
               0);
    AUTO_FREE char *text = fold_bytes(recording.data, recording.size, folder, (struct report_options){0});
    AUTO_FREE char *line = must_format("java;[libc.so.6];p.A.outer_[j];%s 1\n", expected);
    assert_string_equal(text, line);
}

TEST(a_leaf_with_no_frame_has_its_caller_from_the_link_register) {
    for (uint64_t offset = 0; offset < AT_ITS_CALL; offset += 4)
        CHECK("p.A.caller_[j];p.A.callee_[j]", IN_CALLER, CALLEE + offset);
    for (uint64_t offset = AT_ADD; offset <= AT_RETURN; offset += 4)
        CHECK("p.A.caller_[j];p.A.callee_[j]", IN_CALLER, CALLEE + offset);
    CHECK("p.A.caller_[j];itable stub", IN_CALLER, ITABLE);
}

TEST(a_signature_is_no_part_of_the_caller) {
    CHECK("p.A.caller_[j];p.A.callee_[j]", IN_CALLER | SIGNATURE, CALLEE + AT_SUB);
}

TEST(a_leaf_with_a_frame_has_its_caller_once_whatever_the_register_holds) {
    CHECK("p.A.caller_[j];p.A.callee_[j]", IN_CALLER, CALLEE + AT_ITS_CALL, IN_CALLER);
    CHECK("p.A.caller_[j];p.A.callee_[j]", IN_CALLEE, CALLEE + AFTER_ITS_CALL, IN_CALLER);
}

TEST(a_recursive_call_is_not_taken_for_a_doubled_frame) {
    CHECK("p.A.callee_[j];p.A.callee_[j];p.A.callee_[j]", IN_CALLEE, CALLEE + AT_SUB, IN_CALLEE);
}

TEST(a_barriers_frame_inside_a_methods_adds_no_caller) {
    CHECK("p.A.wrapper_[j]", WRAPPER + 12, WRAPPER + 20, WRAPPER + 12);
}

TEST(a_stub_that_only_saves_the_frame_pointer_is_below_a_mark) {
    CHECK("[missing caller];ExceptionBlob;p.A.callee_[j]", BLOB + 8, CALLEE + AT_ITS_CALL, BLOB + 8);
}

TEST(without_the_register_the_caller_is_marked_as_missing) {
    CHECK("[missing caller];p.A.callee_[j]", 0, CALLEE + AT_SUB);
    CHECK("[missing caller];itable stub", 0, ITABLE);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_leaf_with_no_frame_has_its_caller_from_the_link_register),
        cmocka_unit_test(a_signature_is_no_part_of_the_caller),
        cmocka_unit_test(a_leaf_with_a_frame_has_its_caller_once_whatever_the_register_holds),
        cmocka_unit_test(a_recursive_call_is_not_taken_for_a_doubled_frame),
        cmocka_unit_test(a_barriers_frame_inside_a_methods_adds_no_caller),
        cmocka_unit_test(a_stub_that_only_saves_the_frame_pointer_is_below_a_mark),
        cmocka_unit_test(without_the_register_the_caller_is_marked_as_missing),
    };
    if (!mkdtemp(folder))
        return 1;
    save_jvm();
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    save_file(folder, "jit-10.dump", NULL);
    save_file(folder, "jvm-10.sidecar", NULL);
    return rmdir(folder) || failures;
}
