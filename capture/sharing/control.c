/* The marks are cleared here too, because an agent of release 0.1.0 knows none. */
#include "capture/sharing/control.h"

#include "base/cleanup.h"
#include "capture/jvm/loader.h"
#include "capture/jvm/patience.h"
#include "capture/jvm/turn.h"
#include "format/agent_folder.h"
#include "format/agent_options.h"

static const struct agent_request by_user = {.sender = AGENT_SENDER_USER};

static bool is_running(const struct jvm *jvm) {
    AUTO(lodging) struct lodging lodging;
    lodging_init(&lodging, jvm);
    return lodging_is_in_use(&lodging);
}

static void hand_over(const struct lodging *lodging, struct control_result *result) {
    lodging_clear_mark(lodging, AGENT_FOLDER_TEMPORARY);
    lodging_clear_mark(lodging, AGENT_FOLDER_KEEP);
    result->has_marker = lodging->has_marker;
    result->recorders = __builtin_popcountll(lodging_count_seats(lodging).live);
    memcpy(result->inside, lodging->inside, sizeof result->inside);
    memcpy(result->outside, lodging->outside, sizeof result->outside);
}

bool control_attach(const struct jvm *jvm, const char *options, eviction_notify *notify, struct control_result *result,
                    struct error *error) {
    *result = (struct control_result){0};
    PATIENCE_DEFER_SIGNALS;
    AUTO_CLOSE int turn = turn_open_taken(jvm, error);
    if (turn < 0)
        return false;
    if (!eviction_clean_up(jvm, notify, error))
        return false;
    result->was_running = is_running(jvm);
    AUTO(buffer) struct buffer quietly = {0}; /* for release 0.1.0 */
    buffer_printf(&quietly, "quiet,%s", options);
    if (!loader_attach(jvm, by_user, buffer_text(&quietly), &result->has_stopped, error))
        return false;
    AUTO(lodging) struct lodging lodging;
    lodging_init(&lodging, jvm);
    if (!lodging_check(&lodging, error))
        return false;
    hand_over(&lodging, result);
    return true;
}

bool control_detach(const struct jvm *jvm, eviction_notify *notify, struct control_result *result,
                    struct error *error) {
    *result = (struct control_result){0};
    PATIENCE_DEFER_SIGNALS;
    AUTO_CLOSE int turn = turn_open_taken(jvm, error);
    if (turn < 0)
        return false;
    AUTO(lodging) struct lodging lodging;
    lodging_init(&lodging, jvm);
    if (!lodging_is_in_use(&lodging))
        return true;
    if (!eviction_clean_up(jvm, notify, error))
        return false;
    result->was_running = lodging_is_in_use(&lodging);
    result->was_left = !result->was_running;
    if (result->was_left)
        return true;
    if (!loader_send(jvm, by_user, "detach", error))
        return false;
    hand_over(&lodging, result);
    return true;
}

bool control_resume(const struct jvm *jvm, const char *pattern, struct error *error) {
    PATIENCE_DEFER_SIGNALS;
    AUTO_CLOSE int turn = turn_open_taken(jvm, error);
    if (turn < 0)
        return false;
    if (!is_running(jvm))
        return error_set(error, "no agent is running in JVM %d", jvm->pid);
    AUTO(buffer) struct buffer option = {0};
    buffer_append_text(&option, "resume=");
    agent_options_append_value(&option, pattern);
    return loader_send(jvm, by_user, buffer_text(&option), error);
}
