/* Times are in milliseconds from the recording's first sample. */
#include "report/page/facts.h"

#include <time.h>

#include "base/cleanup.h"
#include "base/range_map.h"
#include "base/text.h"

/* In the time zone in which the page is made, so that all its readers see the times of the same logs. */
static void append_clock(struct buffer *json, const struct profile_outline *outline) {
    uint64_t start = outline->first_time + outline->wall_clock_offset;
    time_t seconds = (time_t)(start / 1000000000);
    struct tm local;
    if (outline->has_wall_clock && outline->sample_count && localtime_r(&seconds, &local))
        buffer_printf(json, "\"clock\":%.0f,", (double)start / 1e6 + 1e3 * (double)local.tm_gmtoff);
    else
        buffer_append_text(json, "\"clock\":null,");
}

static void append_pauses(struct buffer *json, const struct profile *profile, const struct map *processes) {
    const struct profile_outline *outline = profile_outline(profile);
    const struct span_type *type = span_type_named("gc");
    AUTO(range_map) struct range_map all = {0};
    map_for_each (slot, processes) {
        struct period pause = {0, outline->first_time};
        while (profile_next_span(profile, type, (uint32_t)(slot->key_plus_one - 1), &pause) &&
               pause.from < outline->last_time)
            must_succeed(range_map_put(&all, (struct range){pause.from, pause.until, {0}}));
    }
    buffer_append_text(json, "\"pauses\":[");
    const char *separator = "";
    for (const struct range *range = range_map_next(&all, 0); range; range = range_map_next(&all, range->end)) {
        uint64_t from = range->start > outline->first_time ? range->start : outline->first_time;
        buffer_printf(json, "%s%.3f,%.3f", separator, (double)(from - outline->first_time) / 1e6,
                      (double)(range->end - from) / 1e6);
        separator = ",";
    }
    buffer_append_text(json, "],");
}

static void append_flag(struct buffer *flags, const char *flag, const char *value) {
    if (!value)
        return;
    buffer_printf(flags, " %s ", flag);
    text_append_shell_word(flags, value);
}

static void append_filters(struct buffer *json, const struct report_options *options) {
    const struct selection_options *selection = &options->selection;
    AUTO(buffer) struct buffer flags = {0};
    append_flag(&flags, "--pid", selection->pids);
    append_flag(&flags, "--thread", selection->thread);
    append_flag(&flags, "--time", selection->time);
    append_flag(&flags, "--during", selection->during ? selection->during->name : NULL);
    for (size_t i = 0; i < selection->frames.glob_count; i++) {
        const struct frame_glob *glob = &selection->frames.globs[i];
        append_flag(&flags, glob->excludes ? "--exclude" : "--include", glob->text);
    }
    if (selection->frames.is_java_only)
        buffer_append_text(&flags, " --java-only");
    if (options->omits_inlined)
        buffer_append_text(&flags, " --no-inline");
    buffer_append_text(json, "\"filters\":");
    text_append_json(json, flags.size ? must_text(&flags) + 1 : "");
    buffer_append_byte(json, ',');
}

static void append_warnings(struct buffer *list, const struct profile *profile, const char *start) {
    for (size_t i = 0; i < profile_warning_count(profile); i++) {
        AUTO_FREE char *warning = must_format("%s%s", start, profile_warning(profile, i));
        buffer_append_text(list, list->size ? "," : "");
        text_append_json(list, warning);
    }
}

void page_facts_append(struct buffer *json, const struct profile *profile, const struct profile *base,
                       const struct report_options *options, const struct map *processes) {
    append_clock(json, profile_outline(profile));
    append_pauses(json, profile, processes);
    append_filters(json, options);
    AUTO(buffer) struct buffer warnings = {0};
    append_warnings(&warnings, profile, "");
    if (base)
        append_warnings(&warnings, base, "in the base: ");
    buffer_printf(json, "\"warnings\":[%s],\"roots\":%d,", must_text(&warnings), options->by_thread ? 2 : 1);
}
