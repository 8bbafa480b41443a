/* Finds the files that describe a process's generated code, and enters that code into its history. */
#pragma once

#include "profile/processes.h"
#include "profile/threads.h"

struct generated_search {
    const char *jit_dir;    /* the user's choice, or NULL */
    const char *own_folder; /* INPUT.jvm */
    struct dump_clock clock;
};

/* Opens the dumps that the process's markers name, and hands their thread names on. */
void generated_load_dumps(struct context *context, struct process *process, const struct generated_search *search,
                          struct threads *threads);

/* The name in the process's perf map, or NULL. The map is used only if there is no dump. */
const char *generated_perf_map_symbol(struct process *process, uint64_t address);

/* Reads the pairs "HOST_TID OWN_TID" of a live process in another pid namespace, a line each. */
void generated_read_thread_ids(uint32_t pid, struct buffer *pairs);

/* The file beside a dump that keeps those pairs after the process has gone. */
#define GENERATED_THREAD_IDS "thread-ids"
