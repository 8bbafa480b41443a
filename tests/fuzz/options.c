/* Any text as the agent's options, and as the flags that choose events and samples. */
#include "base/text.h"
#include "capture/event_list.h"
#include "capture/jvm/command_line.h"
#include "format/agent_options.h"
#include "format/main_name.h"
#include "report/selection.h"
#include "tests/fuzz/fuzz.h"

static void choose_times(const char *text) {
    const struct profile_outline outline = {.name = "fuzz",
                                            .sample_count = 2,
                                            .first_time = 5000000000,
                                            .last_time = 90000000000000,
                                            .has_wall_clock = true,
                                            .wall_clock_offset = 1798243200000000000};
    AUTO(time_choice) struct time_choice choice;
    AUTO(buffer) struct buffer whole = {0};
    struct error error;
    if (time_choice_init(&choice, text, &outline, &error))
        time_choice_append_whole(&whole, &choice, &outline);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    AUTO_FREE char *text = fuzz_text(data, size);
    AUTO(agent_options) struct agent_options options;
    struct error error;
    agent_options_init(&options, text, &error);
    AUTO(event_list) struct event_list events = {0};
    event_list_add(&events, text, &error);
    event_list_add_agent_options(&events, text);
    selection_check(&(struct selection_options){.pids = text}, &error);
    selection_check(&(struct selection_options){.time = text}, &error);
    choose_times(text);
    main_name_matches(text, "lib/app.jar");
    text_matches("*[lock ?]", text);
    command_line_main_name(cursor_over(data, size));
    return 0;
}
