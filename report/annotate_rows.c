/* A cost of nothing is left blank, so that the eye finds the others. */
#include "report/annotate_rows.h"

#include "base/cleanup.h"
#include "report/amount.h"

enum { SHARE_WIDTH = 6, POSITION_WIDTH = 6, HOT_PERCENT = 10, NARROWEST_TEXT = 20 };

static const char *unit_of(const struct annotation *annotation) {
    return amount_unit(annotation->selection.event, annotation->selection.counts_weight);
}

/* A time or a size names its own unit, and needs more room than a count. */
static bool is_bare_number(const struct annotation *annotation) {
    const char *unit = unit_of(annotation);
    return strcmp(unit, "nanoseconds") != 0 && strcmp(unit, "bytes") != 0;
}

static int amount_width(const struct annotation *annotation) {
    if (!is_bare_number(annotation))
        return AMOUNT_WIDTH;
    AUTO(buffer) struct buffer largest = {0};
    amount_append(&largest, unit_of(annotation), annotation->whole);
    return (int)largest.size;
}

void annotate_rows_append_share(struct buffer *out, const struct annotation *annotation, uint64_t count) {
    buffer_printf(out, "%.1f%% (", amount_percent(count, annotation->whole));
    amount_append(out, unit_of(annotation), count);
    if (!annotation->selection.counts_weight)
        buffer_append_text(out, count == 1 ? " sample" : " samples");
    buffer_append_byte(out, ')');
}

void annotate_rows_append_heading(struct buffer *out, const struct annotation *annotation, const char *position) {
    int width = SHARE_WIDTH + 1 + amount_width(annotation);
    buffer_printf(out, "%*s  %*s  %*s\n", width, "self", width, "total", POSITION_WIDTH, position);
}

static void append_count(struct buffer *out, const struct annotation *annotation, uint64_t count) {
    int width = amount_width(annotation);
    if (!count) {
        buffer_printf(out, "%*s  ", SHARE_WIDTH + 1 + width, "");
        return;
    }
    AUTO(buffer) struct buffer amount = {0};
    amount_append(&amount, unit_of(annotation), count);
    buffer_printf(out, "%*.1f%% %*s  ", SHARE_WIDTH - 1, amount_percent(count, annotation->whole), width,
                  buffer_text(&amount));
}

static void drop_last_character(char *text) {
    size_t length = strlen(text) - 1;
    while (length && (text[length] & 0xc0) == 0x80)
        length--;
    text[length] = 0;
}

static void append_fitted(struct buffer *out, const struct screen *screen, size_t used, const char *text) {
    enum { LONGEST_CHARACTER = 4 };
    size_t room = screen->columns > used + NARROWEST_TEXT ? screen->columns - used : NARROWEST_TEXT;
    if (!screen->columns || screen_width(text) <= room) {
        buffer_append_text(out, text);
        return;
    }
    AUTO_FREE char *kept = must(strndup(text, room * LONGEST_CHARACTER));
    do
        drop_last_character(kept);
    while (screen_width(kept) >= room);
    buffer_printf(out, "%s…", kept);
}

void annotate_rows_append(struct buffer *out, const struct annotation *annotation, struct annotate_cost cost,
                          uint64_t method_total, const char *position, const char *text) {
    const struct screen *screen = &annotation->screen;
    enum screen_style style = cost.total ? SCREEN_PLAIN : SCREEN_FAINT;
    if (amount_percent(cost.total, method_total) >= HOT_PERCENT)
        style = SCREEN_RED;
    buffer_append_text(out, screen_style(screen, style));
    size_t start = out->size;
    append_count(out, annotation, cost.self);
    append_count(out, annotation, cost.total);
    buffer_printf(out, "%*s%s", POSITION_WIDTH, position, *text ? "  " : "");
    append_fitted(out, screen, out->size - start, text);
    buffer_printf(out, "%s\n", screen_style(screen, SCREEN_PLAIN));
}

void annotate_rows_append_gap(struct buffer *out, const struct annotation *annotation) {
    annotate_rows_append(out, annotation, (struct annotate_cost){0}, 0, "...", "");
}

void annotate_rows_append_title(struct buffer *out, const struct annotation *annotation, const char *text) {
    const struct screen *screen = &annotation->screen;
    buffer_append_text(out, screen_style(screen, SCREEN_BOLD));
    screen_append_name(out, screen, 0, text);
    buffer_printf(out, "%s\n", screen_style(screen, SCREEN_PLAIN));
}
