/* How amounts are written, and names are made to fit. */
#include "tests/unit/support.h"

#include "base/text.h"
#include "report/amount.h"
#include "report/screen.h"

static void assert_amount(const char *unit, uint64_t count, const char *expected) {
    AUTO(buffer) struct buffer text = {0};
    amount_append(&text, unit, count);
    assert_string_equal(buffer_text(&text), expected);
}

TEST(an_amount_has_three_digits) {
    assert_amount("nanoseconds", 999, "999 ns");
    assert_amount("nanoseconds", 999600000, "1.00 s");
    assert_amount("nanoseconds", 12345678, "12.3 ms");
    assert_amount("nanoseconds", 7200000000000, "7200 s");
    assert_amount("bytes", 3 << 19, "1.50 MB");
    assert_amount("bytes", 0, "0");
    assert_amount("samples", 1234567, "1234567");
    assert_amount("count", 2500000000, "2.50 G");
}

static void assert_fitted(const char *name, size_t columns, const char *expected) {
    AUTO(buffer) struct buffer text = {0};
    screen_append_name(&text, &(struct screen){.columns = columns}, 0, name);
    assert_string_equal(buffer_text(&text), expected);
}

TEST(packages_go_first_then_the_class_and_the_method_last) {
    const char *name = "java.util.concurrent.ConcurrentHashMap.computeIfAbsent";
    assert_fitted(name, 0, name);
    assert_fitted(name, 50, "j.u.concurrent.ConcurrentHashMap.computeIfAbsent");
    assert_fitted(name, 39, "j.u.c.ConcurrentHashMap.computeIfAbsent");
    assert_fitted(name, 33, "ConcurrentHashMap.computeIfAbsent");
    assert_fitted(name, 25, "..HashMap.computeIfAbsent");
    assert_fitted(name, 14, "..computeIfA..");
    assert_fitted("clojure.core$map.invoke", 17, "c.core$map.invoke");
    assert_fitted("a.B.put(java.lang.String)", 19, "a.B.put(j.l.String)");
    assert_fitted("[lock java.lang.Object]", 17, "[lock j.l.Object]");
    assert_fitted("PhaseChaitin::Register_Allocate", 16, "PhaseChaitin::..");
}

TEST(any_name_fits_and_no_character_is_split) {
    static const char *const parts[] = {"java", "Map", ".", ".", "$", "(", ")", " ", "::", "[", "é", "名前", "𝒳"};
    uint64_t seed = 14;
    for (int round = 0; round < 5000; round++) {
        AUTO(buffer) struct buffer name = {0};
        AUTO(buffer) struct buffer fitted = {0};
        AUTO(buffer) struct buffer clean = {0};
        for (uint64_t left = random_below(&seed, 30); left; left--)
            buffer_append_text(&name, parts[random_below(&seed, ARRAY_LENGTH(parts))]);
        size_t columns = 12 + random_below(&seed, 30);
        screen_append_name(&fitted, &(struct screen){.columns = columns}, 0, buffer_text(&name));
        assert_true(screen_width(buffer_text(&fitted)) <= columns);
        text_append_clean(&clean, buffer_text(&fitted), fitted.size);
        assert_string_equal(buffer_text(&clean), buffer_text(&fitted));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_amount_has_three_digits),
        cmocka_unit_test(packages_go_first_then_the_class_and_the_method_last),
        cmocka_unit_test(any_name_fits_and_no_character_is_split),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
