/* What /proc tells about a running JVM. Nothing here disturbs the process. */
#pragma once

#include <limits.h>
#include <sys/types.h>

#include "base/buffer.h"
#include "base/error.h"

struct jvm {
    pid_t pid;
    pid_t own_pid; /* in its own pid namespace */
    uid_t uid;
    gid_t gid;
    char root[32];     /* "/proc/PID/root" */
    bool shares_files; /* its mount namespace and root are ours */
};

/* The folder of a running agent. */
struct jvm_folder {
    char inside[PATH_MAX];       /* as the JVM sees it */
    char outside[PATH_MAX + 32]; /* as we see it */
    bool has_marker;
};

/* Fails unless the process is a JVM that the attach signal, SIGQUIT, will do no harm. */
bool jvm_inspect(struct jvm *jvm, pid_t pid, struct error *error);

/* False if no agent is running in it. */
bool jvm_find_agent(const struct jvm *jvm, struct jvm_folder *folder);

/* Whether the flag is on its command line, or in an environment variable that a JVM takes flags from. */
bool jvm_has_flag(const struct jvm *jvm, const char *name);

/* Opens a folder by the path that the JVM knows it by, or returns -1. No link is followed: one in a container would
 * lead into our own file system. */
int jvm_open_folder(const struct jvm *jvm, const char *path);
