/* A local time can mean several instants: one on each day, and two in the hour in which summer time ends. All are
 * listed for both ends, and the best pair is taken. */
#include "report/moment_span.h"

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/memory.h"

#define HOUR ((__int128)3600 * SECOND)

enum { SECONDS_PER_DAY = 86400, MOST_DAYS = 400 };

struct instant {
    __int128 time; /* on the recording's clock, where a date can lie far outside 64 bits */
    int64_t day;   /* since 1970, by the calendar of its zone */
};

struct instants {
    struct instant *items;
    size_t count, capacity;
};

struct days {
    int64_t first, last;
};

static void instants_deinit(struct instants *instants) {
    free(instants->items);
}

struct tm moment_span_fields(const struct moment *moment, const struct profile_outline *outline, uint64_t time) {
    time_t seconds = (time_t)((time + outline->wall_clock_offset) / SECOND) + moment->zone;
    struct tm fields = {0};
    tzset();
    if (moment->has_zone)
        gmtime_r(&seconds, &fields);
    else
        localtime_r(&seconds, &fields);
    return fields;
}

static int64_t day_of(struct tm fields) {
    struct tm midnight = {.tm_year = fields.tm_year, .tm_mon = fields.tm_mon, .tm_mday = fields.tm_mday};
    return timegm(&midnight) / SECONDS_PER_DAY;
}

static struct days recorded_days(const struct moment *moment, const struct profile_outline *outline) {
    return (struct days){day_of(moment_span_fields(moment, outline, outline->first_time)),
                         day_of(moment_span_fields(moment, outline, outline->last_time))};
}

static void add_instants_on(struct instants *instants, const struct moment *moment,
                            const struct profile_outline *outline, int64_t day) {
    struct tm wanted = moment->fields;
    wanted.tm_year = 70;
    wanted.tm_mon = 0;
    wanted.tm_mday = 1 + (int)day;
    __int128 shift = (__int128)moment->nanoseconds - (int64_t)outline->wall_clock_offset;
    if (moment->has_zone) {
        __int128 seconds = timegm(&wanted) - moment->zone;
        vector_push(instants, (struct instant){seconds * SECOND + shift, day});
        return;
    }
    for (int is_summer = 1; is_summer >= 0; is_summer--) {
        struct tm found = wanted;
        found.tm_isdst = is_summer;
        __int128 seconds = mktime(&found);
        if (found.tm_hour == wanted.tm_hour && found.tm_min == wanted.tm_min)
            vector_push(instants, (struct instant){seconds * SECOND + shift, day});
    }
}

static struct days possible_days(const struct moment *moment, const struct moment *other,
                                 const struct profile_outline *outline) {
    if (moment->form == MOMENT_DATED)
        return (struct days){day_of(moment->fields), day_of(moment->fields)};
    if (other->form == MOMENT_DATED)
        return (struct days){day_of(other->fields) - 1, day_of(other->fields) + 1};
    struct days days = recorded_days(moment, outline);
    return (struct days){days.first - 1, days.last + 1};
}

static __int128 distance(const struct profile_outline *outline, __int128 from, __int128 until) {
    if (from > outline->last_time)
        return from - outline->last_time;
    return until < outline->first_time ? outline->first_time - until : 0;
}

/* "9:00," is meant for the recording's own day even at 22:00, but "23:59," is not just after midnight. */
static void drop_other_days(struct instants *instants, const struct moment *moment,
                            const struct profile_outline *outline) {
    struct days days = recorded_days(moment, outline);
    size_t kept = 0;
    vector_for_each (instant, instants) {
        bool is_recorded_day = instant->day >= days.first && instant->day <= days.last;
        if (!is_recorded_day && distance(outline, instant->time, instant->time) > HOUR)
            continue;
        instants->items[kept] = *instant;
        kept++;
    }
    instants->count = kept;
}

static void list_instants(struct instants *instants, const struct moment *moment, const struct moment *other,
                          const struct profile_outline *outline, __int128 if_open) {
    if (moment->form == MOMENT_OPEN) {
        vector_push(instants, (struct instant){.time = if_open});
    } else if (moment->form == MOMENT_AFTER_START) {
        vector_push(instants, (struct instant){.time = (__int128)outline->first_time + moment->nanoseconds});
    } else if (moment->form == MOMENT_BEFORE_END) {
        vector_push(instants, (struct instant){.time = (__int128)outline->last_time - moment->nanoseconds});
    } else {
        struct days days = possible_days(moment, other, outline);
        for (int64_t day = days.first; day <= days.last && day < days.first + MOST_DAYS; day++)
            add_instants_on(instants, moment, outline, day);
        if (moment->form == MOMENT_TIME_OF_DAY && !moment_is_on_clock(other))
            drop_other_days(instants, moment, outline);
    }
}

/* A span that would last most of a day by passing midnight has more likely been typed backwards. */
static bool can_pair(const struct moment *start, const struct moment *end, struct instant from, struct instant until) {
    if (from.time > until.time)
        return false;
    bool has_both_dates = start->form == MOMENT_DATED && end->form == MOMENT_DATED;
    if (!moment_is_on_clock(start) || !moment_is_on_clock(end) || has_both_dates)
        return true;
    return from.day == until.day || until.time - from.time <= 12 * HOUR;
}

struct choice {
    bool is_made;
    __int128 from, until;
    __int128 distance; /* from the recording */
};

/* An open end would reach the recording from any day, so the other end decides alone. */
static struct choice rate(const struct moment *start, const struct moment *end, const struct profile_outline *outline,
                          __int128 from, __int128 until) {
    __int128 first = start->form == MOMENT_OPEN ? until : from;
    __int128 last = end->form == MOMENT_OPEN ? from : until;
    return (struct choice){true, from, until, distance(outline, first, last)};
}

/* Of two spans that are as near, the shorter does not take in a repeated hour. */
static bool is_better(struct choice choice, struct choice best, bool is_closed) {
    if (!best.is_made || choice.distance != best.distance)
        return !best.is_made || choice.distance < best.distance;
    return is_closed && choice.until - choice.from < best.until - best.from;
}

static uint64_t clamp(__int128 time) {
    if (time < 0)
        return 0;
    return time > UINT64_MAX ? UINT64_MAX : (uint64_t)time;
}

bool moment_span_locate(const struct moment *start, const struct moment *end, const struct profile_outline *outline,
                        struct period *period, struct error *error) {
    const __int128 never = (__int128)1 << 100;
    AUTO(instants) struct instants starts = {0}, ends = {0};
    list_instants(&starts, start, end, outline, -never);
    list_instants(&ends, end, start, outline, never);
    if (!starts.count || !ends.count)
        return error_set(error, "names a local time that the clocks skipped");
    bool is_closed = start->form != MOMENT_OPEN && end->form != MOMENT_OPEN;
    struct choice best = {0};
    vector_for_each (from, &starts) {
        vector_for_each (until, &ends) {
            struct choice choice = rate(start, end, outline, from->time, until->time);
            if (can_pair(start, end, *from, *until) && is_better(choice, best, is_closed))
                best = choice;
        }
    }
    if (!best.is_made && start->form == MOMENT_TIME_OF_DAY && end->form == MOMENT_TIME_OF_DAY)
        return error_set(error, "ends before it begins; for more than 12 hours over midnight, give the dates");
    if (!best.is_made)
        return error_set(error, "ends before it begins");
    *period = (struct period){clamp(best.from), clamp(best.until + 1)};
    return true;
}
