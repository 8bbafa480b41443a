/* Any text as the agent's options, and as the flags that choose events and samples. */
#include "capture/event_list.h"
#include "format/agent_options.h"
#include "report/selection.h"
#include "tests/fuzz/fuzz.h"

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
    return 0;
}
