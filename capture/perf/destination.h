/* The files of one recording, FILE and FILE.jvm/, and the earlier pair that they replace. */
#pragma once

#include "base/error.h"

/* A zeroed struct may be given to destination_deinit. */
struct destination {
    const char *path;
    char *folder;    /* FILE.jvm */
    char *temporary; /* the recording's name until it is published; then NULL */
    int fd;          /* locked, which tells other recorders that this one is alive */
};

/* Creates the recording under a temporary name. It fails if another recorder is writing FILE. Borrows the path. */
bool destination_init(struct destination *destination, const char *path, struct error *error);

/* Removes the recording unless it was published. */
void destination_deinit(struct destination *destination);

/* Gives the recording its name. An earlier one becomes FILE.old, and its folder FILE.old.jvm. The folder of an agent
 * that is still writing is neither moved nor deleted. */
bool destination_publish(struct destination *destination, struct error *error);

/* Whether the file is what a recorder left when it was killed. */
bool destination_is_unfinished(const char *path);

/* Both also take a folder, as "perf record --threads" writes. */
bool destination_replace(const char *path, const char *replacement, struct error *error);
void destination_remove(const char *path);
