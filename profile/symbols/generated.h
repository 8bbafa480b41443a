/* Finds the files that describe a process's generated code, and enters that code into its history. */
#pragma once

#include "profile/span_set.h"
#include "profile/symbols/processes.h"
#include "profile/symbols/threads.h"

struct generated_search {
    const char *jit_dir;    /* the user's choice, or NULL */
    const char *own_folder; /* INPUT.jvm */
    struct dump_clock clock;
    struct period spanned; /* spans that lie outside it are left out */
};

/* Opens the dumps that the process's markers name, and hands their thread names and spans on. */
void generated_load_dumps(struct store *store, struct process *process, const struct generated_search *search,
                          struct threads *threads, struct span_set *spans);

/* The id that perf saw for a thread of the JVM. Where that is not known, one that no other thread has. */
uint32_t generated_thread_id(const struct process *process, const struct dump_index *dump, uint32_t own_id);

/* The name in the process's perf map, or NULL. The map is used only if there is no dump. */
const char *generated_perf_map_symbol(struct process *process, uint64_t address);
