/* Signals, and the agent's options. */
#include "capture/recorder.h"

#include "base/cleanup.h"
#include "format/agent_options.h"

void recorder_block_signals(struct recorder *recorder) {
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGCHLD};
    sigemptyset(&recorder->signals);
    for (size_t i = 0; i < ARRAY_LENGTH(signals); i++)
        sigaddset(&recorder->signals, signals[i]);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &recorder->signals, &recorder->original_mask);
}

void recorder_unblock_signals(const struct recorder *recorder) {
    while (sigtimedwait(&recorder->signals, NULL, &(struct timespec){0}) > 0)
        continue;
    sigprocmask(SIG_SETMASK, &recorder->original_mask, NULL);
}

void recorder_append_agent_options(struct buffer *out, const struct recorder *recorder, const struct sampler *sampler) {
    buffer_append_text(out, recorder->sampler.copies_stacks ? "quiet,unwind"
                            : SAMPLER_KNOWS_FRAMES          ? "quiet,interpreter"
                                                            : "quiet");
    if (sampler->event) {
        const char *parts[] = {sampler->control, sampler->acknowledgements, sampler->event};
        for (size_t i = 0; i < ARRAY_LENGTH(parts); i++) {
            buffer_append_text(out, i ? "+" : ",control=");
            agent_options_append_value(out, parts[i]);
        }
    }
    if (*recorder->agent_options)
        buffer_printf(out, ",%s", recorder->agent_options);
}
