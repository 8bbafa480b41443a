/* What annotate parses: source text, and objdump's output. */
#include <elf.h>
#include <fcntl.h>

#include "base/text.h"
#include "report/annotate_objdump.h"
#include "report/sources.h"
#include "tests/unit/support.h"

TEST(lines_end_as_javac_ends_them) {
    static const char text[] = "\xef\xbb\xbfone\r\ntwo\rthree\n\né\tb\t\tc\0d";
    AUTO(source_file) struct source_file file = {0};
    source_file_set_text(&file, text, sizeof text - 1);
    assert_string_equal(source_file_line(&file, 1), "one");
    assert_string_equal(source_file_line(&file, 2), "two");
    assert_string_equal(source_file_line(&file, 3), "three");
    assert_string_equal(source_file_line(&file, 4), "");
    assert_string_equal(source_file_line(&file, 5), "é   b       c�d");
    assert_null(source_file_line(&file, 0));
    assert_null(source_file_line(&file, 6));
}

TEST(any_bytes_give_clean_lines_in_the_right_number) {
    static const char *const pieces[] = {"a", " ", "\t", "\r\n", "x\n", "\ry", "\x1b", "\xff", "\xc3", "é", "\xc2\x9b"};
    uint64_t seed = 1;
    AUTO(buffer) struct buffer text = {0};
    AUTO(buffer) struct buffer clean = {0};
    AUTO(source_file) struct source_file file = {0};
    for (int round = 0; round < 5000; round++) {
        random_text(&seed, &text, pieces, ARRAY_LENGTH(pieces), 20);
        buffer_append_text(&text, "z");
        size_t count = 1;
        for (const char *at = buffer_text(&text); *at; at++)
            count += *at == '\n' || (*at == '\r' && at[1] == 'y');
        source_file_set_text(&file, buffer_text(&text), text.size);
        assert_int_equal(file.line_starts.count, count);
        for (size_t number = 1; number <= count; number++) {
            const char *line = source_file_line(&file, number);
            buffer_clear(&clean);
            text_append_clean(&clean, line, strlen(line));
            assert_string_equal(buffer_text(&clean), line);
        }
    }
}

TEST(a_name_cannot_lead_out_of_its_root) {
    char folder[] = "/tmp/sources-XXXXXX";
    assert_non_null(mkdtemp(folder));
    AUTO_FREE char *path = must_format("%s/A.java", folder);
    AUTO_CLOSE int fd = creat(path, 0600);
    AUTO_FREE char *up = must_format("../%s/A.java", basename(folder));
    AUTO_FREE char *hidden_up = must_format("./%s", up);
    AUTO(sources) struct sources sources = {0};
    sources_add_project(&sources, folder);
    struct source_file files[] = {{.name = "A.java"}, {.name = up}, {.name = hidden_up}};
    sources_find(&sources, files, ARRAY_LENGTH(files));
    unlink(path);
    rmdir(folder);
    assert_string_equal(files[0].origin, path);
    assert_null(files[1].origin);
    assert_null(files[2].origin);
    for (size_t i = 0; i < ARRAY_LENGTH(files); i++)
        source_file_deinit(&files[i]);
}

static void decode(struct disassembly *disassembly, const struct machine_code *code, uint64_t start) {
    struct error error;
    if (!disassembly_decode(disassembly, code, start, &error))
        fail_msg("%s", error.text);
}

TEST(calls_on_x86_64_have_their_targets) {
    static const uint8_t bytes[] = {0xe8, 0xfb, 0, 0, 0, 0x49, 0xba, 1,    2,    3,
                                    4,    5,    6, 0, 0, 0x41, 0xff, 0xd2, 0xff, 0xd0};
    AUTO(disassembly) struct disassembly disassembly = {0};
    decode(&disassembly, &(struct machine_code){EM_X86_64, 0x7f0000001000, sizeof bytes, bytes}, 0x7f0000001000);
    assert_int_equal(disassembly.instructions.count, 4);
    const struct disassembled *all = disassembly.instructions.items;
    uint64_t target = 0;
    assert_true(disassembled_target(&all[0], &target));
    assert_int_equal(target, 0x7f0000001100);
    assert_false(disassembled_target(&all[2], &target));
    assert_true(disassembled_far_target(&all[2], 2, &target));
    assert_int_equal(target, 0x060504030201);
    assert_false(disassembled_far_target(&all[3], 3, &target));
}

TEST(decoding_can_start_again_after_data) {
    static const uint8_t bytes[] = {0x90, 0xb8, 0x48, 0x99, 0x90, 0xc3};
    struct machine_code code = {EM_X86_64, 0x1000, sizeof bytes, bytes};
    AUTO(disassembly) struct disassembly disassembly = {0};
    decode(&disassembly, &code, 0x1000);
    assert_int_equal(disassembly.instructions.count, 2);
    decode(&disassembly, &code, 0x1002);
    assert_int_equal(disassembly.instructions.count, 5);
    assert_string_equal(disassembly.instructions.items[2].text, "cqto");
}

TEST(the_recording_chooses_the_processor) {
    static const uint8_t bytes[] = {0x20, 0x0c, 0xc2, 0x9a, 0x04, 0, 0, 0x94};
    AUTO(disassembly) struct disassembly disassembly = {0};
    decode(&disassembly, &(struct machine_code){EM_AARCH64, 0xffff00001000, sizeof bytes, bytes}, 0xffff00001000);
    assert_int_equal(disassembly.instructions.count, 2);
    assert_string_equal(disassembly.instructions.items[0].text, "sdiv x0, x1, x2");
    uint64_t target = 0;
    assert_true(disassembled_is_call(&disassembly.instructions.items[1]));
    assert_true(disassembled_target(&disassembly.instructions.items[1], &target));
    assert_int_equal(target, 0xffff00001014);
}

TEST(a_far_call_on_arm64_has_its_target) {
    /* mov x8, #0x1234; movk x8, #0x5678, lsl #16; movk x8, #0xffff, lsl #32; blr x8; blr x8 */
    static const uint32_t words[] = {0xd2824688, 0xf2aacf08, 0xf2dfffe8, 0xd63f0100, 0xd63f0100};
    AUTO(disassembly) struct disassembly disassembly = {0};
    decode(&disassembly, &(struct machine_code){EM_AARCH64, 0x1000, sizeof words, (const uint8_t *)words}, 0x1000);
    uint64_t target = 0;
    assert_true(disassembled_far_target(&disassembly.instructions.items[3], 3, &target));
    assert_int_equal(target, 0xffff56781234);
    assert_false(disassembled_far_target(&disassembly.instructions.items[4], 4, &target));
}

TEST(any_output_gives_single_lines_in_order) {
    static const char *const pieces[] = {"\n 1f:\t", "\n2:\t", "\nff0:\t", "\n",       " ", "\t",  "call ",
                                         "0x1",      "*",      "# ",       "movabs $", ",", "\x1b"};
    uint64_t seed = 2;
    size_t seen = 0;
    AUTO(buffer) struct buffer text = {0};
    for (int round = 0; round < 3000; round++) {
        AUTO(disassembly) struct disassembly disassembly = {0};
        disassembly_parse(&disassembly, random_text(&seed, &text, pieces, ARRAY_LENGTH(pieces), 20));
        const struct disassembled *before = NULL;
        vector_for_each (instruction, &disassembly.instructions) {
            uint64_t target;
            assert_null(strpbrk(instruction->text, "\n\t\x1b"));
            if (disassembled_target(instruction, &target))
                assert_contains(instruction->text, " 0x1");
            if (disassembled_far_target(instruction, (size_t)(instruction - disassembly.instructions.items), &target))
                assert_contains(instruction->text, "*");
            assert_true(!before || before->address < instruction->address);
            before = instruction;
            seen++;
        }
    }
    assert_true(seen > 1000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lines_end_as_javac_ends_them),
        cmocka_unit_test(any_bytes_give_clean_lines_in_the_right_number),
        cmocka_unit_test(a_name_cannot_lead_out_of_its_root),
        cmocka_unit_test(calls_on_x86_64_have_their_targets),
        cmocka_unit_test(decoding_can_start_again_after_data),
        cmocka_unit_test(the_recording_chooses_the_processor),
        cmocka_unit_test(a_far_call_on_arm64_has_its_target),
        cmocka_unit_test(any_output_gives_single_lines_in_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
