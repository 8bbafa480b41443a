/* jattach signals a JVM whose socket it does not find, and that JVM prints a thread dump. So it runs only where it is
 * sure to look in the right place. */
#include "capture/jvm/jattach.h"

#include <ctype.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/un.h>

#include "base/cleanup.h"
#include "base/memory.h"
#include "base/process.h"
#include "base/procfs.h"
#include "base/root.h"
#include "base/text.h"
#include "capture/jvm/listener.h"
#include "capture/jvm/patience.h"

struct run {
    const char *program;
    struct patience patience;
    int temporary_folder; /* the JVM's */
    bool enters_namespace;
};

static bool may_go_on(void *run, struct error *error) {
    return patience_lasts(&((struct run *)run)->patience, error);
}

/* From 2.0, jattach takes the socket's folder from JATTACH_PATH. Its own guess fails under chroot in a mount namespace.
 * An inherited descriptor works under any confinement, provided that it cannot enter the JVM's namespace, where
 * /proc/self means nothing. */
static void point_to_socket(void *context) {
    const struct run *run = context;
    unsetenv("JATTACH_PATH");
    if (run->enters_namespace)
        return;
    prctl(PR_CAPBSET_DROP, CAP_SYS_ADMIN, 0, 0, 0); /* which needs CAP_SETPCAP */
    if (!geteuid() && prctl(PR_CAPBSET_READ, CAP_SYS_ADMIN, 0, 0, 0))
        return;
    int inherited = fcntl(run->temporary_folder, F_DUPFD, STDERR_FILENO + 1);
    setenv("JATTACH_PATH", must_format("/proc/self/fd/%d", inherited), 1);
}

/* Version 1.5 enters the JVM's mount namespace, takes on its user, and looks in tmp under the path of its root. */
static bool is_in_reach_of_version_1(const struct jvm *jvm, int temporary_folder) {
    AUTO_FREE char *link = must_format("/proc/%d/root", jvm->pid);
    char root[PATH_MAX] = {0};
    if (readlink(link, root, sizeof root - 1) < 0)
        return false;
    if (!jvm->shares_mounts) {
        AUTO(buffer) struct buffer own = {0};
        struct error ignored;
        procfs_read(getpid(), "status", &own, &ignored);
        return !strcmp(root, "/") && procfs_mask(buffer_text(&own), "CapEff") >> CAP_SYS_ADMIN & 1;
    }
    AUTO_FREE char *folder = must_format("%s/tmp/.", root);
    AUTO_FREE char *socket = must_format("%s/tmp/" LISTENER_SOCKET, root, jvm->own_pid);
    struct stat wanted, found;
    ROOT_ACT_AS(jvm->uid, jvm->gid);
    if (fstat(temporary_folder, &wanted) || stat(folder, &found))
        return false;
    return found.st_dev == wanted.st_dev && found.st_ino == wanted.st_ino &&
           strlen(socket) < sizeof((struct sockaddr_un){0}.sun_path);
}

static bool choose_route(const struct jvm *jvm, struct run *run, struct error *error) {
    if (jvm->shares_files)
        return true;
    AUTO(buffer) struct buffer usage = {0};
    struct process_supervisor supervisor = {NULL, may_go_on, run};
    if (!process_supervise((const char *[]){run->program, NULL}, &supervisor, &usage, error))
        return false;
    run->enters_namespace = strstr(buffer_text(&usage), "jattach 1.") != NULL;
    if (run->enters_namespace && !is_in_reach_of_version_1(jvm, run->temporary_folder))
        return error_set(error,
                         "jattach 1 cannot reach the socket of JVM %d, which has a root or mounts of its own; install "
                         "jattach 2.0 or later",
                         jvm->pid);
    return true;
}

/* A JVM drops its socket some time before its process ends. */
static bool is_about_to_exit(const struct jvm *jvm) {
    struct patience patience = {.jvm = jvm, .failure = "", .seconds = 1, .needs_jvm = true};
    struct error ignored;
    while (patience_pause(&patience, &ignored))
        continue;
    return jvm_has_exited(jvm);
}

static bool explain_silence(const struct jvm *jvm, struct buffer *output, struct error *error) {
    if (is_about_to_exit(jvm))
        return error_set(error, "JVM %d has exited", jvm->pid);
    if (strstr(buffer_text(output), "Connection refused"))
        return error_set(error, "nothing listens on /tmp/" LISTENER_SOCKET " of JVM %d; remove that, and try again",
                         jvm->own_pid, jvm->pid);
    text_replace(output, 0, '\n', ' ');
    AUTO(buffer) struct buffer clean = {0};
    text_append_clean(&clean, buffer_text(output), output->size);
    return error_set(error, "jattach got no answer from JVM %d; it says: %s", jvm->pid, buffer_text(&clean));
}

/* The tarball's jattach stands beside perf-jvm, and may be newer than the one on PATH. */
static const char *choose_program(char own_copy[PATH_MAX]) {
    if (process_find_beside_self("jattach", own_copy) && !access(own_copy, X_OK))
        return own_copy;
    return "jattach";
}

bool jattach_run(const struct jvm *jvm, const char *const words[], struct buffer *output, struct jattach_answer *answer,
                 struct error *error) {
    char own_copy[PATH_MAX];
    const char *program = choose_program(own_copy);
    if (!process_is_on_path(program))
        return error_set(error, "attaching needs jattach; install it with \"apt install jattach\"");
    if (!jvm_check_running(jvm, error))
        return false;
    AUTO_CLOSE int temporary_folder = jvm_find_file(jvm, "/tmp");
    if (temporary_folder < 0)
        return error_set(error,
                         "JVM %d has no /tmp for its attach socket (%s); give it one, or start it with -agentpath",
                         jvm->pid, strerror(errno));
    struct run run = {
        .program = program,
        .patience = {.jvm = jvm,
                     .failure = "has not answered jattach; it may be hung, or busy with another tool's request",
                     .seconds = 20,
                     .needs_jvm = true},
        .temporary_folder = temporary_folder,
    };
    if (!choose_route(jvm, &run, error))
        return false;
    if (!listener_start(jvm, temporary_folder, error))
        return false;
    AUTO_FREE char *pid = must_format("%d", jvm->pid);
    const char *argv[7] = {program, pid};
    for (size_t i = 0; words[i]; i++)
        argv[2 + i] = words[i];
    if (!process_supervise(argv, &(struct process_supervisor){point_to_socket, may_go_on, &run}, output, error))
        return false;
    if (jattach_parse(buffer_text(output), answer))
        return true;
    return explain_silence(jvm, output, error);
}

/* 1.5 prints "Response code = ", and later versions "JVM response code = ". Their exit codes tell nothing. */
bool jattach_parse(const char *output, struct jattach_answer *answer) {
    static const char lead[] = "response code = ";
    const char *number = strcasestr(output, lead);
    if (!number)
        return false;
    number += strlen(lead);
    if (!isdigit((unsigned char)number[*number == '-']))
        return false;
    char *end;
    answer->code = strtol(number, &end, 10);
    answer->text = end + strspn(end, "\n");
    return true;
}

long jattach_agent_status(const struct jattach_answer *answer) {
    static const char lead[] = "return code: "; /* JDK 8 gives the number bare */
    const char *number = answer->text;
    if (!strncmp(number, lead, strlen(lead)))
        number += strlen(lead);
    if (answer->code || !isdigit((unsigned char)*number))
        return -1;
    return strtol(number, NULL, 10);
}
