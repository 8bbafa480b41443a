/* What record writes and reads back: the spool's packing, names files, stand-ins, and libraries from memory. */
#include <dlfcn.h>
#include <sys/mman.h>

#include "capture/finish/stand_ins.h"
#include "capture/perf/regions.h"
#include "format/elf_reader.h"
#include "format/elf_rebuild.h"
#include "format/perf_encode.h"
#include "format/perf_packer.h"
#include "profile/symbols/saved_names.h"
#include "tests/unit/stack_builder.h"
#include "tests/unit/support.h"

/* How many records the bytes hold, each of which must carry its own index. */
static uint64_t count_packed(const uint8_t *bytes, size_t size) {
    AUTO(perf_stream) struct perf_stream stream;
    perf_stream_init(&stream, "test", bytes, cursor_over(bytes, size));
    struct error error;
    uint64_t count = 0;
    for (struct perf_record record; perf_stream_next(&stream, &record, &error) == RECORD_FOUND; count++)
        assert_int_equal(cursor_u64(&record.body), count);
    return count;
}

TEST(all_that_was_flushed_can_be_read_wherever_the_file_is_cut) {
    AUTO_CLOSE int fd = memfd_create("test", 0);
    AUTO(perf_packer) struct perf_packer packer;
    perf_packer_init(&packer, fd, "test");
    struct error error;
    uint64_t seed = 11, sizes[60];
    for (uint64_t i = 0; i < ARRAY_LENGTH(sizes); i++) {
        size_t offset = perf_encode_begin(&packer.records, PERF_RECORD_SAMPLE, 0);
        BUFFER_APPEND(&packer.records, uint64_t, i);
        for (uint64_t words = random_below(&seed, 8000); words; words--)
            BUFFER_APPEND(&packer.records, uint64_t, random_below(&seed, UINT64_MAX));
        perf_encode_end(&packer.records, offset);
        assert_true(perf_packer_write(&packer, i % 10 == 9, &error));
        sizes[i] = (uint64_t)lseek(fd, 0, SEEK_CUR);
    }
    AUTO(file_view) struct file_view file;
    assert_true(file_view_init_open(&file, fd, "test", &error));
    for (uint64_t i = 9; i < ARRAY_LENGTH(sizes); i += 10) {
        assert_int_equal(count_packed(file.data, sizes[i]), i + 1);
        size_t cut = sizes[i] + random_below(&seed, file.size - sizes[i] + 1);
        assert_in_range(count_packed(file.data, cut), i + 1, ARRAY_LENGTH(sizes));
    }
}

TEST(a_trimmed_sample_keeps_what_the_kernel_filled_in_and_nothing_else) {
    AUTO(buffer) struct buffer recording = start_stack_recording("x86_64"), trimmed = {0};
    size_t start = recording.size;
    put_stack_sample(&recording, mixed_registers, "filled in!\0\0\0\0\0\0older bytes here", 32);
    buffer_patch(&recording, recording.size - 8, &(uint64_t){10}, 8);
    AUTO(perf_file) struct perf_file file;
    struct error error;
    assert_true(perf_file_init_bytes(&file, "test", cursor_over(recording.data, recording.size), &error));
    struct perf_record record = {.header.type = PERF_RECORD_SAMPLE,
                                 .body = cursor_over(recording.data + start + 8, recording.size - start - 8)};
    struct perf_sample sample;
    assert_true(perf_decode_sample(&file, &record, &sample));
    perf_encode_trimmed(&trimmed, &record, &sample);
    assert_int_equal(trimmed.size, recording.size - start - 16);
    record.body = cursor_over(trimmed.data + 8, trimmed.size - 8);
    assert_true(perf_decode_sample(&file, &record, &sample));
    assert_int_equal(cursor_left(&sample.stack), 10);
    assert_memory_equal(sample.stack.at, "filled in!", 10);
}

enum { LINES = 3 * STAND_IN_LINES };

static struct frame interpreted_frame(struct store *store, uint32_t line) {
    return (struct frame){.name = store_string(store, line % 3 ? "p.A.a" : "p.B.b"),
                          .full_name = store_string(store, line % 3 ? "p.A.a(int)" : "p.B.b()"),
                          .file = store_string(store, "p/A.java"),
                          .line = line,
                          .kind = FRAME_INTERPRETED,
                          .is_elsewhere = line % 2};
}

static struct buffer make_names_file(struct store *store, uint64_t addresses[LINES]) {
    AUTO(stand_ins) struct stand_ins stand_ins = {.store = store};
    for (uint32_t line = 0; line < LINES; line++) {
        struct frame frame = interpreted_frame(store, line);
        addresses[line] = stand_ins_address(&stand_ins, &frame);
        assert_int_equal(stand_ins_address(&stand_ins, &frame), addresses[line]);
    }
    struct buffer out = {0};
    names_append_header(&out);
    stand_ins_append_names(&stand_ins, &out);
    size_t offset = names_begin_table(&out, (struct names_key){NAMES_OF_FILE, 7, "/lib/a.so"});
    uint64_t end = 0;
    names_append_range(&out, &end, (struct names_range){0x100, 0x10, "first"});
    names_append_range(&out, &end, (struct names_range){0x200, 1, "second"});
    record_end(&out, offset, 0);
    return out;
}

TEST(a_names_file_gives_back_each_frame_and_range) {
    AUTO(store) struct store store;
    store_init(&store);
    uint64_t addresses[LINES];
    AUTO(buffer) struct buffer file = make_names_file(&store, addresses);
    AUTO(saved_names) struct saved_names saved = {0};
    saved_names_read(&saved, &store, "test", cursor_over(file.data, file.size));
    for (uint32_t line = 0; line < LINES; line++) {
        struct frame frame, expected = interpreted_frame(&store, line);
        assert_true(saved_names_stand_in(&saved, &store, addresses[line], &frame));
        assert_memory_equal(&frame, &expected, sizeof frame);
    }
    assert_null(saved_names_table(&saved, (struct names_key){NAMES_OF_FILE, 8, "/lib/a.so"}));
    const struct symbols *table = saved_names_table(&saved, (struct names_key){NAMES_OF_FILE, 7, "/lib/a.so"});
    assert_string_equal(symbols_find(table, 0x10f)->name, "first");
    assert_null(symbols_find(table, 0x110));
    assert_string_equal(symbols_find(table, 0x200)->name, "second");
}

TEST(a_damaged_names_file_gives_ranges_in_order_and_frames_with_names) {
    AUTO(store) struct store store;
    store_init(&store);
    uint64_t addresses[LINES], seed = 12;
    AUTO(buffer) struct buffer file = make_names_file(&store, addresses);
    for (int round = 0; round < 3000; round++) {
        size_t size;
        AUTO_FREE uint8_t *bytes = random_damage(&seed, &file, &size);
        AUTO(saved_names) struct saved_names saved = {0};
        saved_names_read(&saved, &store, "test", cursor_over(bytes, size));
        struct frame frame;
        if (saved_names_stand_in(&saved, &store, addresses[round % LINES], &frame))
            assert_true(frame.name && frame.full_name);
        vector_for_each (table, &saved.tables) {
            for (size_t i = 1; i < table->list.count; i++)
                assert_true(table->list.items[i - 1].end <= table->list.items[i].start);
        }
    }
}

/* The readable parts of the library that holds the function, at their offsets in its file. Returns its address. */
static uint64_t copy_own_library(void *function, struct buffer *image, char **path) {
    Dl_info library;
    assert_true(dladdr(function, &library));
    *path = realpath(library.dli_fname, NULL);
    AUTO_CLOSE int memory = open("/proc/self/mem", O_RDONLY);
    AUTO(regions) struct regions regions;
    regions_init(&regions, (uint32_t)getpid());
    for (struct perf_mapping region; regions_next(&regions, &region);) {
        if (strcmp(region.path, *path) != 0)
            continue;
        while (image->size < region.file_offset + region.size)
            buffer_append(image, (uint8_t[4096]){0}, 4096);
        assert_int_not_equal(pread(memory, image->data + region.file_offset, region.size, (off_t)region.start), 0);
    }
    return (uintptr_t)library.dli_fbase;
}

static size_t count_functions(const struct elf_file *file) {
    AUTO(symbols) struct symbols symbols = {0};
    elf_file_add_symbols(file, SHT_DYNSYM, &symbols);
    return symbols.list.count;
}

TEST(a_library_from_memory_has_the_functions_and_build_id_of_its_file_and_damage_is_harmless) {
    AUTO(buffer) struct buffer image = {0};
    AUTO_FREE char *path = NULL;
    uint64_t base = copy_own_library((void *)elf_version, &image, &path);
    must_succeed(image.size > 0);
    uint64_t seed = 13;
    for (int round = 0; round < 300; round++) {
        AUTO(buffer) struct buffer damaged = {0};
        buffer_append(&damaged, image.data, 1 + random_below(&seed, 2 * image.size) % image.size);
        for (int i = 0; i < 8; i++)
            damaged.data[random_below(&seed, 2000) % damaged.size] = (uint8_t)random_below(&seed, 256);
        size_t size = damaged.size;
        if (!elf_rebuild(&damaged, base))
            assert_int_equal(damaged.size, size);
    }
    assert_true(elf_rebuild(&image, base));
    AUTO_CLOSE int fd = open(path, O_RDONLY);
    AUTO(elf_file) struct elf_file original, rebuilt;
    assert_true(elf_file_init(&original, fd));
    assert_true(elf_file_init_bytes(&rebuilt, image.data, image.size));
    assert_in_range(count_functions(&original), 100, 1000);
    assert_int_equal(count_functions(&rebuilt), count_functions(&original));
    assert_true(build_id_equals(&rebuilt.build_id, &original.build_id));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(all_that_was_flushed_can_be_read_wherever_the_file_is_cut),
        cmocka_unit_test(a_trimmed_sample_keeps_what_the_kernel_filled_in_and_nothing_else),
        cmocka_unit_test(a_names_file_gives_back_each_frame_and_range),
        cmocka_unit_test(a_damaged_names_file_gives_ranges_in_order_and_frames_with_names),
        cmocka_unit_test(a_library_from_memory_has_the_functions_and_build_id_of_its_file_and_damage_is_harmless),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
