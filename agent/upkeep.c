/* "monitor" asks through a file, because each attach would leave a copy of the library in the JVM.
 *
 * New files get all that is alive, as at an attach. A record that was on its way meanwhile may use a number that only
 * the old files define. No number is ever used twice, so that can cost a name, and cannot give a wrong one. */
#include "agent/upkeep.h"

#include "agent/callbacks.h"
#include "agent/setup.h"
#include "base/cleanup.h"
#include "format/agent_folder.h"

#define INTERVAL (250 * MILLISECOND)

static void renew(struct agent *agent, JNIEnv *jni) {
    if (!code_log_renew_files(&agent->code))
        return;
    setup_write_facts(agent);
    thread_log_begin_anew(&agent->threads);
    callbacks_catch_up_on_threads(agent, jni);
    method_table_add_loaded_classes(&agent->method_table, jni);
    code_log_replay(&agent->code);
    sampling_begin_anew(&agent->sampling, jni);
    sampling_step(&agent->sampling, jni, true);
}

/* With the turn, no recorder can join while the files are incomplete. */
static void answer(struct agent *agent, JNIEnv *jni, const char *request) {
    WITH_TURN(0);
    if (!has_turn || instance_get() != agent)
        return;
    if (tenants_are_one_recorder(agent) && sampling_is_monitored(&agent->sampling))
        renew(agent, jni);
    unlink(request);
}

void upkeep_step(struct agent *agent, JNIEnv *jni) {
    if (clock_now() < agent->next_upkeep)
        return;
    agent->next_upkeep = clock_now() + INTERVAL;
    if (!sampling_is_monitored(&agent->sampling))
        return;
    code_log_flush(&agent->code);
    thread_log_flush(&agent->threads);
    AUTO(buffer) struct buffer request = {0};
    buffer_printf(&request, "%s/" AGENT_FOLDER_RENEW, agent_files_folder(&agent->files));
    if (!access(buffer_text(&request), F_OK))
        answer(agent, jni, buffer_text(&request));
}
