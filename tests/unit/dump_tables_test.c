/* Which dumps keep their tables, and that a dump answers the same after they were dropped. */
#include "profile/symbols/interpreted.h"
#include "tests/unit/jitdump_builder.h"
#include "tests/unit/support.h"

enum { JVMS = 100, LIFE = 1000, METHOD = 0x50, BYTECODES = 0x60 };

struct jvms {
    struct store store;
    struct dump_tables_in_use in_use;
    struct buffer files[JVMS][2];
    struct dump_index *dumps[JVMS];
};

/* The memory of p.A.early goes to p.A.late halfway through the JVM's life. */
static void add_jvm(struct jvms *jvms, size_t index, uint64_t start) {
    struct buffer *dump = &jvms->files[index][0], *sidecar = &jvms->files[index][1];
    put_header(dump, 10, start);
    put_load(dump, start + LIFE - 1, 1, 0x1000, 16, "Interpreter");
    put_sidecar_header(sidecar, (struct sidecar_state){0});
    buffer_patch(sidecar, offsetof(struct jitdump_header, timestamp), &start, sizeof start);
    PUT_NOTE(sidecar, SIDECAR_CLASS, 0, "\1Lp/A;\0p/A.java\0");
    PUT_NOTE(sidecar, SIDECAR_METHOD, 0, "\2\1early\0()V\0");
    PUT_NOTE(sidecar, SIDECAR_METHOD, 0, "\3\1late\0()V\0");
    PUT_NOTE(sidecar, SIDECAR_METHODS, start, "\2\x50\x60\20\0");
    PUT_NOTE(sidecar, SIDECAR_METHODS, start + LIFE / 2, "\3\x50\x60\20\0");
    jvms->dumps[index] = dump_index_create_from_bytes(&jvms->store, "test", cursor_over(dump->data, dump->size),
                                                      cursor_over(sidecar->data, sidecar->size),
                                                      &(struct dump_clock){.is_monotonic = true});
    jvms->dumps[index]->in_use = &jvms->in_use;
}

static void jvms_init(struct jvms *jvms, uint64_t interval) {
    *jvms = (struct jvms){0};
    store_init(&jvms->store);
    for (size_t i = 0; i < JVMS; i++)
        add_jvm(jvms, i, 1 + i * interval);
}

static void jvms_deinit(struct jvms *jvms) {
    for (size_t i = 0; i < JVMS; i++) {
        dump_index_destroy(jvms->dumps[i]);
        buffer_deinit(&jvms->files[i][0]);
        buffer_deinit(&jvms->files[i][1]);
    }
    dump_tables_in_use_deinit(&jvms->in_use);
    store_deinit(&jvms->store);
}

/* Asks each JVM for the method at that age, and returns the first one's. */
static const struct sidecar_method *check_each(struct jvms *jvms, uint64_t age, const char *name) {
    const struct sidecar_method *first = NULL;
    for (size_t i = 0; i < JVMS; i++) {
        struct dump_index *dump = jvms->dumps[i];
        uint64_t time = dump->header.timestamp + age;
        const struct sidecar_method *method = interpreted_by_address(&jvms->store, dump, METHOD, time);
        assert_non_null(method);
        assert_ptr_equal(interpreted_by_bytecode(&jvms->store, dump, BYTECODES + 3, time), method);
        struct frame frame;
        assert_true(code_frames_stored(&jvms->store, dump, &(struct sidecar_frame){.method = method->number}, &frame));
        assert_string_equal(store_text(&jvms->store, frame.name), name);
        if (!i)
            first = method;
    }
    return first;
}

static size_t count_open(const struct jvms *jvms) {
    size_t count = 0;
    for (size_t i = 0; i < JVMS; i++)
        count += jvms->dumps[i]->tables != NULL;
    return count;
}

TEST(jvms_that_followed_each_other_give_way_and_answer_the_same_afterwards) {
    AUTO(jvms) struct jvms jvms;
    jvms_init(&jvms, LIFE);
    assert_int_equal(count_open(&jvms), 0);
    const struct sidecar_method *early = check_each(&jvms, 0, "p.A.early");
    assert_int_equal(count_open(&jvms), 16);
    check_each(&jvms, LIFE / 2, "p.A.late");
    assert_ptr_equal(check_each(&jvms, LIFE / 2 - 1, "p.A.early"), early);
    assert_int_equal(count_open(&jvms), 16);
}

TEST(a_second_pass_over_the_same_samples_needs_no_tables) {
    AUTO(jvms) struct jvms jvms;
    jvms_init(&jvms, LIFE);
    check_each(&jvms, 0, "p.A.early");
    check_each(&jvms, 0, "p.A.early");
    assert_int_equal(jvms.dumps[0]->openings, 1);
}

static unsigned openings_after_many_turns(uint64_t interval) {
    AUTO(jvms) struct jvms jvms;
    jvms_init(&jvms, interval);
    for (int turn = 0; turn < 20; turn++) {
        check_each(&jvms, 0, "p.A.early");
        check_each(&jvms, LIFE / 2, "p.A.late");
    }
    return jvms.dumps[0]->openings;
}

TEST(jvms_that_ran_at_the_same_time_are_indexed_once) {
    assert_int_equal(openings_after_many_turns(1), 1);
}

TEST(a_jvm_that_keeps_coming_back_stays_indexed) {
    assert_int_equal(openings_after_many_turns(LIFE), 8);
}

static uint64_t number_at(struct jvms *jvms, uint64_t address, uint64_t time) {
    const struct sidecar_method *method = interpreted_by_bytecode(&jvms->store, jvms->dumps[0], address, time);
    return method ? method->number : 0;
}

TEST(vacated_addresses_have_no_name_until_they_are_taken) {
    AUTO(jvms) struct jvms jvms;
    jvms_init(&jvms, LIFE);
    struct buffer *files = jvms.files[0];
    PUT_NOTE(&files[1], SIDECAR_VACATED, 200, "\x50\1\x60\10");
    PUT_NOTE(&files[1], SIDECAR_VACATED, 900, "\0\xff\xff\xff\xff\xff\xff\xff\xff\xff\1");
    dump_index_destroy(jvms.dumps[0]);
    jvms.dumps[0] = dump_index_create_from_bytes(&jvms.store, "test", cursor_over(files[0].data, files[0].size),
                                                 cursor_over(files[1].data, files[1].size),
                                                 &(struct dump_clock){.is_monotonic = true});
    assert_int_equal(number_at(&jvms, BYTECODES, 199), 2);
    assert_int_equal(number_at(&jvms, BYTECODES, 200), 0);
    assert_int_equal(number_at(&jvms, BYTECODES + 8, 200), 2);
    assert_int_equal(number_at(&jvms, BYTECODES, 899), 3);
    assert_int_equal(number_at(&jvms, BYTECODES, 900), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(jvms_that_followed_each_other_give_way_and_answer_the_same_afterwards),
        cmocka_unit_test(a_second_pass_over_the_same_samples_needs_no_tables),
        cmocka_unit_test(jvms_that_ran_at_the_same_time_are_indexed_once),
        cmocka_unit_test(a_jvm_that_keeps_coming_back_stays_indexed),
        cmocka_unit_test(vacated_addresses_have_no_name_until_they_are_taken),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
