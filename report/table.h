/* Self and total for each method, line, class, package, thread, process or kind of code; also beside a base's. */
#pragma once

#include "report/row_names.h"

enum table_view { VIEW_ALL, VIEW_CALLERS, VIEW_CALLEES };

struct table_options {
    enum table_key key;
    enum table_view view;
    const char *method; /* as the user gave it, unless the view is of all */
    bool sorts_by_total;
    size_t most_rows; /* 0 for all */
};

enum table_side { SIDE_PROFILE, SIDE_BASE, SIDE_COUNT };

struct table_count {
    uint64_t amount;
    double variance; /* from sampling */
};

struct table_row {
    const char *name;
    struct table_count self[SIDE_COUNT], total[SIDE_COUNT];
    uint64_t last_stack; /* that has counted for its total */
};

/* What one profile has in all. */
struct table_whole {
    const char *name;
    const struct sample_event *event;
    uint64_t samples, duration;
    struct table_count total;
};

struct table {
    const struct table_options *options;
    bool has_base;
    const char *unit;
    struct table_whole wholes[SIDE_COUNT];
    struct table_row method; /* whose callers or callees are shown */
    struct pool names;
    VECTOR(struct table_row) rows; /* all of them: the largest first, or with a base the largest change */
};

/* `base` may be NULL. It borrows from all its arguments. Call deinit after a failure too. */
bool table_init(struct table *table, struct profile *profile, struct profile *base, const struct report_options *report,
                const struct table_options *options, struct error *error);
void table_deinit(struct table *table);

/* Self or total, as the table is sorted. */
static inline const struct table_count *table_sorted_counts(const struct table *table, const struct table_row *row) {
    return table->options->sorts_by_total ? row->total : row->self;
}

/* Whether chance could have made such a difference: it is within three standard deviations. */
static inline bool table_is_noise(const struct table_count counts[SIDE_COUNT]) {
    double change = (double)counts[SIDE_PROFILE].amount - (double)counts[SIDE_BASE].amount;
    return change * change <= 9 * (counts[SIDE_PROFILE].variance + counts[SIDE_BASE].variance);
}

/* How many rows to show of so many. */
static inline size_t table_limit(const struct table *table, size_t count) {
    return table->options->most_rows && table->options->most_rows < count ? table->options->most_rows : count;
}
