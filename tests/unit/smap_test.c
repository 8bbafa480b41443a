/* Source maps. */
#include "agent/code/kotlin_smap.h"
#include "base/text.h"
#include "tests/unit/support.h"

static const char kotlin[] = "SMAP\nA.kt\nKotlin\n*S Kotlin\n*F\n+ 1 A.kt\napp/AKt\n+ 2 Tools.kt\nlib/x/ToolsKt\n"
                             "+ 3 fake.kt\nkotlin/jvm/internal/FakeKt\n*L\n1#1,9:1\n5#2,3:10\n1#3:13\n*E\n"
                             "*S KotlinDebug\n*F\n+ 1 A.kt\napp/AKt\n*L\n7#1,3:10\n8#1:14\n*E\n";

static void check(const char *text, uint32_t line, const char *expected) {
    AUTO(smap) struct smap smap;
    smap_init(&smap, text, "Lpkg/Generated;");
    const char *path = "unmapped";
    smap_translate(&smap, &path, &line);
    AUTO(buffer) struct buffer found = {0};
    buffer_printf(&found, "%s:%u", path, line);
    assert_string_equal(buffer_text(&found), expected);
}

TEST(kotlin_lines_come_from_the_default_stratum) {
    check(kotlin, 9, "app/A.kt:9");
    check(kotlin, 10, "lib/x/Tools.kt:5");
    check(kotlin, 12, "lib/x/Tools.kt:7");
    check(kotlin, 13, "kotlin/jvm/internal/fake.kt:0");
    check(kotlin, 14, "unmapped:14");
}

TEST(jsp_lines_take_steps_and_keep_the_file_before) {
    const char *jsp = "SMAP\na_jsp.java\nJSP\n*S JSP\n*F\n+ 0 a.jsp\nWEB-INF/a.jsp\n1 b.jspf\n*L\n"
                      "1,2:40,3\n9#1:50,0\n20:50,2\n*E\n";
    check(jsp, 42, "WEB-INF/a.jsp:1");
    check(jsp, 43, "WEB-INF/a.jsp:2");
    check(jsp, 46, "unmapped:46");
    check(jsp, 51, "pkg/b.jspf:20");
}

TEST(any_line_end_and_blanks_are_read_alike) {
    AUTO(buffer) struct buffer text = {0};
    buffer_append_text(&text, kotlin);
    text_replace(&text, 0, '\n', '\r');
    check(buffer_text(&text), 11, "lib/x/Tools.kt:6");
    check("SMAP\r\nA\r\nK \r\n*S K\r\n*F\r\n 1\tA.kt \r\n*L\r\n4 #1 , 2 : 8\r\n*E\r\n", 9, "pkg/A.kt:5");
}

TEST(what_is_no_smap_maps_nothing) {
    check("", 1, "unmapped:1");
    check("some vendor's data", 1, "unmapped:1");
    check("SMAP\nA\nK\n*S K\n*F\n1 A.kt\n*L\n1#2:1\n99999999999#1:1\nx\n", 1, "unmapped:1");
}

TEST(random_maps_translate_as_they_were_written) {
    uint64_t seed = 4;
    for (int round = 0; round < 2000; round++) {
        unsigned input = 1 + random_below(&seed, 999), files = 1 + random_below(&seed, 999);
        unsigned count = 1 + random_below(&seed, 9), step = 1 + random_below(&seed, 9);
        unsigned nth = random_below(&seed, count);
        AUTO(buffer) struct buffer text = {0}, expected = {0};
        buffer_printf(&text, "SMAP\nA\nK\n*S K\n*F\n7 A.kt\n*L\n%u#7,%u:%u,%u\n*E\n", input, count, files, step);
        buffer_printf(&expected, "pkg/A.kt:%u", input + nth);
        check(buffer_text(&text), files + nth * step + random_below(&seed, step), buffer_text(&expected));
    }
}

TEST(a_damaged_map_gives_a_whole_path_or_none) {
    AUTO(buffer) struct buffer original = {0};
    buffer_append_text(&original, kotlin);
    uint64_t seed = 5;
    for (int round = 0; round < 20000; round++) {
        size_t size;
        AUTO_FREE char *text = (char *)random_damage(&seed, &original, &size);
        text[size - 1] = 0;
        AUTO(smap) struct smap smap;
        smap_init(&smap, text, "LA;");
        const char *path = NULL;
        uint32_t line = random_below(&seed, 16);
        if (smap_translate(&smap, &path, &line))
            assert_true(path + strlen(path) < (const char *)smap.paths.data + smap.paths.size);
    }
}

/* The texts, which end in NULL, go into a constant pool after a long and a method handle. */
static void check_pool(const char *const *texts, size_t cut, const char *expected) {
    AUTO(buffer) struct buffer pool = {0}, found = {0};
    BUFFER_APPEND(&pool, uint8_t, 5, 1, 1, 1, 1, 1, 1, 1, 1, 15, 1, 1, 1);
    for (; *texts; texts++) {
        BUFFER_APPEND(&pool, uint8_t, 1, (uint8_t)(strlen(*texts) >> 8), (uint8_t)strlen(*texts));
        buffer_append_text(&pool, *texts);
    }
    kotlin_smap_search(&found, cursor_over(pool.data, pool.size - cut));
    assert_string_equal(buffer_text(&found), expected);
}

TEST(a_constant_pool_gives_its_map_only_if_that_is_whole_and_certain) {
    const char *attribute = "SourceDebugExtension";
    const char *annotation = "Lkotlin/jvm/internal/SourceDebugExtension;";
    check_pool((const char *[]){"Code", kotlin, NULL}, 0, "");
    check_pool((const char *[]){annotation, kotlin, attribute, NULL}, 0, kotlin);
    check_pool((const char *[]){attribute, NULL}, 0, SMAP_WITHHELD);
    check_pool((const char *[]){attribute, kotlin, NULL}, 0, SMAP_WITHHELD);
    check_pool((const char *[]){annotation, kotlin, "SMAP\nB.kt\n*E\n", attribute, NULL}, 0, SMAP_WITHHELD);
    check_pool((const char *[]){annotation, "SMAP\nA.kt\nKotlin\n*S Ko", attribute, NULL}, 0, SMAP_WITHHELD);
    check_pool((const char *[]){"Code", NULL}, 1, SMAP_WITHHELD);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(kotlin_lines_come_from_the_default_stratum),
        cmocka_unit_test(jsp_lines_take_steps_and_keep_the_file_before),
        cmocka_unit_test(any_line_end_and_blanks_are_read_alike),
        cmocka_unit_test(what_is_no_smap_maps_nothing),
        cmocka_unit_test(random_maps_translate_as_they_were_written),
        cmocka_unit_test(a_damaged_map_gives_a_whole_path_or_none),
        cmocka_unit_test(a_constant_pool_gives_its_map_only_if_that_is_whole_and_certain),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
