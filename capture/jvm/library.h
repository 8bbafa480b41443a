/* Puts the agent's library where a JVM can load it. */
#pragma once

#include "capture/jvm/jvm.h"

/* The folders that are tried, in this order, for the library and for the agent's files. */
extern const char *const library_temporary_folders[4];

struct library {
    const struct jvm *jvm;
    char path[PATH_MAX]; /* as the JVM sees it */
    int copy_folder;     /* -1 unless it is a copy, which deinit removes */
};

/* Borrows the JVM. The caller has the turn. Call deinit after a failure too. */
bool library_init(struct library *library, const struct jvm *jvm, const char *original, struct error *error);
void library_deinit(struct library *library);

/* Whether the JVM has this folder, on a mount that is neither read-only nor noexec. */
bool library_folder_is_usable(const struct jvm *jvm, const char *path);
