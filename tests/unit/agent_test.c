/* Unwinding rules from machine code, instructions from bytecode, line tables, and points. */
#include "agent/hotspot/eh_frame.h"
#include "agent/hotspot/line_table.h"
#include "agent/hotspot/rules.h"
#include "agent/watch/bytecode.h"
#include "agent/watch/watch.h"
#include "format/agent_options.h"
#include "tests/unit/support.h"

#define CHECK_ROWS(code, frame_size, stub, expected) check_rows(code, sizeof(code) - 1, frame_size, stub, expected)

/* Each row is "OFFSET:RULE/SIZE". */
static void check_rows(const char *code, size_t size, uint64_t frame_size, const char *stub, const char *expected) {
    AUTO(buffer) struct buffer rows = {0}, text = {0};
    rules_find(&rules_x86_64, &(struct rules_code){&rows, (const uint8_t *)code, size, frame_size}, stub);
    for (size_t i = 0; i < rows.size / sizeof(struct rule_row); i++) {
        const struct rule_row *row = (const struct rule_row *)rows.data + i;
        buffer_printf(&text, "%s%u:%d/%u", i ? " " : "", row->offset, row->rule, row->size);
    }
    assert_string_equal(buffer_text(&text), expected);
}

TEST(a_compiled_method_has_its_frame_between_prologue_and_epilogue) {
    /* bang; push rbp; sub 0x20; nop; add 0x20; pop rbp; poll; ja; ret; nop */
    CHECK_ROWS("\x89\x84\x24\x00\xc0\xfe\xff\x55\x48\x83\xec\x20\x90\x48\x83\xc4\x20\x5d\x49\x3b\x67\x28\x0f\x87\x01\0"
               "\0\0\xc3\x90",
               48, NULL, "0:1/8 8:2/16 12:2/48 17:2/16 18:1/8 29:2/48");
    /* sub 0x18; mov rbp, 0x10(rsp); nop */
    CHECK_ROWS("\x48\x81\xec\x18\0\0\0\x48\x89\x6c\x24\x10\x90", 32, NULL, "0:1/8 7:1/32 12:2/32");
}

TEST(a_stub_has_a_rule_only_if_its_form_is_known) {
    CHECK_ROWS("\x55\x48\x8b\xec\x90\xc9\xc3", 0, "copy", "0:1/8 1:2/16 4:4/0 6:1/8");
    CHECK_ROWS("\x53\x90\xc3", 0, "vtable stub", "0:1/8");
    CHECK_ROWS("\x53\x90\xc3", 0, "other", "");
    CHECK_ROWS("\x53\x90\xc3", 64, "other", "0:3/64");
}

TEST(any_code_gives_rows_inside_it_and_unwinding_data_that_fits) {
    static const char *const pieces[] = {
        "\x55", "\x48\x8b\xec", "\x48\x83\xec\x20", "\x48\x83\xc4\x20",     "\x5d",
        "\xc3", "\xc9",         "\x49\xba",         "\x89\x84\x24",         "\x90",
        "\xe9", "\x4c\x8b\xec", "\x41\xff\xe3",     "\x48\x83\xe4\xf0\x50", "\x49\x8b\xe5",
        "\x58"};
    AUTO(buffer) struct buffer code = {0}, rows = {0}, record = {0};
    uint64_t seed = 10;
    for (int round = 0; round < 20000; round++) {
        AUTO_FREE char *exact = strdup(random_text(&seed, &code, pieces, ARRAY_LENGTH(pieces), 30));
        uint64_t room = random_below(&seed, 150);
        buffer_clear(&rows);
        buffer_clear(&record);
        rules_find(&rules_x86_64, &(struct rules_code){&rows, (uint8_t *)exact, code.size, 48},
                   round % 3 ? NULL : "I2C/C2I adapters");
        const struct rule_row *row = (const struct rule_row *)rows.data;
        for (size_t i = 0; i < rows.size / sizeof *row; i++)
            assert_true(row[i].offset < code.size && (!i || row[i].offset >= row[i - 1].offset));
        eh_frame_append_record(&record, &(struct eh_frame_code){&rules_x86_64, &rows, code.size, room}, 0);
        struct cursor bytes = cursor_over(record.data, record.size);
        cursor_take(&bytes, 32);
        assert_true(cursor_u64(&bytes) <= room);
    }
}

TEST(switches_and_wide_instructions_have_their_sizes_and_targets) {
    /* 0: wide iinc; 6: tableswitch, default 0, cases 5 and 6 to 28 and 6; 28: goto 0; 31: return */
    static const uint8_t code[] = {196, 132, 0, 1, 0, 1, 170, 0,  255, 255, 255, 250, 0,   0,   0,   5,
                                   0,   0,   0, 6, 0, 0, 0,   22, 0,   0,   0,   0,   167, 255, 228, 177};
    assert_int_equal(bytecode_at(code, sizeof code, 0).size, 6);
    assert_int_equal(bytecode_at(code, sizeof code, 6).size, 22);
    assert_int_equal(bytecode_at(code, sizeof code, 6).target_count, 3);
    assert_int_equal(bytecode_target(code, 6, 0), 0);
    assert_int_equal(bytecode_target(code, 6, 1), 28);
    assert_int_equal(bytecode_target(code, 6, 2), 6);
    assert_int_equal(bytecode_target(code, 28, 0), 0);
    assert_false(bytecode_at(code, sizeof code, 28).falls_through);
    assert_true(bytecode_at(code, sizeof code, 31).is_return);
    assert_int_equal(bytecode_at(code, 27, 6).size, 0);
}

TEST(any_bytecode_is_walked_within_its_bounds) {
    AUTO(buffer) struct buffer code = {0};
    uint64_t seed = 11;
    for (int round = 0; round < 20000; round++) {
        buffer_clear(&code);
        for (int i = 0; i < 40; i++)
            buffer_append_byte(&code, random_below(&seed, 3) ? 0 : 165 + random_below(&seed, 40));
        size_t size, index = 0;
        AUTO_FREE uint8_t *bytes = random_damage(&seed, &code, &size);
        for (struct instruction at; (at = bytecode_at(bytes, size, index)).size; index += at.size)
            for (size_t i = 0; i < at.target_count; i++)
                bytecode_target(bytes, index, i);
        assert_true(index <= size);
    }
}

#define CHECK_LINES(table, excluded, expected) check_lines(table, sizeof(table) - 1, excluded, expected)

/* Each entry is "START:LINE", in a method of 100 bytes. */
static void check_lines(const char *table, size_t size, uint8_t excluded, const char *expected) {
    AUTO(buffer) struct buffer lines = {0}, text = {0};
    line_table_decode(&lines, cursor_over(table, size), excluded, 100);
    for (size_t i = 0; i < lines.size / sizeof(struct method_line); i++) {
        const struct method_line *line = (const struct method_line *)lines.data + i;
        buffer_printf(&text, "%s%u:%u", i ? " " : "", line->start, line->line);
    }
    assert_string_equal(buffer_text(&text), expected);
}

TEST(a_line_table_is_decoded_in_both_of_its_forms_and_sorted) {
    /* (0, +300), (+5, +1), (-3, -2) */
    CHECK_LINES("\xff\x00\xd8\x06\x29\xff\x05\x03\x00", 0, "0:300 2:299 5:301");
    CHECK_LINES("\xff\x01\xd9\x07\x29\xff\x06\x04\x00", 1, "0:300 2:299 5:301");
}

TEST(a_line_table_that_is_cut_or_does_not_fit_gives_no_lines) {
    CHECK_LINES("\xff\x00\xd8\x06\x29", 0, "");
    CHECK_LINES("\xff\x01\xd9\x07\x00", 0, "");
    CHECK_LINES("\xf1\xf1\xf1\xf1\x00", 0, "");
}

/* A JVM in which another thread reaches the start point while this one is on its way into the call. */
struct overtaking_jvm {
    const struct jvmtiInterface_1_ *functions;
    struct watch *watch;
    bool has_overtaken;
    jvmtiEventMode mode;
};

static jvmtiError JNICALL set_mode_late(jvmtiEnv *jvmti, jvmtiEventMode mode, UNUSED jvmtiEvent event,
                                        UNUSED jthread thread, ...) {
    struct overtaking_jvm *jvm = (struct overtaking_jvm *)jvmti;
    if (!jvm->has_overtaken) {
        jvm->has_overtaken = true;
        jvm->watch->actions.is_sampling = true;
        watch_update_field_events(jvm->watch);
    }
    jvm->mode = mode;
    return JVMTI_ERROR_NONE;
}

TEST(a_field_event_stays_on_for_its_point_though_an_older_setting_comes_last) {
    static const struct jvmtiInterface_1_ functions = {.SetEventNotificationMode = set_mode_late};
    struct watch watch = {0};
    struct overtaking_jvm jvm = {.functions = &functions, .watch = &watch};
    watch.jvmti = &jvm.functions;
    struct error error;
    assert_true(agent_options_init(&watch.options, "start=load:A,stop=write:A.b", &error));
    actions_init(&watch.actions, &watch.options);
    watch_update_field_events(&watch);
    agent_options_deinit(&watch.options);
    assert_int_equal(jvm.mode, JVMTI_ENABLE);
}

TEST(points_and_lists_are_parsed) {
    AUTO(agent_options) struct agent_options options;
    struct error error;
    assert_true(agent_options_init(
        &options, "start=Line:a/B.run:12@3,count=a.B.c + x/*,count=D.e,events=classload+ALL,resume", &error));
    const struct point *start = &options.points[POINT_START];
    assert_true(start->kind == POINT_LINE && start->line == 12 && start->first == 3);
    assert_string_equal(start->pattern, "a.B.run");
    assert_memory_equal(options.counted, "a.B.c\0x.*\0D.e\0", 15);
    assert_int_equal(__builtin_popcount(options.events), EVENT_TYPE_COUNT - 3);
    assert_string_equal(options.resumed, "*");
    static const char *const wrong[] = {"hold=A.b",
                                        "hold=enter:",
                                        "hold=enter:main",
                                        "hold=line:A.b",
                                        "hold=enter:A.b@0",
                                        "hold=enter:A.b(int)",
                                        "count=A::b",
                                        "control=a+b",
                                        "log",
                                        "stop=load:A,stop=load:B"};
    for (size_t i = 0; i < ARRAY_LENGTH(wrong); i++) {
        AUTO(agent_options) struct agent_options refused;
        assert_false(agent_options_init(&refused, wrong[i], &error));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_compiled_method_has_its_frame_between_prologue_and_epilogue),
        cmocka_unit_test(a_stub_has_a_rule_only_if_its_form_is_known),
        cmocka_unit_test(any_code_gives_rows_inside_it_and_unwinding_data_that_fits),
        cmocka_unit_test(switches_and_wide_instructions_have_their_sizes_and_targets),
        cmocka_unit_test(any_bytecode_is_walked_within_its_bounds),
        cmocka_unit_test(a_line_table_is_decoded_in_both_of_its_forms_and_sorted),
        cmocka_unit_test(a_line_table_that_is_cut_or_does_not_fit_gives_no_lines),
        cmocka_unit_test(a_field_event_stays_on_for_its_point_though_an_older_setting_comes_last),
        cmocka_unit_test(points_and_lists_are_parsed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
