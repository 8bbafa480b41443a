/* A time or a size has three digits, in the largest unit that it fills. */
#include "report/amount.h"

#include <inttypes.h>

static void append_scaled(struct buffer *out, uint64_t count, double step, const char *const *units) {
    double value = (double)count;
    const char *const *unit = units;
    for (; value >= 999.5 && unit[1]; unit++)
        value /= step;
    int decimals = unit == units || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
    buffer_printf(out, "%.*f%s", decimals, value, *unit);
}

void amount_append(struct buffer *out, const char *unit, uint64_t count) {
    if (count && !strcmp(unit, "nanoseconds"))
        append_scaled(out, count, 1000, (const char *const[]){" ns", " us", " ms", " s", NULL});
    else if (count && !strcmp(unit, "bytes"))
        append_scaled(out, count, 1024, (const char *const[]){" B", " KB", " MB", " GB", " TB", NULL});
    else if (count >= 100000000)
        append_scaled(out, count, 1000, (const char *const[]){"", " k", " M", " G", " T", NULL});
    else
        buffer_printf(out, "%" PRIu64, count);
}
