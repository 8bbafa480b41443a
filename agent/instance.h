/* The one running agent, and how a callback gets hold of it safely while another thread may detach it. */
#pragma once

#include "agent/code/code_log.h"
#include "agent/code/method_table.h"
#include "agent/hotspot/method_id_table.h"
#include "agent/sampling/sampling.h"
#include "agent/tenants.h"
#include "agent/threads.h"
#include "agent/watch/watch.h"
#include "format/agent_options.h"

struct agent {
    JavaVM *java_vm;
    jvmtiEnv *jvmti;
    struct vm vm;
    struct method_id_table method_id_table;
    struct agent_options options;
    struct agent_files files;
    struct thread_log threads;
    struct code_log code;
    struct method_table method_table;
    struct pauses pauses;
    struct sampling sampling;
    struct watch *watches[MOST_WATCHES]; /* one for each load that asked for events, counts or points */
    atomic_size_t watch_count;
    struct tenants tenants;
    uint64_t next_upkeep; /* by clock_now; for the sampler's thread */
    atomic_size_t users;  /* the callbacks under way, and 1 for as long as it is published */
};

/* Declares `agent` for the rest of the scope, in which it will not be freed. It is NULL if none is running. */
#define WITH_AGENT __attribute__((cleanup(instance_leave))) struct agent *agent = instance_enter()

struct agent *instance_enter(void);
void instance_leave(struct agent **held);

/* The watch with this environment, or NULL. The agent may be NULL. */
struct watch *instance_watch(const struct agent *agent, const jvmtiEnv *jvmti);

/* The entry points take turns, with each other and with a renewal of the files. This waits for so many seconds at most,
 * and declares `has_turn` for the rest of the scope. */
#define WITH_TURN(seconds) __attribute__((cleanup(instance_end_turn))) bool has_turn = instance_take_turn(seconds)

bool instance_take_turn(time_t seconds);
void instance_end_turn(const bool *has_turn);

/* For whoever has the turn. */
struct agent *instance_get(void);
void instance_publish(struct agent *agent);

/* Waits, briefly, for a moment at which no callback is under way. False if none came. */
bool instance_await_lull(void);

/* Stops the agent's events, closes its files and frees it. A callback that is under way gets a second to finish. If its
 * thread is suspended, it is left with closed files, and the last such callback frees the agent. `jni` is NULL at
 * start-up. */
void instance_stop(struct agent *agent, JNIEnv *jni);
