/* Reads /proc/PID. */
#include "capture/jvm/jvm.h"

#include <elf.h>
#include <fcntl.h>
#include <signal.h>

#include "base/cleanup.h"
#include "base/memory.h"
#include "base/procfs.h"
#include "base/root.h"

/* The kernel shows a process's memory map only to one with the same ids and all of its capabilities. */
static bool explain_denial(const struct jvm *jvm, const char *status, struct error *error) {
    if (!geteuid())
        return jvm_error_permanent(
            error,
            "root may not look into process %d from here: perf-jvm lacks CAP_SYS_PTRACE, as in a "
            "container, or a security module forbids it; run it as the JVM's user, with "
            "--cap-add SYS_PTRACE, or on the host",
            jvm->pid);
    if (jvm->uid != geteuid())
        return jvm_error_permanent(error, "process %d belongs to another user; run perf-jvm as that user or as root",
                                   jvm->pid);
    if (jvm->gid != getegid())
        return jvm_error_permanent(error,
                                   "process %d runs in group %u, and perf-jvm in %u; run it in that group or as root",
                                   jvm->pid, jvm->gid, getegid());
    if (procfs_mask(status, "CapPrm"))
        return jvm_error_permanent(
            error,
            "process %d holds capabilities (see \"getpcaps %d\"), which close it even to its own user; "
            "run perf-jvm as root",
            jvm->pid, jvm->pid);
    return jvm_error_permanent(
        error,
        "process %d is closed even to its own user: it has changed its ids or is not dumpable, or a "
        "security module forbids it; run perf-jvm as root",
        jvm->pid);
}

/* Zeros if it cannot be read. */
static Elf32_Ehdr read_program_header(pid_t pid) {
    AUTO_FREE char *path = must_format("/proc/%d/exe", pid);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    Elf32_Ehdr header;
    if (read(fd, &header, sizeof header) != sizeof header)
        return (Elf32_Ehdr){0};
    return header;
}

/* Given a library for another processor, HotSpot prints warnings about its stack guard. */
static bool is_for_another_processor(const struct jvm *jvm) {
    Elf32_Ehdr its = read_program_header(jvm->pid), ours = read_program_header(getpid());
    return its.e_machine && ours.e_machine && its.e_machine != ours.e_machine;
}

static bool check_kind(const struct jvm *jvm, const char *status, struct error *error) {
    AUTO(buffer) struct buffer maps = {0};
    bool is_read = procfs_read(jvm->pid, "maps", &maps, error);
    if (jvm_has_exited(jvm))
        return error_set(error, "process %d has exited", jvm->pid);
    if (!is_read && error->system_code == EACCES)
        return explain_denial(jvm, status, error);
    if (!is_read)
        return false;
    if (!strstr(buffer_text(&maps), "/libjvm.so"))
        return error_set(error, "process %d is not a JVM; \"jps\" or \"pgrep java\" lists those that are running",
                         jvm->pid);
    if (strstr(buffer_text(&maps), "/libj9vm"))
        return jvm_error_permanent(error, "JVM %d is OpenJ9, and perf-jvm works with HotSpot only", jvm->pid);
    if (is_for_another_processor(jvm))
        return jvm_error_permanent(error, "JVM %d is built for another processor than perf-jvm, such as a 32-bit one",
                                   jvm->pid);
    return true;
}

/* CAP_PERFMON opens the memory map, but not the files. And jattach has to take on the JVM's user and group. */
static bool check_rights(const struct jvm *jvm, const char *status, struct error *error) {
    enum { SETGID_AND_SETUID = 3 << 6 };
    AUTO(root) struct root root;
    if (!root_init(&root, jvm->pid, error) && error->system_code == EACCES)
        return explain_denial(jvm, status, error);
    if (!geteuid() || (jvm->uid == geteuid() && jvm->gid == getegid()))
        return true;
    AUTO(buffer) struct buffer own = {0};
    if (!procfs_read(getpid(), "status", &own, error))
        return false;
    if ((procfs_mask(buffer_text(&own), "CapAmb") & SETGID_AND_SETUID) == SETGID_AND_SETUID)
        return true;
    return explain_denial(jvm, status, error);
}

struct jvm jvm_from_status(pid_t pid, const char *status) {
    pid_t own_pid = (pid_t)procfs_number(status, "NSpid", INT_MAX);
    AUTO_FREE char *namespace = must_format("/proc/%d/ns/mnt", pid);
    AUTO_FREE char *root = must_format("/proc/%d/root", pid);
    struct jvm jvm = {
        .pid = pid,
        .own_pid = own_pid ? own_pid : pid,
        .uid = (uid_t)procfs_number(status, "Uid", 2),
        .gid = (gid_t)procfs_number(status, "Gid", 2),
        .start_time = procfs_life(pid).start_time,
        .shares_mounts = file_is_same(namespace, "/proc/self/ns/mnt"),
    };
    jvm.shares_files = jvm.shares_mounts && file_is_same(root, "/");
    return jvm;
}

bool jvm_inspect(struct jvm *jvm, pid_t pid, struct error *error) {
    AUTO(buffer) struct buffer text = {0};
    if (!procfs_read(pid, "status", &text, error)) {
        bool is_hidden = kill(pid, 0) && errno == EPERM; /* /proc is mounted with hidepid */
        if (is_hidden)
            return jvm_error_permanent(error,
                                       "process %d belongs to another user; run perf-jvm as that user or as root", pid);
        if (error->system_code == ENOENT || error->system_code == ESRCH)
            return error_set(error, "there is no process %d", pid);
        return false;
    }
    const char *status = buffer_text(&text);
    long process = procfs_number(status, "Tgid", 1);
    if (process != pid)
        return error_set(error, "%d is a thread; its process is %ld", pid, process);
    *jvm = jvm_from_status(pid, status);
    if (!check_kind(jvm, status, error))
        return false;
    if (!check_rights(jvm, status, error))
        return false;
    return jvm_check_running(jvm, error);
}

static char find_state(const struct jvm *jvm) {
    struct procfs_life life = procfs_life(jvm->pid);
    if (life.start_time != jvm->start_time)
        return 'Z';
    return life.state;
}

bool jvm_has_exited(const struct jvm *jvm) {
    return find_state(jvm) == 'Z';
}

/* A process in a frozen cgroup, as after "docker pause", looks as if it slept. */
static bool is_frozen(const struct jvm *jvm) {
    static const struct {
        const char *lead, *mount, *file, *sign;
    } versions[] = {
        {"0::", "/sys/fs/cgroup", "cgroup.events", "frozen 1"},
        {":freezer:", "/sys/fs/cgroup/freezer", "freezer.state", "FROZEN"},
    };
    AUTO(buffer) struct buffer groups = {0}, state = {0};
    struct error ignored;
    if (!procfs_read(jvm->pid, "cgroup", &groups, &ignored))
        return false;
    for (size_t i = 0; i < ARRAY_LENGTH(versions); i++) {
        const char *group = strstr(buffer_text(&groups), versions[i].lead);
        if (!group)
            continue;
        group += strlen(versions[i].lead);
        AUTO_FREE char *path =
            must_format("%s%.*s/%s", versions[i].mount, (int)strcspn(group, "\n"), group, versions[i].file);
        if (file_read(path, &state, &ignored) && strstr(buffer_text(&state), versions[i].sign))
            return true;
    }
    return false;
}

bool jvm_check_running(const struct jvm *jvm, struct error *error) {
    char state = find_state(jvm);
    if (state == 'Z')
        return error_set(error, "JVM %d has exited", jvm->pid);
    if (state == 'T' || state == 't')
        return error_set(error, "JVM %d is stopped; continue it first", jvm->pid);
    if (is_frozen(jvm))
        return error_set(error, "JVM %d is frozen, as in a paused container; let it run first", jvm->pid);
    return true;
}

int jvm_find_file(const struct jvm *jvm, const char *path) {
    AUTO(root) struct root root;
    struct error ignored;
    root_init(&root, jvm->pid, &ignored);
    return root_find(&root, path);
}
