/* Reading, printing and checking jitdumps. */
#include "report/listing.h"
#include "tests/unit/jitdump_builder.h"
#include "tests/unit/support.h"

static struct buffer sample(void) {
    struct buffer file = {0};
    put_header(&file, 42, 5);
    put_debug(&file, 0x1000);
    put_load(&file, 6, 1, 0x1000, 8, "f\n");
    put_move(&file, 7, 1, 0x1000, 0x2000, 8);
    return file;
}

static void check_fault(const struct buffer *file, const char *part) {
    struct error error;
    uint64_t count = 0;
    assert_int_equal(listing_write(NULL, "x", cursor_over(file->data, file->size), &count, &error), RECORD_DAMAGED);
    assert_contains(error.text, part);
}

TEST(each_record_is_printed_with_its_offset) {
    AUTO(buffer) struct buffer file = sample();
    AUTO_FREE char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    struct error error;
    uint64_t count = 0;
    assert_int_equal(listing_write(out, "x", cursor_over(file.data, file.size), &count, &error), RECORD_END);
    fclose(out);
    assert_string_equal(text, "0 jitdump time=5 version=1 machine=62 pid=42 clock=monotonic\n"
                              "40 debug time=0 address=0x1000 rows=2\n  0x1000 a.js:7\n  0x1004 a.js:9\n"
                              "111 load time=6 index=1 address=0x1000 size=8 name=f\xef\xbf\xbd\n"
                              "178 move time=7 index=1 address=0x2000 size=8 from=0x1000\n");
}

TEST(records_out_of_place_are_faults) {
    AUTO(buffer) struct buffer file = sample();
    size_t end = file.size;
    put_load(&file, 8, 1, 0x3000, 1, "g");
    check_fault(&file, "offset 242: the code index was used before");
    file.size = end;
    put_move(&file, 8, 2, 0, 0x3000, 8);
    check_fault(&file, "offset 242: no code with this index");
    file.size = end;
    put_debug(&file, 0x3000);
    put_load(&file, 8, 2, 0x4000, 1, "g");
    check_fault(&file, "offset 313: the debug record before this load describes another address");
    file.size = end;
    record_end(&file, record_begin(&file, JIT_CODE_CLOSE, 8), 0);
    put_load(&file, 8, 2, 0x4000, 1, "g");
    check_fault(&file, "offset 258: a record follows the close record");
}

TEST(an_unsupported_header_is_named) {
    AUTO(buffer) struct buffer file = sample();
    buffer_patch(&file, 8, &(uint32_t){39}, 4);
    check_fault(&file, "offset 8: impossible header size 39");
    buffer_patch(&file, 4, &(uint32_t){3}, 4);
    check_fault(&file, "offset 4: jitdump version 3 is not supported");
    buffer_patch(&file, 0, &(uint32_t){__builtin_bswap32(JITDUMP_MAGIC)}, 4);
    check_fault(&file, "other byte order");
}

TEST(a_file_cut_anywhere_gives_the_records_before) {
    AUTO(buffer) struct buffer file = sample();
    for (size_t size = 40; size < file.size; size++) {
        struct error error;
        uint64_t count = 0;
        enum record_status status = listing_write(NULL, "x", cursor_over(file.data, size), &count, &error);
        assert_int_equal(status, size == 40 || size == 111 || size == 178 ? RECORD_END : RECORD_CUT);
        assert_int_equal(count, (size >= 111) + (size >= 178));
    }
}

TEST(any_damage_is_read_safely_and_a_fault_has_an_offset) {
    AUTO(buffer) struct buffer file = sample();
    FILE *nowhere = fopen("/dev/null", "w");
    uint64_t seed = 7;
    for (int round = 0; round < 30000; round++) {
        size_t size;
        AUTO_FREE uint8_t *bytes = random_damage(&seed, &file, &size);
        struct error error;
        uint64_t count = 0;
        if (listing_write(round % 2 ? nowhere : NULL, "x", cursor_over(bytes, size), &count, &error) != RECORD_END)
            assert_contains(error.text, "x: offset ");
    }
    fclose(nowhere);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_record_is_printed_with_its_offset),
        cmocka_unit_test(records_out_of_place_are_faults),
        cmocka_unit_test(an_unsupported_header_is_named),
        cmocka_unit_test(a_file_cut_anywhere_gives_the_records_before),
        cmocka_unit_test(any_damage_is_read_safely_and_a_fault_has_an_offset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
