/* Finds the files that describe a process's generated code, and enters that code into its history. */
#pragma once

#include "profile/span_set.h"
#include "profile/symbols/processes.h"
#include "profile/symbols/threads.h"

struct generated_search {
    const char *jit_dir;    /* the user's choice, or NULL */
    const char *own_folder; /* INPUT.jvm */
    struct dump_clock clock;
};

/* Opens the dumps that the process's markers name, and hands their thread names and spans on. */
void generated_load_dumps(struct store *store, struct process *process, const struct generated_search *search,
                          struct threads *threads, struct span_set *spans);

/* The name in the process's perf map, or NULL. The map is used only if there is no dump. */
const char *generated_perf_map_symbol(struct process *process, uint64_t address);
