/* "monitor" asks through a file, because each attach would leave a copy of the library in the JVM.
 *
 * New files get all that is alive, as at an attach. A record that was on its way meanwhile may use a number that only
 * the old files define. No number is ever used twice, so that can cost a name, and cannot give a wrong one. */
#include "agent/upkeep.h"

#include <fcntl.h>

#include "agent/callbacks.h"
#include "agent/sampling_callbacks.h"
#include "agent/setup.h"
#include "base/cleanup.h"
#include "base/descriptor.h"
#include "format/agent_folder.h"

#define INTERVAL (250 * MILLISECOND)

/* Has the sampler take a step, and waits for that. */
typedef void sampler_step(struct agent *agent, JNIEnv *jni);

static void step_on_own_thread(struct agent *agent, JNIEnv *jni) {
    sampling_step(&agent->sampling, jni, true);
}

static void renew(struct agent *agent, JNIEnv *jni, sampler_step *step) {
    if (!code_log_renew_files(&agent->code))
        return;
    setup_write_facts(agent);
    thread_log_begin_anew(&agent->threads);
    callbacks_catch_up_on_threads(agent, jni);
    method_table_add_loaded_classes(&agent->method_table, jni);
    code_log_replay(&agent->code);
    step(agent, jni);
    sampling_begin_anew(&agent->sampling);
    step(agent, jni);
}

static void append_request_path(struct buffer *out, const struct agent *agent) {
    buffer_printf(out, "%s/" AGENT_FOLDER_RENEW, agent_files_folder(&agent->files));
}

void upkeep_renew(struct agent *agent, JNIEnv *jni) {
    AUTO(buffer) struct buffer request = {0};
    append_request_path(&request, agent);
    AUTO_CLOSE int mark = descriptor_open(buffer_text(&request), O_RDONLY | O_CREAT | O_EXCL, 0600);
    renew(agent, jni, sampling_callbacks_settle);
    unlink(buffer_text(&request));
}

/* With the turn, no recorder can join while the files are incomplete. */
static void answer(struct agent *agent, JNIEnv *jni, const char *request) {
    WITH_TURN(0);
    if (!has_turn || instance_get() != agent)
        return;
    if (tenants_allow_renewal(agent) && sampling_is_monitored(&agent->sampling))
        renew(agent, jni, step_on_own_thread);
    unlink(request);
}

static void stop_sampling_for_killed(struct agent *agent) {
    WITH_TURN(0);
    if (has_turn && instance_get() == agent)
        sampling_drop_wishes(&agent->sampling, tenants_find_killed(agent));
}

void upkeep_step(struct agent *agent, JNIEnv *jni) {
    if (clock_now() < agent->next_upkeep)
        return;
    agent->next_upkeep = clock_now() + INTERVAL;
    stop_sampling_for_killed(agent);
    if (!sampling_is_monitored(&agent->sampling))
        return;
    if (code_log_recover(&agent->code))
        method_table_add_loaded_classes(&agent->method_table, jni);
    code_log_flush(&agent->code);
    thread_log_flush(&agent->threads);
    AUTO(buffer) struct buffer request = {0};
    append_request_path(&request, agent);
    if (!access(buffer_text(&request), F_OK))
        answer(agent, jni, buffer_text(&request));
}
