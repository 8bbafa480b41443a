/* The tool learns whose the agent is from a file in its folder, which needs no attach to be read. */
#include "agent/tenants.h"

#include <fcntl.h>
#include <stdio.h>

#include "agent/instance.h"
#include "base/cleanup.h"
#include "base/descriptor.h"
#include "format/agent_folder.h"

static int open_folder(const struct agent *agent) {
    return descriptor_open(agent_files_folder(&agent->files), O_PATH | O_DIRECTORY, 0);
}

void tenants_note_start(struct agent *agent, const struct agent_request *request) {
    if (request->sender != AGENT_SENDER_JOINING)
        return;
    agent->tenants.is_temporary = true;
    agent->tenants.seats = request->seats;
    AUTO_CLOSE int folder = open_folder(agent);
    AUTO_CLOSE int mark = openat(folder, AGENT_FOLDER_TEMPORARY, O_RDONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
}

void tenants_note_load(struct agent *agent, const struct agent_request *request) {
    if (request->sender == AGENT_SENDER_JOINING)
        agent->tenants.seats |= request->seats;
    if (request->sender == AGENT_SENDER_JOINING || !agent->tenants.is_temporary)
        return;
    agent->tenants.is_temporary = false;
    AUTO_CLOSE int folder = open_folder(agent);
    unlinkat(folder, AGENT_FOLDER_TEMPORARY, 0);
}

void tenants_note_watch(struct agent *agent, const struct agent_request *request, size_t place) {
    if (request->sender == AGENT_SENDER_JOINING)
        agent->tenants.watches[place].seats |= request->seats;
    else
        agent->tenants.watches[place].has_user = true;
}

bool tenants_are_all_recorders(const struct agent *agent) {
    return agent->tenants.is_temporary;
}

bool tenants_are_one_recorder(const struct agent *agent) {
    return agent->tenants.is_temporary && __builtin_popcountll(agent->tenants.seats) == 1;
}

/* Callbacks search the watches without a lock. So the last one is in both places until those that began before have
 * ended, and a watch that a callback may still hold is left allocated, and silent. */
static void drop_watch(struct agent *agent, JNIEnv *jni, size_t place) {
    struct watch *watch = agent->watches[place];
    size_t last = agent->watch_count - 1;
    watch_silence(watch);
    __atomic_store_n(&agent->watches[place], agent->watches[last], __ATOMIC_SEQ_CST);
    agent->tenants.watches[place] = agent->tenants.watches[last];
    agent->tenants.watches[last] = (struct watch_tenants){0};
    instance_await_lull();
    agent->watch_count = last;
    if (!instance_await_lull())
        return;
    watch_finish(watch);
    watch_destroy(watch, jni);
}

void tenants_vacate(struct agent *agent, JNIEnv *jni, uint64_t seats) {
    agent->tenants.seats &= ~seats;
    for (size_t left = agent->watch_count; left; left--) {
        struct watch_tenants *tenants = &agent->tenants.watches[left - 1];
        tenants->seats &= ~seats;
        if (!tenants->seats && !tenants->has_user)
            drop_watch(agent, jni, left - 1);
    }
}

void tenants_remove_files(const struct agent *agent) {
    AUTO_CLOSE int folder = open_folder(agent);
    char sidecar[32];
    snprintf(sidecar, sizeof sidecar, AGENT_FOLDER_SIDECAR, agent_files_pid(&agent->files));
    unlinkat(folder, sidecar, 0);
    unlinkat(folder, AGENT_FOLDER_TEMPORARY, 0);
    unlink(agent_files_dump_path(&agent->files));
    rmdir(agent_files_folder(&agent->files));
}
