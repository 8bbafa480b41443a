/* Any text as the agent's options, and as the flags that choose samples. */
#include "format/agent_options.h"
#include "report/selection.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    AUTO_FREE char *text = fuzz_text(data, size);
    AUTO(agent_options) struct agent_options options;
    struct error error;
    agent_options_init(&options, text, &error);
    selection_check(&(struct selection_options){.pids = text}, &error);
    selection_check(&(struct selection_options){.time = text}, &error);
    return 0;
}
