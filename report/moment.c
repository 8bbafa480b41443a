/* Each take_ function moves past what it reads. After a failure the position means nothing. */
#include "report/moment.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/text.h"

#define DIGITS "0123456789"

static void skip_blanks(const char **at) {
    *at += strspn(*at, TEXT_BLANKS);
}

static bool take_word(const char **at, const char *word) {
    if (strncasecmp(*at, word, strlen(word)) != 0)
        return false;
    *at += strlen(word);
    return true;
}

static bool take_digits(const char **at, size_t count, int most, int *value) {
    if (strspn(*at, DIGITS) < count)
        return false;
    *value = 0;
    for (size_t i = 0; i < count; i++)
        *value = 10 * *value + ((*at)[i] - '0');
    *at += count;
    return *value <= most;
}

uint64_t moment_take_fraction(const char **at) {
    uint64_t fraction = 0;
    for (uint64_t unit = SECOND / 10; isdigit((unsigned char)**at); unit /= 10) {
        fraction += unit * (uint64_t)(**at - '0');
        ++*at;
    }
    return fraction;
}

/* In nanoseconds; 0 if there is none. */
static uint64_t take_unit(const char **at) {
    static const struct {
        const char *name;
        uint64_t length;
    } units[] = {{"ns", 1},     {"us", MICROSECOND},  {"ms", MILLISECOND}, {"sec", SECOND},
                 {"s", SECOND}, {"min", 60 * SECOND}, {"m", 60 * SECOND},  {"h", 3600 * SECOND}};
    for (size_t i = 0; i < ARRAY_LENGTH(units); i++)
        if (take_word(at, units[i].name))
            return units[i].length;
    return 0;
}

/* "2", "3.5s", "1m30s" */
static bool take_length(const char **at, uint64_t *length) {
    enum { MOST_DIGITS = 18 };
    unsigned __int128 sum = 0;
    uint64_t unit;
    do {
        size_t digits = strspn(*at, DIGITS);
        bool has_number = digits || (**at == '.' && isdigit((unsigned char)(*at)[1]));
        if (!has_number || digits > MOST_DIGITS)
            return false;
        unsigned __int128 whole = digits ? strtoull(*at, NULL, 10) : 0;
        *at += digits;
        unsigned __int128 fraction = take_word(at, ".") ? moment_take_fraction(at) : 0;
        skip_blanks(at);
        unit = take_unit(at);
        uint64_t scale = unit ? unit : SECOND;
        sum += whole * scale + fraction * scale / SECOND;
        if (sum > INT64_MAX)
            return false;
        skip_blanks(at);
    } while (unit && **at);
    *length = (uint64_t)sum;
    return true;
}

static bool is_real_day(struct tm date) {
    struct tm normal = date;
    timegm(&normal);
    return normal.tm_mon == date.tm_mon && normal.tm_mday == date.tm_mday;
}

/* "2026-12-26" or "20261226" */
static bool take_date(const char **at, struct tm *fields) {
    int year, month;
    if (!take_digits(at, 4, 9999, &year))
        return false;
    take_word(at, "-");
    if (!take_digits(at, 2, 12, &month))
        return false;
    take_word(at, "-");
    if (!take_digits(at, 2, 31, &fields->tm_mday))
        return false;
    fields->tm_year = year - 1900;
    fields->tm_mon = month - 1;
    return is_real_day(*fields);
}

/* "9:05", "16:15:10", "16:15:10.123", "16:15:10,123" or "161510" */
static bool take_time_of_day(const char **at, struct moment *moment) {
    struct tm *fields = &moment->fields;
    if (!take_digits(at, strspn(*at, DIGITS) == 1 ? 1 : 2, 23, &fields->tm_hour))
        return false;
    const char *separator = take_word(at, ":") ? ":" : "";
    if (!take_digits(at, 2, 59, &fields->tm_min))
        return false;
    bool has_seconds = *separator ? **at == ':' : isdigit((unsigned char)**at);
    if (!has_seconds)
        return true;
    take_word(at, separator);
    if (!take_digits(at, 2, 59, &fields->tm_sec))
        return false;
    if ((**at == '.' || **at == ',') && isdigit((unsigned char)(*at)[1])) {
        ++*at;
        moment->nanoseconds = moment_take_fraction(at);
    }
    return true;
}

/* Nothing, "Z", "UTC", "+02", "+0200" or "-03:30" */
static bool take_zone(const char **at, struct moment *moment) {
    static const char *const names_of_utc[] = {"Z", "UTC", "GMT"};
    skip_blanks(at);
    for (size_t i = 0; i < ARRAY_LENGTH(names_of_utc) && !moment->has_zone; i++)
        moment->has_zone = take_word(at, names_of_utc[i]);
    if (**at != '+' && **at != '-')
        return true;
    int sign = **at == '+' ? 1 : -1;
    ++*at;
    int hours, minutes = 0;
    if (!take_digits(at, 2, 23, &hours))
        return false;
    bool has_colon = take_word(at, ":");
    if ((has_colon || isdigit((unsigned char)**at)) && !take_digits(at, 2, 59, &minutes))
        return false;
    moment->has_zone = true;
    moment->zone = sign * (hours * 3600 + minutes * 60);
    return true;
}

static bool take_clock(const char **at, struct moment *moment) {
    moment->form = (*at)[strspn(*at, DIGITS)] == ':' ? MOMENT_TIME_OF_DAY : MOMENT_DATED;
    if (moment->form == MOMENT_DATED) {
        bool has_dashes = (*at)[strspn(*at, DIGITS)] == '-';
        if (!take_date(at, &moment->fields))
            return false;
        skip_blanks(at);
        if (!**at)
            return has_dashes; /* eight digits alone may be seconds */
        take_word(at, "T");
    }
    if (!take_time_of_day(at, moment))
        return false;
    return take_zone(at, moment);
}

static bool take_moment(const char **at, struct moment *moment) {
    if (!**at)
        return true;
    if (**at != '+' && **at != '-')
        return take_clock(at, moment);
    moment->form = **at == '+' ? MOMENT_AFTER_START : MOMENT_BEFORE_END;
    ++*at;
    skip_blanks(at);
    return take_length(at, &moment->nanoseconds);
}

bool moment_parse(struct moment *moment, const char *text) {
    *moment = (struct moment){.form = MOMENT_OPEN};
    skip_blanks(&text);
    if (!take_moment(&text, moment))
        return false;
    skip_blanks(&text);
    return !*text;
}
