/* The name comes last, so that it can have the rest of the line. On a narrow screen some of the numbers go. */
#include <inttypes.h>

#include "base/cleanup.h"
#include "report/amount.h"
#include "report/table_output.h"

enum { SHARE_WIDTH = 7, NARROW_SCREEN = 70 };

struct printer {
    FILE *out;
    const struct table *table;
    const struct screen *screen;
    struct buffer line, cell;
    size_t used; /* columns of the line */
};

static void printer_deinit(struct printer *printer) {
    buffer_deinit(&printer->line);
    buffer_deinit(&printer->cell);
}

static bool is_narrow(const struct printer *printer) {
    return printer->screen->columns && printer->screen->columns < NARROW_SCREEN;
}

static void set_style(struct printer *printer, enum screen_style style) {
    buffer_append_text(&printer->line, screen_style(printer->screen, style));
}

/* Moves the cell to the line. */
static void add_cell(struct printer *printer, size_t width, enum screen_style style) {
    if (style)
        set_style(printer, style);
    buffer_printf(&printer->line, "%*s ", (int)width, must_text(&printer->cell));
    if (style)
        set_style(printer, SCREEN_PLAIN);
    printer->used += (printer->cell.size > width ? printer->cell.size : width) + 1;
    buffer_clear(&printer->cell);
}

static void add_text(struct printer *printer, size_t width, const char *text) {
    buffer_append_text(&printer->cell, text);
    add_cell(printer, width, SCREEN_BOLD);
}

static void add_amount(struct printer *printer, uint64_t amount) {
    amount_append(&printer->cell, printer->table->unit, amount);
    add_cell(printer, AMOUNT_WIDTH, amount ? SCREEN_PLAIN : SCREEN_FAINT);
}

static void flush_line(struct printer *printer) {
    fputs(must_text(&printer->line), printer->out);
    buffer_clear(&printer->line);
    printer->used = 0;
}

static void end_with_name(struct printer *printer, const char *name) {
    buffer_append_byte(&printer->line, ' ');
    screen_append_name(&printer->line, printer->screen, printer->used + 1, name);
    buffer_append_byte(&printer->line, '\n');
    flush_line(printer);
}

/* Prints the cell as a sentence. */
static void say(struct printer *printer) {
    screen_append_sentence(&printer->line, printer->screen, must_text(&printer->cell));
    buffer_clear(&printer->cell);
    flush_line(printer);
}

static void append_quantity(struct buffer *out, const char *unit, uint64_t amount) {
    amount_append(out, unit, amount);
    if (!strcmp(unit, "samples"))
        buffer_append_text(out, " samples");
}

static void say_whole(struct printer *printer, const char *when, const struct table_whole *whole) {
    struct buffer *text = &printer->cell;
    buffer_printf(text, "%s%s: ", when, whole->name);
    append_quantity(text, printer->table->unit, whole->total.amount);
    buffer_printf(text, " of %s", whole->event->name);
    if (strcmp(printer->table->unit, "samples") != 0)
        buffer_printf(text, ", from %" PRIu64 " samples", whole->samples);
    if (whole->duration) {
        buffer_append_text(text, ", over ");
        amount_append(text, "nanoseconds", whole->duration);
    }
    say(printer);
}

static const char *row_heading(const struct table_options *options) {
    if (options->view == VIEW_ALL)
        return table_key_names[options->key];
    return options->view == VIEW_CALLERS ? "caller" : "callee";
}

static void say_what_is_left(struct printer *printer, size_t count) {
    size_t left = count - table_limit(printer->table, count);
    if (!left)
        return;
    buffer_printf(&printer->cell, "and %zu more; -n 0 shows all", left);
    say(printer);
}

/* --- One profile */

static void add_count(struct printer *printer, uint64_t amount) {
    double percent = amount_percent(amount, printer->table->wholes[SIDE_PROFILE].total.amount);
    buffer_printf(&printer->cell, "%.1f%%", percent);
    add_cell(printer, SHARE_WIDTH, percent >= 5 ? SCREEN_RED : amount ? SCREEN_PLAIN : SCREEN_FAINT);
    if (!is_narrow(printer))
        add_amount(printer, amount);
}

static void print_row(struct printer *printer, const struct table_row *row) {
    add_count(printer, row->self[SIDE_PROFILE].amount);
    add_count(printer, row->total[SIDE_PROFILE].amount);
    end_with_name(printer, row->name);
}

static void print_rows(struct printer *printer, size_t count) {
    const struct table *table = printer->table;
    static const char *const headings[] = {"self", "total"};
    for (size_t i = 0; i < ARRAY_LENGTH(headings); i++) {
        add_text(printer, SHARE_WIDTH, headings[i]);
        if (!is_narrow(printer))
            add_text(printer, AMOUNT_WIDTH, "");
    }
    end_with_name(printer, row_heading(table->options));
    for (size_t i = 0; i < table_limit(table, count); i++)
        print_row(printer, &table->rows.items[i]);
}

static void print_profile(struct printer *printer) {
    const struct table *table = printer->table;
    say_whole(printer, "", &table->wholes[SIDE_PROFILE]);
    fputc('\n', printer->out);
    if (table->method.name) {
        print_row(printer, &table->method);
        fputc('\n', printer->out);
    }
    print_rows(printer, table->rows.count);
    say_what_is_left(printer, table->rows.count);
}

/* --- A comparison */

enum verdict { VERDICT_CHANGED, VERDICT_VANISHED, VERDICT_NOISE, VERDICT_NONE };

/* What had too few samples to be sure of may simply not have been met again. */
static enum verdict judge(const struct table *table, const struct table_row *row) {
    const struct table_count *counts = table_sorted_counts(table, row);
    if (!row->total[SIDE_PROFILE].amount && !table_is_noise(row->total))
        return VERDICT_VANISHED;
    if (!counts[SIDE_PROFILE].amount && !counts[SIDE_BASE].amount)
        return VERDICT_NONE;
    return table_is_noise(counts) ? VERDICT_NOISE : VERDICT_CHANGED;
}

static void print_change(struct printer *printer, const struct table_count counts[SIDE_COUNT], const char *name) {
    uint64_t now = counts[SIDE_PROFILE].amount, before = counts[SIDE_BASE].amount;
    enum screen_style style = table_is_noise(counts) ? SCREEN_FAINT : now > before ? SCREEN_RED : SCREEN_GREEN;
    add_amount(printer, before);
    add_amount(printer, now);
    buffer_append_text(&printer->cell, now > before ? "+" : now < before ? "-" : "");
    amount_append(&printer->cell, printer->table->unit, now > before ? now - before : before - now);
    add_cell(printer, AMOUNT_WIDTH, style);
    if (!is_narrow(printer)) {
        if (before && now)
            buffer_printf(&printer->cell, "%+.0f%%", amount_percent(now, before) - 100);
        else
            buffer_append_text(&printer->cell, now ? "new" : before ? "gone" : "");
        add_cell(printer, SHARE_WIDTH, style);
    }
    end_with_name(printer, name);
}

static void print_section(struct printer *printer, enum verdict verdict, const char *heading) {
    const struct table *table = printer->table;
    size_t count = 0;
    vector_for_each (row, &table->rows) {
        if (judge(table, row) != verdict)
            continue;
        if (!count) {
            fputc('\n', printer->out);
            buffer_printf(&printer->cell, "%s, by %s:", heading,
                          table->options->sorts_by_total || verdict == VERDICT_VANISHED ? "total" : "self");
            say(printer);
        }
        count++;
        if (count == table_limit(table, count))
            print_change(printer, verdict == VERDICT_VANISHED ? row->total : table_sorted_counts(table, row),
                         row->name);
    }
    say_what_is_left(printer, count);
}

static void print_comparison(struct printer *printer) {
    const struct table *table = printer->table;
    say_whole(printer, "before, ", &table->wholes[SIDE_BASE]);
    say_whole(printer, "after, ", &table->wholes[SIDE_PROFILE]);
    fputc('\n', printer->out);
    add_text(printer, AMOUNT_WIDTH, "before");
    add_text(printer, AMOUNT_WIDTH, "after");
    add_text(printer, AMOUNT_WIDTH, "change");
    if (!is_narrow(printer))
        add_text(printer, SHARE_WIDTH, "");
    end_with_name(printer, row_heading(table->options));
    print_change(printer, (struct table_count[]){table->wholes[SIDE_PROFILE].total, table->wholes[SIDE_BASE].total},
                 "[all]");
    if (table->method.name)
        print_change(printer, table->method.total, table->method.name);
    print_section(printer, VERDICT_CHANGED, "Changed");
    print_section(printer, VERDICT_VANISHED, "Vanished");
    print_section(printer, VERDICT_NOISE, "Within sampling noise");
}

void table_output_text(FILE *out, const struct table *table, const struct screen *screen) {
    AUTO(printer) struct printer printer = {.out = out, .table = table, .screen = screen};
    if (table->has_base)
        print_comparison(&printer);
    else
        print_profile(&printer);
}

void table_output_rows(FILE *out, const struct table *table, const struct screen *screen) {
    AUTO(printer) struct printer printer = {.out = out, .table = table, .screen = screen};
    size_t count = 0;
    while (count < table->rows.count && table->rows.items[count].self[SIDE_PROFILE].amount)
        count++;
    print_rows(&printer, count);
}
