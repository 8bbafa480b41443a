/* All state is in the agent's folder, so whoever comes next can finish what another began. */
#include "capture/sharing/eviction.h"

#include "base/cleanup.h"
#include "capture/jvm/loader.h"
#include "format/agent_folder.h"

static bool is_unwanted(const struct lodging *lodging, struct lodging_seats seats) {
    return !seats.live && lodging_has_mark(lodging, AGENT_FOLDER_TEMPORARY);
}

bool eviction_release_agent(const struct lodging *lodging, struct error *error) {
    struct lodging_seats seats = lodging_count_seats(lodging);
    bool detaches = is_unwanted(lodging, seats);
    if ((detaches || seats.abandoned) && lodging_is_in_use(lodging)) {
        struct agent_request request = {.sender = AGENT_SENDER_LEAVING, .seats = ~seats.live};
        bool is_sent = loader_send(lodging->jvm, request, detaches ? "detach" : AGENT_REQUEST_NO_OPTIONS, error);
        bool is_running = lodging_is_in_use(lodging);
        if (is_running && !is_sent)
            return false;
        if (is_running && detaches) /* it knows that the user has asked for it */
            lodging_clear_mark(lodging, AGENT_FOLDER_TEMPORARY);
    }
    lodging_clear_seats(lodging, seats.abandoned);
    return true;
}

bool eviction_release_files(const struct lodging *lodging) {
    if (lodging_count_seats(lodging).live)
        return false;
    bool is_temporary = lodging_has_mark(lodging, AGENT_FOLDER_TEMPORARY);
    if (is_temporary && lodging_is_in_use(lodging))
        return false;
    bool removes = is_temporary && !lodging_has_mark(lodging, AGENT_FOLDER_KEEP);
    lodging_clear_mark(lodging, AGENT_FOLDER_TEMPORARY);
    lodging_clear_mark(lodging, AGENT_FOLDER_KEEP);
    if (removes)
        lodging_remove(lodging);
    return removes;
}

bool eviction_clean_up(const struct jvm *jvm, eviction_notify *notify, struct error *error) {
    AUTO(lodging) struct lodging lodging;
    lodging_init(&lodging, jvm);
    struct lodging_seats seats = lodging_count_seats(&lodging);
    if (!seats.abandoned && !is_unwanted(&lodging, seats))
        return true;
    if (!eviction_release_agent(&lodging, error))
        return false;
    bool is_removed = eviction_release_files(&lodging);
    const char *outcome = is_removed                    ? "detached it, and removed"
                          : lodging_is_in_use(&lodging) ? "others still use it, and"
                                                        : "detached it, and kept";
    notify("an earlier \"perf-jvm record\" was killed, or could not detach the agent from JVM %d; %s its files in %s",
           jvm->pid, outcome, lodging.outside);
    return true;
}
