/* One selection serves each event in turn. */
#include "report/pack.h"

#include "base/cleanup.h"
#include "report/event_choice.h"

struct choosing {
    struct selection_options options;
    struct selection selection;
    const struct sample_event *main_event;
    bool is_one_event;
};

static void choosing_deinit(struct choosing *choosing) {
    selection_deinit(&choosing->selection);
}

static void visit_chosen(void *argument, struct profile *profile, const struct sample_visitor *visitor) {
    struct choosing *choosing = argument;
    choosing->options.is_secondary = !sample_event_covers(choosing->main_event, visitor->event);
    choosing->selection.event = choosing->is_one_event ? choosing->main_event : visitor->event;
    selection_visit(&choosing->selection, profile, visitor);
}

bool pack_write(FILE *out, struct profile *profile, const struct selection_options *options, struct error *error) {
    AUTO(choosing) struct choosing choosing = {.options = *options, .is_one_event = options->event};
    choosing.options.keeps_events = true;
    choosing.options.is_secondary = !choosing.is_one_event;
    if (!options->event)
        choosing.options.event = event_choice_default(profile_outline(profile))->name;
    if (!selection_init(&choosing.selection, &choosing.options, profile, error))
        return false;
    choosing.main_event = choosing.selection.event;
    struct profile_packing packing = {.event = options->event ? choosing.main_event : NULL,
                                      .is_selection = selection_has_filters(options),
                                      .visit = visit_chosen,
                                      .argument = &choosing};
    AUTO(buffer) struct buffer bytes = {0};
    profile_pack(profile, &packing, &bytes);
    fwrite(bytes.data, 1, bytes.size, out);
    return true;
}
