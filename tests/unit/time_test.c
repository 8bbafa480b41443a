/* The forms of --time. */
#include <inttypes.h>

#include "base/clock.h"
#include "report/time_choice.h"
#include "tests/unit/support.h"

#define CENTRAL_EUROPE "CET-1CEST,M3.5.0,M10.5.0/3"
#define FIRST (1000000 * SECOND) /* the first sample's time */

/* A recording that began at this Unix time. */
static struct profile_outline recording(const char *zone, uint64_t start, uint64_t seconds) {
    setenv("TZ", zone, 1);
    tzset();
    return (struct profile_outline){.name = "x",
                                    .sample_count = 2,
                                    .first_time = FIRST,
                                    .last_time = FIRST + seconds * SECOND,
                                    .has_wall_clock = true,
                                    .wall_clock_offset = start * SECOND - FIRST};
}

static struct period locate(const struct profile_outline *outline, const char *text) {
    AUTO(time_choice) struct time_choice choice = {0};
    struct error error;
    if (!time_choice_check(text, &error) || !time_choice_init(&choice, text, outline, &error))
        fail_msg("%s", error.text);
    assert_int_equal(choice.periods.count, 1);
    return choice.periods.items ? choice.periods.items[0] : (struct period){0};
}

enum { OPEN = INT32_MAX };

/* The ends are in milliseconds from the recording's start. */
static void check(const struct profile_outline *outline, const char *text, int64_t from, int64_t until) {
    struct period found = locate(outline, text);
    struct period expected = {from == OPEN ? 0 : FIRST + (uint64_t)from * MILLISECOND,
                              until == OPEN ? UINT64_MAX : FIRST + (uint64_t)until * MILLISECOND + 1};
    if (found.from != expected.from || found.until != expected.until)
        fail_msg("%s gave %" PRId64 " to %" PRId64, text, (int64_t)(found.from - FIRST),
                 (int64_t)(found.until - FIRST));
}

static void check_refused(const struct profile_outline *outline, const char *text, const char *part) {
    AUTO(time_choice) struct time_choice choice;
    struct error error;
    assert_false(time_choice_init(&choice, text, outline, &error));
    assert_contains(error.text, part);
}

TEST(offsets_count_from_either_end) {
    struct profile_outline outline = recording("UTC0", 1000000000, 3600);
    check(&outline, "+2,+3.5", 2000, 3500);
    check(&outline, "-10m,", 3000000, OPEN);
    check(&outline, " + 1M 30 s , -.5H ", 90000, 1800000);
    check(&outline, ",+250ms", OPEN, 250);
    check(&outline, "1000002, 1000003.5", 2000, 3500);
}

TEST(a_time_of_day_falls_on_the_recordings_day) {
    struct profile_outline outline = recording(CENTRAL_EUROPE, 1798325990, 20); /* 2026-12-26 23:59:50 */
    check(&outline, "23:59:55,0:00:05", 5000, 15000);
    check(&outline, "00:00:01,500,00:00:02,250", 11500, 12250);
    check(&outline, "2026-12-26 23:59:58,00:00:01", 8000, 11000);
    check(&outline, "22:59:55Z,+10", 5000, 10000);
    check(&outline, "20261226T235955+0100,2026-12-27", 5000, 10000);
    outline = recording(CENTRAL_EUROPE, 1798326010, 20); /* 2026-12-27 00:00:10 */
    check(&outline, "23:59,", -70000, OPEN);
    check(&outline, ",22:00", OPEN, 79190000);
    check(&outline, "00:00,23:00", -10000, 82790000);
}

TEST(the_hour_that_comes_twice_is_the_recorded_one) {
    for (uint64_t hour = 0; hour < 2; hour++) {
        struct profile_outline outline = recording(CENTRAL_EUROPE, 1792888200 + 3600 * hour, 60); /* 02:30 */
        check(&outline, "02:30:10,02:30:20", 10000, 20000);
        check(&outline, "2026-10-25T02:30:10,", 10000, OPEN);
    }
}

TEST(a_refusal_names_its_cause) {
    struct profile_outline outline = recording(CENTRAL_EUROPE, 1798325990, 20);
    check_refused(&outline, "2026-12-26 16:15:10,123", "ambiguous");
    check_refused(&outline, "+5", "one moment");
    check_refused(&outline, "+15,-15", "ends before it begins");
    check_refused(&outline, "16:15:12,16:15:10", "give the dates");
    check_refused(&outline, "2026-03-29T02:30,", "skipped");
    static const char *const malformed[] = {"",     "2026-02-30,", "24:00,",   "16:60,",
                                            "+1x,", "2s,3s",       "+1,+2,+3", "+99999999999999h,"};
    for (size_t i = 0; i < ARRAY_LENGTH(malformed); i++)
        check_refused(&outline, malformed[i], "--time takes");
    outline.has_wall_clock = false;
    check_refused(&outline, "+1,16:15", "time of day");
}

/* In a form picked at random, and spelled by libc. */
static void append_moment(struct buffer *out, uint64_t *seed, uint64_t start, int64_t offset, bool has_date) {
    static const char *const dates[] = {"%FT%T", "%F %T", "%Y%m%dt%H%M%S"};
    time_t seconds = (time_t)start + offset / 1000;
    struct tm fields;
    localtime_r(&seconds, &fields);
    char text[64], zone[16];
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
    strftime(text, sizeof text, has_date ? dates[random_below(seed, ARRAY_LENGTH(dates))] : "%T", &fields);
    strftime(zone, sizeof zone, "%z", &fields);
    const char *blank = random_below(seed, 2) ? " " : "";
    char mark = random_below(seed, 2) ? '.' : ',';
    buffer_printf(out, "%s%s%c%03d%s%s", blank, text, mark, (int)(offset % 1000), blank,
                  random_below(seed, 2) ? zone : "");
}

TEST(any_range_in_a_recording_is_found_again) {
    static const char *const zones[] = {"UTC0", "IST-5:30", "HST10", "NZST-12"};
    uint64_t seed = 14;
    AUTO(buffer) struct buffer text = {0};
    for (int round = 0; round < 3000; round++) {
        uint64_t start = 1000000000 + random_below(&seed, 1000000000);
        uint64_t seconds = 1 + random_below(&seed, 40000);
        struct profile_outline outline = recording(zones[random_below(&seed, ARRAY_LENGTH(zones))], start, seconds);
        int64_t until = (int64_t)random_below(&seed, seconds * 1000);
        int64_t from = (int64_t)random_below(&seed, (uint64_t)until + 1);
        buffer_clear(&text);
        append_moment(&text, &seed, start, from, random_below(&seed, 2));
        buffer_append_byte(&text, ',');
        append_moment(&text, &seed, start, until, random_below(&seed, 2));
        check(&outline, buffer_text(&text), from, until);

        AUTO(time_choice) struct time_choice choice;
        struct error error;
        assert_true(time_choice_init(&choice, buffer_text(&text), &outline, &error));
        assert_false(time_choice_misses(&choice, &outline));
        buffer_clear(&text);
        time_choice_append_whole(&text, &choice, &outline);
        check(&outline, buffer_text(&text), 0, (int64_t)seconds * 1000);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(offsets_count_from_either_end),
        cmocka_unit_test(a_time_of_day_falls_on_the_recordings_day),
        cmocka_unit_test(the_hour_that_comes_twice_is_the_recorded_one),
        cmocka_unit_test(a_refusal_names_its_cause),
        cmocka_unit_test(any_range_in_a_recording_is_found_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
