/* The agent's option string. */
#include "format/agent_options.h"
#include "tests/unit/support.h"

static void check_refused(const char *text, const char *part) {
    AUTO(agent_options) struct agent_options options;
    struct error error;
    assert_false(agent_options_init(&options, text, &error));
    assert_contains(error.text, part);
}

static uint64_t size_of(const char *text) {
    AUTO(agent_options) struct agent_options options;
    struct error error;
    assert_true(agent_options_init(&options, text, &error));
    return options.max_size;
}

TEST(case_blanks_and_empty_items_do_not_matter) {
    AUTO(agent_options) struct agent_options options;
    struct error error;
    assert_true(agent_options_init(&options, ",QUIET , Names=JVM,, dir = /a b=c/100% \r\n", &error));
    assert_true(options.quiet && options.jvm_names && !options.perfmap);
    assert_string_equal(options.dir, "/a b=c/100%");
}

TEST(a_tilde_is_the_home_folder) {
    AUTO(agent_options) struct agent_options options;
    struct error error;
    setenv("HOME", "/home/me", 1);
    assert_true(agent_options_init(&options, "dir=~/out", &error));
    assert_string_equal(options.dir, "/home/me/out");
}

TEST(sizes_take_the_usual_units) {
    assert_int_equal(size_of(NULL), 0);
    assert_int_equal(size_of("maxsize=4096"), 4096);
    assert_int_equal(size_of("maxsize=512M"), 512ULL << 20);
    assert_int_equal(size_of("maxsize=2 gb"), 2ULL << 30);
    assert_int_equal(size_of("maxsize=3KiB"), 3072);
}

TEST(a_wrong_option_is_named) {
    check_refused("quiet,verbose", "unknown option \"verbose\"; the options are dir=PATH, names=jvm");
    check_refused("quiet=no", "option \"quiet\" takes no value");
    check_refused("dir", "needs a value: dir=PATH");
    check_refused("names=short", "wrong option \"names=short\"");
    static const char *const sizes[] = {"maxsize=0", "maxsize=-1", "maxsize=1.5G", "maxsize=1X", "maxsize=99999999T"};
    for (size_t i = 0; i < ARRAY_LENGTH(sizes); i++)
        check_refused(sizes[i], "such as 512M");
}

TEST(any_escaped_path_comes_back) {
    static const char *const pieces[] = {",", "+", "%", "%2C", "%25", "=", "a", "/", "2", "b c"};
    AUTO(buffer) struct buffer path = {0}, text = {0};
    uint64_t seed = 6;
    for (int round = 0; round < 5000; round++) {
        if (!*random_text(&seed, &path, pieces, ARRAY_LENGTH(pieces), 8))
            continue;
        buffer_clear(&text);
        buffer_append_text(&text, "dir=");
        agent_options_append_value(&text, buffer_text(&path));
        AUTO(agent_options) struct agent_options options;
        struct error error;
        assert_true(agent_options_init(&options, buffer_text(&text), &error));
        assert_string_equal(options.dir, buffer_text(&path));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(case_blanks_and_empty_items_do_not_matter),
        cmocka_unit_test(a_tilde_is_the_home_folder),
        cmocka_unit_test(sizes_take_the_usual_units),
        cmocka_unit_test(a_wrong_option_is_named),
        cmocka_unit_test(any_escaped_path_comes_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
