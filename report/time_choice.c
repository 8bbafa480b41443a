/* Text with only numbers, or with a share, means what it does to perf. Any other is one range of two moments. */
#include "report/time_choice.h"

#include <ctype.h>
#include <inttypes.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "report/moment_span.h"

static bool take_character(const char **at, char character) {
    if (**at != character)
        return false;
    ++*at;
    return true;
}

/* "SECONDS[.FRACTION]", exactly. If there is none, the time is left as it is. */
static bool take_seconds(const char **at, uint64_t *time) {
    *at += strspn(*at, " ");
    if (!isdigit((unsigned char)**at))
        return true;
    uint64_t seconds = strtoull(*at, (char **)at, 10);
    *time = seconds * SECOND;
    if (take_character(at, '.'))
        *time += moment_take_fraction(at);
    return seconds < UINT64_MAX / SECOND;
}

/* "START,END", both included */
static bool take_absolute(const char **at, struct period *period) {
    *period = (struct period){0, UINT64_MAX - 1};
    if (!take_seconds(at, &period->from))
        return false;
    if (!take_character(at, ','))
        return false;
    if (!take_seconds(at, &period->until))
        return false;
    period->until++;
    return period->from < period->until;
}

static bool take_percent(const char **at, double *share) {
    if (!isdigit((unsigned char)**at))
        return false;
    *share = strtod(*at, (char **)at) / 100;
    return take_character(at, '%');
}

/* "10%-20%", "10%/2" for the second tenth, or "10%" for the first */
static bool take_relative(const char **at, struct period whole, struct period *period) {
    double from = 0, until;
    if (!take_percent(at, &until))
        return false;
    if (**at == '-') {
        from = until;
        ++*at;
        if (!take_percent(at, &until))
            return false;
    } else if (**at == '/') {
        double slice = (double)strtoul(*at + 1, (char **)at, 10);
        from = until * (slice - 1);
        until *= slice;
    }
    if (from < 0 || from >= until || until > 1.000001)
        return false;
    double length = (double)(whole.until - whole.from);
    *period = (struct period){whole.from + (uint64_t)(from * length),
                              until > 0.999999 ? UINT64_MAX : whole.from + (uint64_t)(until * length)};
    return true;
}

static bool refuse(const char *text, struct error *error) {
    return error_set(error,
                     "--time takes START,END as +2,+3.5 from the start, -10m,-5m from the end, 16:15:10,16:15:12, "
                     "ISO 8601, or seconds as \"perf script\" prints them; or a share such as 10%%-50%% or 10%%/2; not "
                     "\"%.200s\"",
                     text);
}

static bool is_in_perfs_form(const char *text) {
    return strchr(text, '%') || !text[strspn(text, "0123456789., \t")];
}

static bool parse_perfs_form(struct time_choice *choice, const char *text, struct period whole, struct error *error) {
    bool is_relative = strchr(text, '%');
    const char *separators = is_relative ? ", \t" : " \t";
    const char *at = text + strspn(text, separators);
    do {
        struct period period;
        bool is_taken = is_relative ? take_relative(&at, whole, &period) : take_absolute(&at, &period);
        if (!is_taken)
            return refuse(text, error);
        vector_push(&choice->periods, period);
        at += strspn(at, separators);
    } while (*at);
    return true;
}

static bool explain_lone_moment(const char *text, struct error *error) {
    if (strchr(text, ','))
        return error_set(error,
                         "--time \"%.200s\" is ambiguous: its comma may start a fraction of a second, or the range's "
                         "end; write the end in full, or add a comma for all that follows",
                         text);
    return error_set(error, "--time \"%.200s\" is one moment; a range is START,END, of which either may be left out",
                     text);
}

/* A comma may also be a decimal mark. As a bare number is no moment, at most one comma leaves a moment on each side. */
static bool split(const char *text, struct moment *start, struct moment *end, struct error *error) {
    const char *comma = strchr(text, ',');
    for (int tries = 0; comma && tries < 2; tries++) {
        AUTO_FREE char *before = must(strndup(text, (size_t)(comma - text)));
        if (moment_parse(start, before) && moment_parse(end, comma + 1))
            return true;
        comma = strchr(comma + 1, ',');
    }
    if (moment_parse(start, text) && start->form != MOMENT_OPEN)
        return explain_lone_moment(text, error);
    return refuse(text, error);
}

static bool locate(const char *text, const struct moment *start, const struct moment *end,
                   const struct profile_outline *outline, struct period *period, struct error *error) {
    struct error cause;
    if (!moment_span_locate(start, end, outline, period, &cause))
        return error_set(error, "--time \"%.200s\" %s", text, cause.text);
    return true;
}

bool time_choice_check(const char *text, struct error *error) {
    AUTO(time_choice) struct time_choice choice = {0};
    if (is_in_perfs_form(text))
        return parse_perfs_form(&choice, text, (struct period){0}, error);
    struct moment start, end;
    if (!split(text, &start, &end, error))
        return false;
    /* Two ends of one form are in the same order in any recording. */
    struct period period;
    return start.form != end.form || locate(text, &start, &end, &(struct profile_outline){0}, &period, error);
}

bool time_choice_init(struct time_choice *choice, const char *text, const struct profile_outline *outline,
                      struct error *error) {
    *choice = (struct time_choice){0};
    if (is_in_perfs_form(text))
        return parse_perfs_form(choice, text, (struct period){outline->first_time, outline->last_time}, error);
    struct moment start, end;
    if (!split(text, &start, &end, error))
        return false;
    choice->model = start.form >= end.form ? start : end;
    if (!outline->sample_count)
        return true;
    if (outline->first_time == UINT64_MAX)
        return error_set(error, "the samples of %s have no times for --time; record with \"perf record -k1\"",
                         outline->name);
    if (moment_is_on_clock(&choice->model) && !outline->has_wall_clock)
        return error_set(error,
                         "%s does not say what time of day it was made; give --time as an offset, such as +2,+3.5, or "
                         "record with \"perf record -k1\" of perf 5.9 or later",
                         outline->name);
    struct period period;
    if (!locate(text, &start, &end, outline, &period, error))
        return false;
    vector_push(&choice->periods, period);
    return true;
}

void time_choice_deinit(struct time_choice *choice) {
    free(choice->periods.items);
}

/* A text with a fault chooses no time here, and its error is told when the selection is made. */
struct period time_choice_extent(const void *text, const struct profile_outline *outline) {
    AUTO(time_choice) struct time_choice choice;
    struct period extent = {UINT64_MAX, 0};
    if (!time_choice_init(&choice, text, outline, &(struct error){0}))
        return extent;
    vector_for_each (period, &choice.periods) {
        extent.from = period->from < extent.from ? period->from : extent.from;
        extent.until = period->until > extent.until ? period->until : extent.until;
    }
    return choice.periods.count ? extent : PERIOD_ALWAYS;
}

bool time_choice_holds(const struct time_choice *choice, uint64_t time) {
    vector_for_each (period, &choice->periods) {
        if (period_holds(*period, time))
            return true;
    }
    return !choice->periods.count;
}

bool time_choice_misses(const struct time_choice *choice, const struct profile_outline *outline) {
    vector_for_each (period, &choice->periods) {
        if (period->from <= outline->last_time && period->until > outline->first_time)
            return false;
    }
    return choice->periods.count && outline->sample_count;
}

static void append_seconds(struct buffer *out, const char *lead, uint64_t time) {
    buffer_printf(out, "%s%" PRIu64 ".%03" PRIu64, lead, time / SECOND, time % SECOND / MILLISECOND);
}

static void append_clock(struct buffer *out, const struct moment *model, const struct profile_outline *outline,
                         uint64_t time) {
    struct tm fields = moment_span_fields(model, outline, time);
    if (model->form == MOMENT_DATED)
        buffer_printf(out, "%04d-%02d-%02dT", fields.tm_year + 1900, fields.tm_mon + 1, fields.tm_mday);
    buffer_printf(out, "%02d:%02d:%02d.%03" PRIu64, fields.tm_hour, fields.tm_min, fields.tm_sec,
                  (time + outline->wall_clock_offset) % SECOND / MILLISECOND);
    int minutes = abs(model->zone) / 60;
    if (model->zone)
        buffer_printf(out, "%c%02d:%02d", model->zone < 0 ? '-' : '+', minutes / 60, minutes % 60);
    else if (model->has_zone)
        buffer_append_byte(out, 'Z');
}

void time_choice_append_whole(struct buffer *out, const struct time_choice *choice,
                              const struct profile_outline *outline) {
    uint64_t end = outline->last_time + MILLISECOND - 1; /* so that it is rounded up */
    if (moment_is_on_clock(&choice->model)) {
        append_clock(out, &choice->model, outline, outline->first_time);
        buffer_append_byte(out, ',');
        append_clock(out, &choice->model, outline, end);
    } else if (choice->model.form == MOMENT_AFTER_START) {
        append_seconds(out, "+0,+", end - outline->first_time);
    } else if (choice->model.form == MOMENT_BEFORE_END) {
        append_seconds(out, "-", end - outline->first_time);
        buffer_append_text(out, ",-0");
    } else {
        append_seconds(out, "", outline->first_time);
        append_seconds(out, ",", end);
    }
}
