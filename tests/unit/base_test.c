/* The containers, checked against plain arrays, and the cursor. */
#include "base/cursor.h"
#include "base/range_map.h"
#include "tests/unit/support.h"

TEST(map_agrees_with_an_array) {
    enum { KEYS = 500 };
    uint64_t model[KEYS] = {0}, seed = 1;
    AUTO(map) struct map map = {0};
    for (uint64_t step = 1; step < 50000; step++) {
        uint64_t key = random_below(&seed, KEYS);
        model[key] = random_below(&seed, 2) ? step : 0;
        if (model[key])
            map_insert(&map, key * 8)->number = step;
        else
            map_remove(&map, key * 8);
        key = random_below(&seed, KEYS);
        assert_int_equal(map_get(&map, key * 8).number, model[key]);
    }
    size_t count = 0;
    for (size_t key = 0; key < KEYS; key++)
        count += model[key] != 0;
    assert_int_equal(map.count, count);
}

TEST(range_map_agrees_with_an_array) {
    enum { SPACE = 4000 };
    uint64_t model[SPACE] = {0}, seed = 2;
    AUTO(range_map) struct range_map map = {0};
    for (uint64_t step = 1; step < 30000; step++) {
        uint64_t size = random_below(&seed, step % 500 ? 8 : 1500);
        uint64_t start = step < 300 ? step * 8 : random_below(&seed, SPACE - size);
        uint64_t value = random_below(&seed, 5) ? step : 0;
        assert_true(value ? range_map_put(&map, (struct range){start, start + size, {value}})
                          : range_map_erase(&map, start, start + size));
        for (uint64_t address = start; address < start + size; address++)
            model[address] = value;
        for (uint64_t address = 0; step % 100 == 0 && address < SPACE; address++) {
            const struct range *range = range_map_find(&map, address);
            assert_int_equal(range ? range->value.number : 0, model[address]);
        }
    }
}

TEST(varints_come_back_as_written) {
    AUTO(buffer) struct buffer bytes = {0};
    for (int shift = 0; shift < 64; shift++)
        buffer_append_varint(&bytes, UINT64_MAX >> shift);
    struct cursor cursor = cursor_over(bytes.data, bytes.size);
    for (int shift = 0; shift < 64; shift++)
        assert_int_equal(cursor_varint(&cursor), UINT64_MAX >> shift);
    assert_false(cursor.overrun);
    assert_int_equal(cursor_left(&cursor), 0);
}

TEST(a_cursor_stays_overrun_and_gives_zeros) {
    struct cursor cursor = cursor_over("abcdef", 6);
    assert_int_equal(cursor_u64(&cursor), 0);
    assert_int_equal(cursor_u32(&cursor), 0);
    assert_true(cursor.overrun);
    cursor = cursor_over("abcdef", 6);
    assert_string_equal(cursor_string(&cursor), "");
    assert_true(cursor.overrun);
    cursor = cursor_over("abcdef", 6);
    assert_null(cursor_take_array(&cursor, 1ULL << 61, 8));
}

TEST(printf_grows_the_buffer) {
    AUTO(buffer) struct buffer text = {0};
    buffer_printf(&text, "%300s|%d", "", 7);
    assert_int_equal(text.size, 302);
    assert_string_equal(buffer_text(&text) + 300, "|7");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(map_agrees_with_an_array),     cmocka_unit_test(range_map_agrees_with_an_array),
        cmocka_unit_test(varints_come_back_as_written), cmocka_unit_test(a_cursor_stays_overrun_and_gives_zeros),
        cmocka_unit_test(printf_grows_the_buffer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
