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

static bool allow_trim(const struct tenants *tenants) {
    return tenants->is_temporary && !(tenants->seats & ~tenants->trimming_seats);
}

/* Returns whether the files have been trimmed. */
static bool update_readers(struct agent *agent) {
    return agent_files_set_readers(&agent->files, allow_trim(&agent->tenants) ? agent->tenants.seats : 0);
}

static void add_recorder(struct tenants *tenants, const struct agent_request *request) {
    tenants->seats |= request->seats;
    tenants->trimming_seats &= ~request->seats;
    tenants->locked_seats &= ~request->seats;
    if (request->ticket & AGENT_TICKET_ALLOWS_TRIM)
        tenants->trimming_seats |= request->seats;
}

void tenants_note_start(struct agent *agent, const struct agent_request *request) {
    if (request->sender != AGENT_SENDER_JOINING)
        return;
    agent->tenants.is_temporary = true;
    add_recorder(&agent->tenants, request);
    update_readers(agent);
    AUTO_CLOSE int folder = open_folder(agent);
    AUTO_CLOSE int mark = openat(folder, AGENT_FOLDER_TEMPORARY, O_RDONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
}

bool tenants_note_load(struct agent *agent, const struct agent_request *request) {
    if (request->sender == AGENT_SENDER_JOINING) {
        add_recorder(&agent->tenants, request);
    } else if (agent->tenants.is_temporary) {
        agent->tenants.is_temporary = false;
        AUTO_CLOSE int folder = open_folder(agent);
        unlinkat(folder, AGENT_FOLDER_TEMPORARY, 0);
    }
    return update_readers(agent);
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

bool tenants_allow_renewal(const struct agent *agent) {
    const struct tenants *tenants = &agent->tenants;
    return allow_trim(tenants) || (tenants->is_temporary && __builtin_popcountll(tenants->seats) == 1);
}

/* A lock counts as lost only if it was seen before, because a recorder that starts the agent takes it afterwards. */
uint64_t tenants_find_killed(struct agent *agent) {
    struct tenants *tenants = &agent->tenants;
    uint64_t killed = 0;
    for (uint64_t seats = tenants->seats; seats; seats &= seats - 1) {
        unsigned seat = (unsigned)__builtin_ctzll(seats);
        AUTO(buffer) struct buffer path = {0};
        buffer_printf(&path, "%s/" AGENT_FOLDER_SEAT, agent_files_folder(&agent->files), seat);
        AUTO_CLOSE int fd = descriptor_open(buffer_text(&path), O_RDONLY | O_NONBLOCK, 0);
        struct flock lock = {.l_type = F_WRLCK};
        if (fcntl(fd, F_OFD_GETLK, &lock))
            continue;
        if (lock.l_type == F_UNLCK)
            killed |= tenants->locked_seats & UINT64_C(1) << seat;
        else
            tenants->locked_seats |= UINT64_C(1) << seat;
    }
    tenants->locked_seats &= ~killed;
    return killed;
}

/* Callbacks search the watches without a lock. So the last one is in both places until those that began before have
 * ended, and a watch that a callback may still hold is left allocated, and silent. Its counts are written in any case.
 */
static void drop_watch(struct agent *agent, JNIEnv *jni, size_t place) {
    struct watch *watch = agent->watches[place];
    size_t last = agent->watch_count - 1;
    watch_silence(watch);
    __atomic_store_n(&agent->watches[place], agent->watches[last], __ATOMIC_SEQ_CST);
    agent->tenants.watches[place] = agent->tenants.watches[last];
    agent->tenants.watches[last] = (struct watch_tenants){0};
    instance_await_lull();
    agent->watch_count = last;
    bool is_unused = instance_await_lull();
    watch_finish(watch);
    if (is_unused)
        watch_destroy(watch, jni);
}

void tenants_vacate(struct agent *agent, JNIEnv *jni, uint64_t seats) {
    agent->tenants.seats &= ~seats;
    update_readers(agent);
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
