/* What can be told about a running JVM from outside. */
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
    uint64_t start_time; /* see procfs_life */
    bool shares_mounts;  /* its mount namespace is ours */
    bool shares_files;   /* and so is its root */
};

/* Like error_set, for a cause that lasts as long as the JVM, such as one of its flags. After any other failure to
 * attach, "monitor" tries again. */
#define jvm_error_permanent(error, ...)                                                                                \
    (error_format(error, 0, __VA_ARGS__), (error)->system_code = ENOTSUP, error_false())

static inline bool jvm_error_is_permanent(const struct error *error) {
    return error->system_code == ENOTSUP;
}

/* From the text of its status file. It checks nothing. */
struct jvm jvm_from_status(pid_t pid, const char *status);

/* Fails, with the cause, unless the process is a HotSpot JVM that runs, and that we have the right to attach to. It
 * does not disturb the process. */
bool jvm_inspect(struct jvm *jvm, pid_t pid, struct error *error);

/* Also true if its pid is another process's by now. */
bool jvm_has_exited(const struct jvm *jvm);

/* Fails if it has exited, or is stopped or frozen. */
bool jvm_check_running(const struct jvm *jvm, struct error *error);

/* Whether a boolean flag is on, by the JVM's own word. Where its memory may not be read, this attaches to ask. False
 * if there is no answer. */
bool jvm_has_flag(const struct jvm *jvm, const char *name);

/* root_find, for a path as the JVM knows it. */
int jvm_find_file(const struct jvm *jvm, const char *path);
