/* Address spaces, code and thread names over time, on recordings built here. */
#include "format/renames.h"
#include "profile/symbols/code_frames.h"
#include "profile/symbols/resolver.h"
#include "tests/unit/stack_builder.h"
#include "tests/unit/support.h"

static char folder[] = "/tmp/perf-jvm-unit.XXXXXX";

static void save(const char *name, const struct buffer *bytes) {
    save_file(folder, name, bytes);
}

static void check_fold(const struct buffer *recording, struct report_options options, const char *expected) {
    AUTO_FREE char *text = fold_bytes(recording->data, recording->size, folder, options);
    assert_string_equal(text, expected);
}

static struct buffer start_recording(bool is_monotonic) {
    struct buffer recording = {0};
    put_recording_header(&recording, is_monotonic);
    put_name(&recording, 1, 10, 10, "java", true);
    put_mapping(&recording, 2, 10, 0x1000, 0x4000, "//anon");
    put_mapping(&recording, 3, 10, 0x9000, 0x1000, "/gone/jit-10.dump");
    return recording;
}

TEST(history_agrees_with_a_list_of_changes) {
    enum { CHANGES = 400 };
    struct range changes[CHANGES];
    AUTO(history) struct history history = {0};
    AUTO(pool) struct pool memory = {0};
    uint64_t seed = 8;
    for (size_t i = 0; i < CHANGES; i++) {
        uint64_t start = random_below(&seed, 200), size = 1 + random_below(&seed, 30);
        changes[i] = (struct range){start, start + size, {.pointer = i % 4 ? &changes[i] : NULL}};
        history_put(&history, &memory, start, size, 10 * i, changes[i].value.pointer);
    }
    for (int round = 0; round < 20000; round++) {
        uint64_t address = random_below(&seed, 240), time = random_below(&seed, 10 * CHANGES);
        void *expected = NULL;
        struct period period = PERIOD_ALWAYS, valid = PERIOD_ALWAYS;
        for (size_t i = CHANGES; i-- && !expected;) {
            if (address < changes[i].start || address >= changes[i].end)
                continue;
            *(10 * i > time ? &period.until : &period.from) = 10 * i;
            expected = 10 * i > time ? NULL : &changes[i];
        }
        const struct history_entry *entry = history_find(&history, address, time, &valid);
        assert_ptr_equal(entry ? entry->value : NULL, expected ? ((struct range *)expected)->value.pointer : NULL);
        assert_memory_equal(&valid, &period, sizeof period);
    }
}

TEST(records_count_by_their_time_not_their_place) {
    AUTO(buffer) struct buffer recording = start_recording(true);
    put_sample(&recording, 25, 10, 10, 0x20000);
    put_sample(&recording, 15, 10, 10, 0x20000);
    put_sample(&recording, 26, 10, 10, 0x20000);
    put_mapping(&recording, 20, 10, 0x20000, 0x1000, "/gone/second");
    put_mapping(&recording, 10, 10, 0x20000, 0x1000, "/gone/first");
    put_sample(&recording, 5, 10, 10, 0x20000);
    check_fold(&recording, (struct report_options){0}, "java;[first] 1\njava;[second] 2\njava;[unknown] 1\n");
}

TEST(a_fork_inherits_memory_as_it_was_and_an_exec_drops_it) {
    AUTO(buffer) struct buffer recording = start_recording(true);
    put_mapping(&recording, 10, 10, 0x20000, 0x1000, "/gone/inherited");
    put_fork(&recording, 20, 11, 11, 10);
    put_mapping(&recording, 30, 10, 0x20000, 0x1000, "/gone/later");
    put_name(&recording, 50, 11, 11, "ls", true);
    put_sample(&recording, 40, 11, 11, 0x20000);
    put_sample(&recording, 60, 11, 11, 0x20000);
    check_fold(&recording, (struct report_options){0}, "java;[inherited] 1\nls;[unknown] 1\n");
}

static void save_moving_code(void) {
    AUTO(buffer) struct buffer dump = {0};
    put_header(&dump, 10, 1);
    put_load(&dump, 30, 3, 0x1000, 16, "reuser");
    put_debug(&dump, 0x1000);
    put_load(&dump, 10, 1, 0x1000, 16, "mover");
    put_move(&dump, 20, 1, 0x1000, 0x2000, 16);
    save("jit-10.dump", &dump);
    save("jvm-10.sidecar", NULL);
}

TEST(moved_code_keeps_its_name_and_lines_and_leaves_none_behind) {
    save_moving_code();
    AUTO(buffer) struct buffer recording = start_recording(true);
    put_sample(&recording, 15, 10, 10, 0x1003);
    put_sample(&recording, 25, 10, 10, 0x1003);
    put_sample(&recording, 25, 10, 10, 0x2003);
    put_sample(&recording, 35, 10, 10, 0x1003);
    check_fold(&recording, (struct report_options){.has_lines = true},
               "java;[unknown] 1\njava;mover:7_[j] 2\njava;reuser_[j] 1\n");
}

TEST(without_a_common_clock_only_addresses_with_one_occupant_are_named) {
    save_moving_code();
    AUTO(buffer) struct buffer recording = start_recording(false);
    put_sample(&recording, 15, 10, 10, 0x1003);
    put_sample(&recording, 15, 10, 10, 0x2003);
    check_fold(&recording, (struct report_options){0}, "java;[unknown] 1\njava;mover_[j] 1\n");
}

TEST(cycle_counts_are_converted_to_the_recordings_time) {
    AUTO(buffer) struct buffer dump = {0}, recording = start_recording(false);
    put_header(&dump, 10, 1);
    buffer_patch(&dump, offsetof(struct jitdump_header, flags), &(uint64_t){JITDUMP_FLAG_ARCH_TIMESTAMP}, 8);
    put_load(&dump, 40, 1, 0x1000, 16, "early");
    put_load(&dump, 80, 2, 0x1000, 16, "late");
    save("jit-10.dump", &dump);
    put_record(&recording, PERF_USER_TIME_CONVERSION, 0, (uint64_t[]){2, 1, 100}, 3, NULL, 0); /* 100 + cycles / 4 */
    put_sample(&recording, 119, 10, 10, 0x1000);
    put_sample(&recording, 120, 10, 10, 0x1000);
    check_fold(&recording, (struct report_options){0}, "java;early_[j] 1\njava;late_[j] 1\n");
}

static struct buffer save_java_code(struct sidecar_state state) {
    AUTO(buffer) struct buffer dump = {0};
    struct buffer sidecar = {0};
    put_header(&dump, 10, 1);
    put_load(&dump, 5, 1, 0x1000, 64, "p.A.outer()");
    save("jit-10.dump", &dump);
    put_sidecar_header(&sidecar, state);
    PUT_NOTE(&sidecar, SIDECAR_CLASS, 0, "\1Lp/A;\0p/A.kt\0q/B.kt\0");
    PUT_NOTE(&sidecar, SIDECAR_METHOD, 0, "\2\1outer\0()V\0");
    PUT_NOTE(&sidecar, SIDECAR_METHOD, 0, "\3\1inner\0(I)V\0");
    PUT_NOTE(&sidecar, 99, 0, "from a later release");
    /* From 0: outer:5. From 16: outer:6, inner:7 in the mapped file. From 32: outer:6. */
    PUT_NOTE(&sidecar, SIDECAR_INLINES, 5,
             "\1"
             "\0\0\1"
             "\2\12"
             "\20\0\2"
             "\0\14"
             "\3\17\0"
             "\20\1\0");
    return sidecar;
}

TEST(inlined_frames_follow_the_ranges) {
    AUTO(buffer) struct buffer sidecar = save_java_code((struct sidecar_state){0}), recording = start_recording(true);
    save("jvm-10.sidecar", &sidecar);
    for (uint64_t offset = 15; offset <= 32; offset++)
        put_sample(&recording, 10, 10, 10, 0x1000 + offset);
    check_fold(
        &recording, (struct report_options){.has_lines = true, .has_signatures = true},
        "java;p.A.outer():5_[j] 1\njava;p.A.outer():6_[j] 1\njava;p.A.outer():6_[j];p.A.inner(int):q/B.kt:7_[i] 16\n");
    check_fold(&recording, (struct report_options){.omits_inlined = true, .selection.weighs_period = true},
               "java;p.A.outer_[j] 18000\n");
}

TEST(code_has_no_name_in_a_gap_after_its_unload_or_after_a_stop) {
    AUTO(buffer) struct buffer sidecar = save_java_code((struct sidecar_state){50, SIDECAR_LIMIT, 0});
    PUT_NOTE(&sidecar, SIDECAR_GAP, 30, "\24");
    save("jvm-10.sidecar", &sidecar);
    AUTO(buffer) struct buffer recording = start_recording(true);
    for (uint64_t time = 10; time < 60; time++)
        put_sample(&recording, time, 10, 10, 0x1000);
    check_fold(&recording, (struct report_options){0}, "java;[unknown] 20\njava;p.A.outer_[j] 30\n");
    PUT_NOTE(&sidecar, SIDECAR_UNLOAD, 45, "\1");
    save("jvm-10.sidecar", &sidecar);
    check_fold(&recording, (struct report_options){0}, "java;[unknown] 25\njava;p.A.outer_[j] 25\n");
}

TEST(code_has_no_name_until_an_attach_has_ended) {
    AUTO(buffer) struct buffer sidecar = save_java_code((struct sidecar_state){0});
    PUT_NOTE(&sidecar, SIDECAR_FACT, 25, "attached\0yes\0");
    save("jvm-10.sidecar", &sidecar);
    AUTO(buffer) struct buffer recording = start_recording(true);
    for (uint64_t time = 10; time < 60; time++)
        put_sample(&recording, time, 10, 10, 0x1000);
    check_fold(&recording, (struct report_options){0}, "java;[unknown] 15\njava;p.A.outer_[j] 35\n");
    PUT_NOTE(&sidecar, SIDECAR_UNLOAD, 20, "\1");
    save("jvm-10.sidecar", &sidecar);
    check_fold(&recording, (struct report_options){0}, "java;[unknown] 50\n");
}

static void put_event(struct buffer *sidecar, enum event_type type, uint64_t time) {
    put_note(sidecar, SIDECAR_EVENT, time, (char[]){(char)type, 10, 0}, 3);
}

TEST(a_pause_that_has_events_lasts_as_long_as_they_say) {
    AUTO(buffer) struct buffer sidecar = save_java_code((struct sidecar_state){0}), recording = start_recording(true);
    PUT_NOTE(&sidecar, SIDECAR_PAUSES, 20, "\0\12\12\4"); /* from 20 to 30, and from 40 to 44 */
    put_event(&sidecar, EVENT_GARBAGE_COLLECTION_START, 23);
    put_event(&sidecar, EVENT_GARBAGE_COLLECTION_FINISH, 31);
    save("jvm-10.sidecar", &sidecar);
    for (uint64_t time = 10; time < 60; time++)
        put_sample(&recording, time, 10, 10, 0x1000);
    const struct span_type *type = span_type_of_event(EVENT_GARBAGE_COLLECTION_START);
    check_fold(&recording, (struct report_options){.selection.during = type}, "java;p.A.outer_[j] 12\n");
}

TEST(a_whole_thread_name_lasts_until_a_rename_even_to_the_same_first_bytes) {
    AUTO(buffer) struct buffer sidecar = save_java_code((struct sidecar_state){0}), recording = start_recording(true);
    PUT_NOTE(&sidecar, SIDECAR_THREAD, 11, "\13a-long-thread-name-1\0");
    PUT_NOTE(&sidecar, SIDECAR_THREAD, 5, "\12main\0");
    PUT_NOTE(&sidecar, SIDECAR_THREAD, 30, "\12DestroyJavaVM\0");
    PUT_NOTE(&sidecar, SIDECAR_THREAD, 5, "\14renamed-before-perf-began\0");
    save("jvm-10.sidecar", &sidecar);
    put_name(&recording, 0, 10, 12, "newer", false);
    put_fork(&recording, 10, 10, 11, 10);
    put_name(&recording, 12, 10, 11, "a-long-thread-n", false);
    put_name(&recording, 30, 10, 11, "a-long-thread-n", false);
    for (uint32_t tid = 10; tid <= 12; tid++) {
        put_sample(&recording, 20, 10, tid, 0);
        put_sample(&recording, 40, 10, tid, 0);
    }
    check_fold(
        &recording, (struct report_options){.by_thread = true},
        "java;DestroyJavaVM;[unknown] 1\njava;a-long-thread-n;[unknown] 1\njava;a-long-thread-name-1;[unknown] 1\n"
        "java;main;[unknown] 1\njava;newer;[unknown] 2\n");
}

TEST(a_frame_and_those_inlined_into_it_know_their_compiler) {
    AUTO(buffer) struct buffer sidecar = save_java_code((struct sidecar_state){0}), code = {0};
    put_header(&code, 10, 1);
    for (uint64_t index = 1; index <= 4; index++)
        put_load(&code, 5, index, 0x1000 * index, 64, "p.A.outer()");
    PUT_NOTE(&sidecar, SIDECAR_COMPILERS, 0, "\1\3\2\2\3\77");
    AUTO(store) struct store store;
    store_init(&store);
    struct dump_index *dump =
        dump_index_create_from_bytes(&store, "test", cursor_over(code.data, code.size),
                                     cursor_over(sidecar.data, sidecar.size), &(struct dump_clock){0});
    const enum frame_maker expected[] = {MADE_BY_C2, MADE_BY_C1, MADE_BY_UNKNOWN, MADE_BY_UNKNOWN};
    for (size_t i = 0; i < ARRAY_LENGTH(expected); i++) {
        struct frame_list frames = code_frames_at(&store, dump->changes.items[i].code, 20);
        assert_int_equal(frames.count, i ? 1 : 2);
        for (size_t depth = 0; depth < frames.count; depth++)
            assert_int_equal(frames.items[depth].maker, expected[i]);
    }
    dump_index_destroy(dump);
}

TEST(renames_hold_from_when_the_kernel_heard_and_until_they_are_in_doubt) {
    AUTO(buffer) struct buffer sidecar = save_java_code((struct sidecar_state){0}), recording = start_recording(true);
    const struct rename renames[] = {
        {22, 11, true, "request-handler-orders"},
        {32, 11, true, "request-handler-billing"},
        {42, 11, true, "request-handler-orders"},
        {50, 11, false, NULL},
        {60, 11, false, "given"},
    };
    AUTO(renames_writer) struct renames_writer writer = {0};
    for (size_t i = 0; i < ARRAY_LENGTH(renames); i++)
        renames_writer_add(&writer, &renames[i]);
    buffer_append(&sidecar, writer.record.data, writer.record.size);
    PUT_NOTE(&sidecar, SIDECAR_NAMES_END, 70, "");
    save("jvm-10.sidecar", &sidecar);
    put_fork(&recording, 10, 10, 11, 10);
    for (uint64_t time = 20; time <= 40; time += 10)
        put_name(&recording, time, 10, 11, "request-handler", false);
    for (uint64_t time = 21; time <= 71; time += 10)
        put_sample(&recording, time, 10, 11, 0);
    check_fold(&recording, (struct report_options){.by_thread = true},
               "java;given;[unknown] 1\njava;request-handler-billing;[unknown] 1\n"
               "java;request-handler-orders;[unknown] 2\njava;request-handler;[unknown] 2\n");
}

TEST(a_lifelong_name_reaches_back_to_the_threads_start_unless_the_kernel_disagrees) {
    AUTO(buffer) struct buffer sidecar = save_java_code((struct sidecar_state){0}), recording = start_recording(true);
    PUT_NOTE(&sidecar, SIDECAR_THREAD, 90, "\13C2 CompilerThread1\0\1");
    PUT_NOTE(&sidecar, SIDECAR_THREAD, 90, "\14C2 CompilerThread2\0\1");
    save("jvm-10.sidecar", &sidecar);
    put_fork(&recording, 10, 10, 11, 10);
    put_name(&recording, 11, 10, 11, "earlier", false);
    put_sample(&recording, 15, 10, 11, 0);
    for (uint32_t tid = 11; tid <= 12; tid++) {
        put_fork(&recording, 20, 10, tid, 10);
        put_name(&recording, 21, 10, tid, tid == 11 ? "C2 CompilerThre" : "other", false);
        put_sample(&recording, 30, 10, tid, 0);
        put_sample(&recording, 95, 10, tid, 0);
    }
    check_fold(&recording, (struct report_options){.by_thread = true},
               "java;C2 CompilerThread1;[unknown] 2\njava;earlier;[unknown] 1\njava;other;[unknown] 2\n");
}

TEST(damage_to_any_file_leaves_well_formed_lines) {
    AUTO(buffer) struct buffer sidecar = save_java_code((struct sidecar_state){0}), recording = start_recording(true);
    put_fork(&recording, 8, 10, 11, 10);
    for (uint64_t i = 0; i < 4; i++)
        put_sample(&recording, 10, 10, 11, 0x1000 + 10 * i);
    uint64_t seed = 9;
    for (int round = 0; round < 1500; round++) {
        size_t size, sidecar_size;
        AUTO_FREE uint8_t *bytes = random_damage(&seed, &recording, &size);
        AUTO_FREE uint8_t *notes = random_damage(&seed, &sidecar, &sidecar_size);
        save("jvm-10.sidecar", &(struct buffer){.data = notes, .size = sidecar_size});
        AUTO_FREE char *text =
            fold_bytes(bytes, size, folder, (struct report_options){.by_thread = true, .has_lines = true});
        unsigned long total = 0;
        for (char *rest = text, *line; (line = strsep(&rest, "\n")) && rest;) {
            assert_non_null(strchr(line, ';'));
            total += strtoul(strrchr(line, ' '), NULL, 10);
        }
        assert_in_range(total, 0, 8);
    }
}

TEST(a_perf_map_names_only_what_is_undisputed) {
    char text[] = "1000 20 one\r\n0x1010\t0x20  two words\nnonsense\n2000 10 same\n2000 10 same\n0 0 struck\n";
    AUTO(symbols) struct symbols symbols = {0};
    symbols_parse_perf_map(&symbols, text);
    assert_string_equal(symbols_find(&symbols, 0x100f)->name, "one");
    assert_null(symbols_find(&symbols, 0x1010));
    assert_string_equal(symbols_find(&symbols, 0x1020)->name, "two words");
    assert_null(symbols_find(&symbols, 0x1030));
    assert_string_equal(symbols_find(&symbols, 0x200f)->name, "same");
    assert_null(symbols_find(&symbols, 0));
}

TEST(kernel_symbols_follow_the_kernel_to_another_boot) {
    AUTO(buffer) struct buffer text = {0};
    buffer_append_text(
        &text,
        "f1000 T _text\r\nf1100 t __alias\nf1100 T work\nf1200 T _etext\nf9000 t driver\t[module]\nf9100 d data\n");
    save("kallsyms", &text);
    AUTO_FREE char *path = must_format("%s/kallsyms", folder);
    AUTO(store) struct store store;
    store_init(&store);
    AUTO(kernel) struct kernel same, moved;
    kernel_init(&same, &store, path, (struct build_id){0}, "");
    kernel_init(&moved, &store, path, (struct build_id){0}, "");
    kernel_add_mapping(&same, &(struct perf_mapping){.path = "[kernel.kallsyms]_text", .file_offset = 0xf1000});
    kernel_add_mapping(&moved, &(struct perf_mapping){.path = "[kernel.kallsyms]_text", .file_offset = 0xe1000});
    assert_string_equal(kernel_symbol(&same, 0xf9010), "driver");
    assert_string_equal(kernel_symbol(&moved, 0xe1110), "work");
    assert_null(kernel_symbol(&moved, 0xe9010));
}

TEST(the_kernels_image_names_its_own_code_and_leaves_the_rest_to_the_file) {
    AUTO(buffer) struct buffer text = {0};
    buffer_append_text(
        &text, "f1000 T _stext\nf1000 T start\nf1100 T work\nf1200 T _etext\nf9000 t old\t[module]\nf9100 d data\n");
    save("kallsyms", &text);
    AUTO_FREE char *path = must_format("%s/kallsyms", folder);
    AUTO(kernel_image) struct kernel_image image;
    kernel_image_init(&image, path);
    assert_null(kernel_image_symbol(&image, 0xf0fff));
    assert_string_equal(kernel_image_symbol(&image, 0xf1000), "start");
    assert_null(kernel_image_symbol(&image, 0xf1200));
    buffer_clear(&text);
    buffer_append_text(&text, "f9000 t new\t[module]\nf9100 d data\n");
    save("kallsyms", &text);
    AUTO(store) struct store store;
    store_init(&store);
    AUTO(kernel) struct kernel kernel;
    kernel_init(&kernel, &store, path, (struct build_id){0}, "");
    kernel.image = &image;
    assert_string_equal(kernel_symbol(&kernel, 0xf11ff), "work");
    assert_false(kernel.is_loaded);
    assert_string_equal(kernel_symbol(&kernel, 0xf9010), "new");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(history_agrees_with_a_list_of_changes),
        cmocka_unit_test(records_count_by_their_time_not_their_place),
        cmocka_unit_test(a_fork_inherits_memory_as_it_was_and_an_exec_drops_it),
        cmocka_unit_test(moved_code_keeps_its_name_and_lines_and_leaves_none_behind),
        cmocka_unit_test(without_a_common_clock_only_addresses_with_one_occupant_are_named),
        cmocka_unit_test(cycle_counts_are_converted_to_the_recordings_time),
        cmocka_unit_test(inlined_frames_follow_the_ranges),
        cmocka_unit_test(code_has_no_name_in_a_gap_after_its_unload_or_after_a_stop),
        cmocka_unit_test(code_has_no_name_until_an_attach_has_ended),
        cmocka_unit_test(a_pause_that_has_events_lasts_as_long_as_they_say),
        cmocka_unit_test(a_whole_thread_name_lasts_until_a_rename_even_to_the_same_first_bytes),
        cmocka_unit_test(a_frame_and_those_inlined_into_it_know_their_compiler),
        cmocka_unit_test(renames_hold_from_when_the_kernel_heard_and_until_they_are_in_doubt),
        cmocka_unit_test(a_lifelong_name_reaches_back_to_the_threads_start_unless_the_kernel_disagrees),
        cmocka_unit_test(damage_to_any_file_leaves_well_formed_lines),
        cmocka_unit_test(a_perf_map_names_only_what_is_undisputed),
        cmocka_unit_test(kernel_symbols_follow_the_kernel_to_another_boot),
        cmocka_unit_test(the_kernels_image_names_its_own_code_and_leaves_the_rest_to_the_file),
    };
    if (!mkdtemp(folder))
        return 1;
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    save("jit-10.dump", NULL);
    save("jvm-10.sidecar", NULL);
    save("kallsyms", NULL);
    return rmdir(folder) || failures;
}
