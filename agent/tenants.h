/* Who has asked for the agent, and for each of its watches: the user, or recorders, which leave again. For whoever
 * has the turn. */
#pragma once

#include <jni.h>

#include "format/agent_request.h"

enum { MOST_WATCHES = 8 };

struct agent;

/* The members are private. */
struct tenants {
    bool is_temporary;
    uint64_t seats;          /* of all recorders */
    uint64_t trimming_seats; /* of those that let the files be trimmed */
    uint64_t locked_seats;   /* of those whose lock the agent has seen */
    struct watch_tenants {
        bool has_user;
        uint64_t seats;
    } watches[MOST_WATCHES]; /* in the order of the agent's */
};

void tenants_note_start(struct agent *agent, const struct agent_request *request);

/* Any later load but a recorder's makes the agent, and its files, the user's. True if the files have been trimmed, so
 * that the sender needs new ones. */
bool tenants_note_load(struct agent *agent, const struct agent_request *request);

void tenants_note_watch(struct agent *agent, const struct agent_request *request, size_t place);

bool tenants_are_all_recorders(const struct agent *agent);

/* Whether all who use the files would follow them to new ones, if one of the recorders asks for that. */
bool tenants_allow_renewal(const struct agent *agent);

/* The seats of recorders that have been killed since the last call. */
uint64_t tenants_find_killed(struct agent *agent);

/* Also ends the watches that only recorders in these seats have asked for. */
void tenants_vacate(struct agent *agent, JNIEnv *jni, uint64_t seats);

/* For an agent that is about to stop, and whose files nobody has used. */
void tenants_remove_files(const struct agent *agent);
