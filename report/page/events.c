/* The flags apply to all events. --event says only which is shown first, and only that one must be in the base. */
#include "report/page/events.h"

#include <inttypes.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "report/comparison.h"
#include "report/event_choice.h"
#include "report/page/streams.h"

/* One event. */
struct counting {
    struct profile *profiles[PAGE_MOST_SIDES];
    struct report_options options[PAGE_MOST_SIDES];
    struct page_side sides[PAGE_MOST_SIDES];
    size_t side_count;
    bool has_unlike_base; /* its samples measure something else */
};

static void counting_deinit(struct counting *counting) {
    for (size_t i = 0; i < PAGE_MOST_SIDES; i++)
        page_side_deinit(&counting->sides[i]);
}

static double milliseconds_of(const struct page_side *side) {
    const struct profile_outline *outline = profile_outline(side->profile);
    struct period period = {outline->first_time, outline->last_time};
    if (side->tally.options->selection.time)
        period = (struct period){side->tally.first_time, side->tally.last_time};
    return (double)period_length(period) / 1e6;
}

static void append_wholes(struct buffer *json, const struct counting *counting) {
    for (size_t i = 0; i < counting->side_count; i++) {
        const struct page_side *side = &counting->sides[i];
        double scale = i && !counting->has_unlike_base ? comparison_scale(&counting->sides[0].tally, &side->tally) : 1;
        buffer_printf(json, "%s{\"file\":", i ? "," : "");
        text_append_json(json, profile_outline(side->profile)->name);
        buffer_printf(json, ",\"entryCount\":%zu,\"samples\":%" PRIu64 ",\"duration\":%.3f,\"scale\":%.17g}",
                      side->entries.count, side->tally.total.samples, milliseconds_of(side), scale);
    }
}

static void append_event(struct page_events *events, struct counting *counting) {
    AUTO(page_streams) struct page_streams streams;
    page_streams_init(&streams, counting->sides, counting->side_count);
    const struct tally *tally = &counting->sides[0].tally;
    struct buffer *json = &events->heads;
    buffer_printf(json, "%s{\"name\":", json->size ? "," : "");
    text_append_json(json, tally->event->name);
    buffer_printf(json,
                  ",\"unit\":\"%s\",\"hasEndMarks\":%s,\"step\":%" PRIu64
                  ",\"stackCount\":%zu,\"nodeCount\":%zu,\"wholes\":[",
                  tally->counts_weight ? tally->event->unit : "samples", tally->event->counts_weight ? "true" : "false",
                  streams.step, streams.stack_count, streams.node_count);
    append_wholes(json, counting);
    buffer_append_text(json, "],\"sizes\":[");
    for (size_t i = 0; i <= counting->side_count; i++) {
        for (size_t j = 0; j < PAGE_STREAMS_IN_A_SET; j++) {
            const struct buffer *stream = &streams.sets[i][j];
            must_succeed(!stream->failed);
            buffer_printf(json, "%s%zu", i || j ? "," : "", stream->size);
            buffer_append(&events->streams, stream->data, stream->size);
        }
    }
    buffer_append_text(json, "]}");
}

/* Amounts are compared. Where they cannot be, as cycles with nanoseconds, numbers of samples still can. */
static bool add_base(struct counting *counting, const struct sample_event *event, const struct report_options *given,
                     struct error *error) {
    struct profile *base = counting->profiles[1];
    struct selection_options *selection = &counting->options[0].selection;
    const char *name = comparison_options(given, event, base).selection.event;
    if (selection->is_secondary)
        name = event->is_cpu ? "cpu" : event->name;
    const struct sample_event *base_event =
        name ? event_choice_make(base, name, error) : event_choice_default(profile_outline(base));
    if (!base_event)
        return selection->is_secondary;
    counting->has_unlike_base = !comparison_check(event, base_event, error);
    if (counting->has_unlike_base) {
        profile_warn(counting->profiles[0], "%s; the page compares their numbers of samples", error->text);
        selection->weighs_samples = true;
    }
    selection->weighs_period = !selection->weighs_samples;
    counting->options[1] = comparison_options(&counting->options[0], event, base);
    counting->options[1].selection.event = base_event->name;
    counting->side_count++;
    return true;
}

static bool add_event(struct page_events *events, struct profile *profile, struct profile *base,
                      const struct report_options *options, const struct sample_event *event, struct error *error) {
    AUTO(counting) struct counting counting = {.profiles = {profile, base}, .options = {*options}, .side_count = 1};
    counting.options[0].selection.event = event->name;
    counting.options[0].selection.is_secondary = events->heads.size;
    counting.options[0].omits_pids = base;
    if (base && !add_base(&counting, event, options, error))
        return false;
    for (size_t i = 0; i < counting.side_count; i++)
        if (!page_side_init(&counting.sides[i], &events->tables, counting.profiles[i], &counting.options[i], error))
            return false;
    map_for_each (slot, &counting.sides[0].processes)
        must_insert(&events->processes, slot->key_plus_one - 1);
    append_event(events, &counting);
    return true;
}

bool page_events_init(struct page_events *events, struct profile *profile, struct profile *base,
                      const struct report_options *options, struct error *error) {
    *events = (struct page_events){0};
    page_tables_init(&events->tables);
    const struct profile_outline *outline = profile_outline(profile);
    const char *name = options->selection.event;
    const struct sample_event *first = name ? event_choice_make(profile, name, error) : event_choice_default(outline);
    if (!first || !add_event(events, profile, base, options, first, error))
        return false;
    for (const struct sample_event *event = NULL; (event = event_choice_next(outline, event));) {
        if (event == first || !(event->sample_count || event->counts_weight) ||
            !event_choice_has_own_name(profile, event))
            continue;
        if (!add_event(events, profile, base, options, event, error))
            return false;
    }
    return true;
}

void page_events_deinit(struct page_events *events) {
    page_tables_deinit(&events->tables);
    buffer_deinit(&events->heads);
    buffer_deinit(&events->streams);
    map_deinit(&events->processes);
}
