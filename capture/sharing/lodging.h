/* The folder of the agent that runs in a JVM, and the marks in it that say who uses the agent. The folder belongs to
 * the JVM's user, so all that changes it is done with that user's rights, and by a fixed name. */
#pragma once

#include <sys/stat.h>

#include "capture/jvm/jvm.h"

enum { LODGING_SEATS = 64 };

/* The folder is held open, so it stays usable after a rename, and after a container has gone. */
struct lodging {
    const struct jvm *jvm;
    int parent, folder;          /* -1 if no agent runs, or its folder is out of reach */
    char inside[PATH_MAX];       /* as the JVM sees it */
    char outside[PATH_MAX + 32]; /* as we see it */
    bool has_marker;
    int descriptor; /* the JVM's, of the sidecar; -1 if no agent runs */
    struct stat sidecar;
};

/* Recorders' seats, a bit for each. */
struct lodging_seats {
    uint64_t live, abandoned;
};

/* Looks for the agent. Borrows the JVM. */
void lodging_init(struct lodging *lodging, const struct jvm *jvm);
void lodging_deinit(struct lodging *lodging);

/* Whether the agent that was found still has its files open. */
bool lodging_is_in_use(const struct lodging *lodging);

/* Fails unless an agent was found, and its folder too. */
bool lodging_check(const struct lodging *lodging, struct error *error);

/* The folder's own name, by which a reader finds a copy of it. */
const char *lodging_name(const struct lodging *lodging);

/* The names are those of agent_folder.h. Setting a mark that is there succeeds. */
bool lodging_has_mark(const struct lodging *lodging, const char *name);
bool lodging_set_mark(const struct lodging *lodging, const char *name, struct error *error);
void lodging_clear_mark(const struct lodging *lodging, const char *name);

/* Returns a descriptor, or -1. The seat is live until that is closed, and then abandoned until it is cleared. */
int lodging_take_seat(const struct lodging *lodging, unsigned seat, struct error *error);
struct lodging_seats lodging_count_seats(const struct lodging *lodging);
void lodging_clear_seats(const struct lodging *lodging, uint64_t seats);

/* Removes the agent's files, and the folder if that leaves it empty. */
void lodging_remove(const struct lodging *lodging);
