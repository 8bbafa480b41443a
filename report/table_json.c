/* One object, with a row on each line. docs/report.md has the fields. */
#include <inttypes.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "report/table_output.h"

static void append_row(struct buffer *out, const struct table *table, const struct table_row *row) {
    buffer_append_text(out, "{\"name\": ");
    text_append_json(out, row->name);
    buffer_printf(out, ", \"self\": %" PRIu64 ", \"total\": %" PRIu64, row->self[SIDE_PROFILE].amount,
                  row->total[SIDE_PROFILE].amount);
    if (table->has_base)
        buffer_printf(out, ", \"base_self\": %" PRIu64 ", \"base_total\": %" PRIu64 ", \"within_noise\": %s",
                      row->self[SIDE_BASE].amount, row->total[SIDE_BASE].amount,
                      table_is_noise(table_sorted_counts(table, row)) ? "true" : "false");
    buffer_append_byte(out, '}');
}

static void append_whole(struct buffer *out, const char *prefix, const struct table_whole *whole) {
    buffer_printf(out, ", \"%stotal\": %" PRIu64 ", \"%sduration_ns\": %" PRIu64, prefix, whole->total.amount, prefix,
                  whole->duration);
}

void table_output_json(FILE *out, const struct table *table) {
    AUTO(buffer) struct buffer json = {0};
    buffer_append_text(&json, "{\"event\": ");
    text_append_json(&json, table->wholes[SIDE_PROFILE].event->name);
    buffer_append_text(&json, ", \"unit\": ");
    text_append_json(&json, table->unit);
    append_whole(&json, "", &table->wholes[SIDE_PROFILE]);
    if (table->has_base)
        append_whole(&json, "base_", &table->wholes[SIDE_BASE]);
    if (table->method.name) {
        buffer_append_text(&json, ", \"method\": ");
        append_row(&json, table, &table->method);
    }
    buffer_append_text(&json, ", \"rows\": [");
    for (size_t i = 0; i < table_limit(table, table->rows.count); i++) {
        buffer_append_text(&json, i ? ",\n" : "\n");
        append_row(&json, table, &table->rows.items[i]);
    }
    buffer_append_text(&json, "\n]}\n");
    fputs(must_text(&json), out);
}
