/* Chains of frame pointers, as perf records them from a JVM that keeps them. */
#include "tests/unit/stack_builder.h"
#include "tests/unit/support.h"

static char folder[] = "/tmp/perf-jvm-unit.XXXXXX";

enum { CALLEE = 0x1000, CALLER = 0x1100, BY_GRAAL = 0x1200, ITABLE = 0x1300, INTRINSIC = 0x1400, ROOT = 0x8000 };

/* push %rbp; mov %rsp, %rbp; sub $16, %rsp; call; add $16, %rsp; pop %rbp; ret */
#define METHOD_CODE "\x55\x48\x8b\xec\x48\x83\xec\x10\xe8\1\2\3\4\x48\x83\xc4\x10\x5d\xc3"
enum { AT_PUSH = 0, AT_MOVE = 1, AT_SUB = 4, AFTER_ITS_CALL = 13, AT_POP = 17, AT_RETURN = 18 };

#define PUT_CODE(dump, address, name, bytes) put_code(dump, address, name, bytes, sizeof(bytes) - 1)

static void put_code(struct buffer *dump, uint64_t address, const char *name, const char *bytes, size_t size) {
    put_load(dump, 1, address, address, size, name);
    buffer_patch(dump, dump->size - size, bytes, size);
}

static void save_jvm(void) {
    AUTO(buffer) struct buffer dump = {0}, sidecar = {0};
    put_header(&dump, 10, 1);
    PUT_CODE(&dump, CALLEE, "p.A.callee()", METHOD_CODE);
    PUT_CODE(&dump, CALLER, "p.A.caller()", METHOD_CODE);
    PUT_CODE(&dump, BY_GRAAL, "p.A.graal()", "\x48\x83\xec\x18\xe8\1\2\3\4\x48\x83\xc4\x18\xc3");
    PUT_CODE(&dump, ITABLE, "itable stub", "\xff\x63\x40");
    PUT_CODE(&dump, INTRINSIC, "intrinsic", "\x55\x48\x8b\xec\x90\x90\xc9\xc3");
    put_sidecar_header(&sidecar, (struct sidecar_state){0});
    save_file(folder, "jit-10.dump", &dump);
    save_file(folder, "jvm-10.sidecar", &sidecar);
}

#define CHECK(expected, ...) check_chain(expected, (uint64_t[]){__VA_ARGS__}, sizeof((uint64_t[]){__VA_ARGS__}) / 8)

static void check_chain(const char *expected, const uint64_t *chain, size_t depth) {
    AUTO(buffer) struct buffer recording = {0}, body = {0};
    put_recording_header(&recording, true);
    put_processor(&recording, "x86_64");
    put_name(&recording, 1, 10, 10, "java", true);
    put_mapping(&recording, 2, 10, 0x1000, 0x4000, "//anon");
    put_mapping(&recording, 2, 10, 0x7000, 0x1000, "/gone/libjvm.so");
    put_mapping(&recording, 2, 10, ROOT, 0x1000, "/gone/libc.so.6");
    put_mapping(&recording, 3, 10, 0x9000, 0x1000, "/gone/jit-10.dump");
    BUFFER_APPEND(&body, uint64_t, chain[0], PAIR(10, 10), 20, depth + 1, PERF_CONTEXT_USER);
    buffer_append(&body, chain, depth * sizeof *chain);
    put_record(&recording, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, (const uint64_t *)body.data, body.size / 8, NULL,
               0);
    AUTO_FREE char *text = fold_bytes(recording.data, recording.size, folder, (struct report_options){0});
    AUTO_FREE char *line = must_format("java;%s 1\n", expected);
    assert_string_equal(text, line);
}

#define CALLERS CALLER + AFTER_ITS_CALL, ROOT + 1
#define CALLER_NAMES "[libc.so.6];p.A.caller_[j];"

TEST(a_method_with_its_frame_needs_no_mark) {
    CHECK(CALLER_NAMES "p.A.callee_[j]", CALLEE + AT_SUB, CALLERS);
    CHECK(CALLER_NAMES "p.A.callee_[j]", CALLEE + AT_POP, CALLERS);
    CHECK(CALLER_NAMES "intrinsic", INTRINSIC + 4, CALLERS);
}

TEST(a_leaf_with_no_frame_is_below_a_mark) {
    CHECK(CALLER_NAMES "[missing caller];p.A.callee_[j]", CALLEE + AT_PUSH, CALLERS);
    CHECK(CALLER_NAMES "[missing caller];p.A.callee_[j]", CALLEE + AT_MOVE, CALLERS);
    CHECK(CALLER_NAMES "[missing caller];p.A.callee_[j]", CALLEE + AT_RETURN, CALLERS);
    CHECK(CALLER_NAMES "[missing caller];itable stub", ITABLE, CALLERS);
    CHECK(CALLER_NAMES "[missing caller];intrinsic", INTRINSIC + 1, CALLERS);
    CHECK(CALLER_NAMES "[missing caller];intrinsic", INTRINSIC + 7, CALLERS);
}

TEST(a_chain_that_stops_in_java_or_in_the_jvm_is_truncated) {
    CHECK("[truncated];p.A.caller_[j];p.A.callee_[j]", CALLEE + AT_SUB, CALLER + AFTER_ITS_CALL);
    CHECK("[truncated];[libjvm.so];p.A.callee_[j]", CALLEE + AT_SUB, 0x7001);
    CHECK("[truncated];itable stub", ITABLE);
}

TEST(nothing_is_trusted_beyond_a_method_that_keeps_no_frame_pointer) {
    CHECK("[truncated];p.A.graal_[j];p.A.callee_[j]", CALLEE + AT_SUB, BY_GRAAL + 9, CALLERS);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_method_with_its_frame_needs_no_mark),
        cmocka_unit_test(a_leaf_with_no_frame_is_below_a_mark),
        cmocka_unit_test(a_chain_that_stops_in_java_or_in_the_jvm_is_truncated),
        cmocka_unit_test(nothing_is_trusted_beyond_a_method_that_keeps_no_frame_pointer),
    };
    if (!mkdtemp(folder))
        return 1;
    save_jvm();
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    save_file(folder, "jit-10.dump", NULL);
    save_file(folder, "jvm-10.sidecar", NULL);
    return rmdir(folder) || failures;
}
