/* Globs, and the names by which JVMs are chosen. */
#include <fnmatch.h>

#include "base/text.h"
#include "capture/jvm/command_line.h"
#include "format/main_name.h"
#include "tests/unit/support.h"

TEST(a_glob_is_a_shells_and_also_takes_names_as_they_are_shown) {
    static const struct {
        const char *glob, *text;
        bool fits;
    } cases[] = {
        {"java.*.put", "java.util.HashMap.put", true},
        {"A.put", "A.putAll", false},
        {"*.put", "A.put.x", false},
        {"**", "", true},
        {"w[1]?", "w[1]?", true},
        {"w?", "w\xc3\xa9", true},
        {"pool[ -][!3-9]", "pool-2", true},
        {"*[abcd]", "worker-c", true},
        {"\\[lock *\\]", "[lock A]", true},
        {"[lock *]", "[lock Outer$Inner]", true},
        {"[lock *]", "k", false},
        {"*[lock *]", "A.block", false},
        {"*[truncated]*", "A.run", false},
        {"*[libc.so.6]", "malloc", false},
        {"[new ????[]]", "[new byte[]]", true},
        {"*byte[]*", "[new byte[][]]", true},
        {"*byte[]*", "A.bytes", false},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++)
        if (text_matches(cases[i].glob, cases[i].text) != cases[i].fits)
            fail_msg("%s and %s", cases[i].glob, cases[i].text);
}

TEST(any_text_fits_itself_and_what_a_shell_matches_fits) {
    static const char *const pieces[] = {"a", "b", "1", "*", "?", "[ab]", "[!a]", "[0-9]", "[]", "\\a", " ", "$"};
    uint64_t seed = 3;
    AUTO(buffer) struct buffer glob_buffer = {0}, text_buffer = {0};
    for (int round = 0; round < 50000; round++) {
        const char *glob = random_text(&seed, &glob_buffer, pieces, ARRAY_LENGTH(pieces), 4);
        const char *text = random_text(&seed, &text_buffer, pieces, 3, 4);
        assert_true(text_matches(glob, glob));
        assert_int_equal(text_matches(glob, text), !fnmatch(glob, text, 0));
        if (text_matches(glob, text))
            assert_int_equal(strncmp(glob, text, text_glob_prefix(glob)), 0);
    }
}

static bool is_script(UNUSED void *context, const char *path) {
    return !strcmp(path, "my dir/script");
}

TEST(a_main_name_has_no_arguments) {
#define LAUNCHER "jdk.compiler/com.sun.tools.javac.launcher.SourceLauncher"
    static const char *const cases[][3] = {
        {"a.Main secret x.jar", "x.jar", "a.Main"},
        {"a.Main secret", "a", "a.Main"},
        {"my libs/a b.jar secret c.jar", "my libs/a b.jar", "my libs/a b.jar"},
        {"shop.core/a.Main secret", "", "shop.core/a.Main"},
        {LAUNCHER " my dir/script secret X.java", "", "my dir/script"},
        {LAUNCHER " gone secret X.java", "", LAUNCHER},
        {"", "", ""},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        AUTO(buffer) struct buffer name = {0};
        main_name_append(&name, cases[i][0], cases[i][1], is_script, NULL);
        assert_string_equal(buffer_text(&name), cases[i][2]);
    }
}

TEST(a_jvm_goes_by_its_short_names_too) {
    assert_true(main_name_matches("a.Main", "shop.core/a.Main"));
    assert_true(main_name_matches("Main", "shop.core/a.Main"));
    assert_true(main_name_matches("app-1.2", "/opt/app-1.2.jar"));
    assert_false(main_name_matches("jar", "/opt/app-1.2.jar"));
    assert_false(main_name_matches("Main", "a.NotMain"));
}

#define MAIN_NAME_IN(words) command_line_main_name(cursor_over(words, sizeof(words)))

TEST(the_launchers_options_are_passed_over) {
    assert_string_equal(MAIN_NAME_IN("java\0-cp\0lib\0--add-opens\0a/b=c\0-Dx=y\0Main\0secret"), "Main");
    assert_string_equal(MAIN_NAME_IN("java\0-jar\0-Xmx1g\0a b.jar\0secret"), "a b.jar");
    assert_string_equal(MAIN_NAME_IN("java\0-p\0mods\0-m\0shop/a.Main"), "shop/a.Main");
    assert_string_equal(MAIN_NAME_IN("java\0--module=shop\0secret"), "shop");
    assert_null(MAIN_NAME_IN("java\0@flags\0secret"));
    assert_null(MAIN_NAME_IN("java\0-cp"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_glob_is_a_shells_and_also_takes_names_as_they_are_shown),
        cmocka_unit_test(any_text_fits_itself_and_what_a_shell_matches_fits),
        cmocka_unit_test(a_main_name_has_no_arguments),
        cmocka_unit_test(a_jvm_goes_by_its_short_names_too),
        cmocka_unit_test(the_launchers_options_are_passed_over),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
