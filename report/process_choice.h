/* The processes that --pid chooses: ids, and JVMs by their main class or jar. */
#pragma once

#include "base/map.h"
#include "profile/profile.h"

/* A zeroed struct chooses all processes. */
struct process_choice {
    struct map ids, numbers; /* sets; a JVM that was named is in `numbers` */
};

/* With no profile it checks the syntax alone. Call deinit after a failure too. */
bool process_choice_init(struct process_choice *choice, const char *text, const struct profile *profile,
                         struct error *error);
void process_choice_deinit(struct process_choice *choice);

bool process_choice_holds(const struct process_choice *choice, const struct sample_process *process);
