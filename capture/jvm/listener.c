/* A JVM opens the socket if it finds a trigger file when it gets SIGQUIT. If anything is amiss it prints a thread dump
 * instead, or dies. jattach would send the signal without looking, and removes the trigger too early for a JVM that was
 * stopped meanwhile; so the socket is there before jattach runs. */
#include "capture/jvm/listener.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/procfs.h"
#include "base/root.h"
#include "capture/jvm/counters_file.h"
#include "capture/jvm/flags.h"
#include "capture/jvm/identity.h"
#include "capture/jvm/patience.h"
#include "format/counters.h"

#define TRIGGER ".attach_pid%d"
#define LONGEST_PAUSE (600 * SECOND) /* after which a JVM is taken to have handled the signal, and to have failed */

static bool has_socket(const struct jvm *jvm, int folder) {
    AUTO_FREE char *name = must_format(LISTENER_SOCKET, jvm->own_pid);
    struct stat file;
    return !fstatat(folder, name, &file, AT_SYMLINK_NOFOLLOW) && S_ISSOCK(file.st_mode);
}

/* A killed JVM leaves its socket, and a later one with that pid cannot remove it if it is another user's. */
static bool check_socket_owner(const struct jvm *jvm, int folder, struct error *error) {
    AUTO_FREE char *name = must_format(LISTENER_SOCKET, jvm->own_pid);
    struct stat file;
    if (fstatat(folder, name, &file, AT_SYMLINK_NOFOLLOW) || file.st_uid == jvm->uid)
        return true;
    return error_set(error, "/tmp/%s of JVM %d was left by a process of user %u; remove it, and try again", name,
                     jvm->pid, file.st_uid);
}

static bool holds_socket(const struct jvm *jvm, const char *inode) {
    AUTO_FREE char *wanted = must_format("socket:[%s]", inode);
    AUTO_FREE char *folder = must_format("/proc/%d/fd", jvm->pid);
    DIR *descriptors = opendir(folder);
    if (!descriptors)
        return false;
    bool is_found = false;
    for (const struct dirent *entry; !is_found && (entry = readdir(descriptors));) {
        char target[64] = {0};
        ssize_t length = readlinkat(dirfd(descriptors), entry->d_name, target, sizeof target - 1);
        is_found = length > 0 && !strcmp(target, wanted);
    }
    closedir(descriptors);
    return is_found;
}

/* Containers that share a /tmp may each have a JVM with the same pid, and the request would reach the wrong one. */
static bool is_anothers_socket(const struct jvm *jvm) {
    AUTO(buffer) struct buffer sockets = {0};
    struct error ignored;
    if (jvm->own_pid == jvm->pid || !procfs_read(jvm->pid, "net/unix", &sockets, &ignored))
        return false;
    AUTO_FREE char *name = must_format("/" LISTENER_SOCKET, jvm->own_pid);
    for (char *rest = must_text(&sockets); rest;) {
        const char *line = strsep(&rest, "\n");
        char inode[24];
        if (strstr(line, name) && sscanf(line, "%*s %*s %*s %*s %*s %*s %23s", inode) == 1 && holds_socket(jvm, inode))
            return false;
    }
    return true;
}

/* Without a free descriptor, the JVM's listener fails to accept, and ends. prlimit would need CAP_SYS_RESOURCE for
 * another user's JVM. */
static bool check_descriptors(const struct jvm *jvm, struct error *error) {
    static const char lead[] = "Max open files";
    AUTO(buffer) struct buffer limits = {0};
    procfs_read(jvm->pid, "limits", &limits, &(struct error){0});
    const char *line = strstr(buffer_text(&limits), lead);
    if (!line)
        return true;
    unsigned long long limit = strtoull(line + strlen(lead), NULL, 10);
    for (unsigned long long left = limit; left; left--) {
        AUTO_FREE char *path = must_format("/proc/%d/fd/%llu", jvm->pid, left - 1);
        struct stat link;
        if (lstat(path, &link))
            return true;
    }
    return error_set(error, "JVM %d has used up its %llu file descriptors; raise the limit with prlimit", jvm->pid,
                     limit);
}

static bool check_signal_is_safe(const struct jvm *jvm, bool catches_signal, enum flag_value is_disabled,
                                 struct error *error) {
    if (!catches_signal || flags_peek(jvm, "ReduceSignalUsage") == FLAG_ON) {
        error_format(error, 0,
                     "JVM %d has no attach socket and does not handle SIGQUIT: it is still starting, or it runs "
                     "with -Xrs and /tmp/" LISTENER_SOCKET " was deleted",
                     jvm->pid, jvm->own_pid);
        error->system_code = EAGAIN;
        return false;
    }
    if (is_disabled == FLAG_UNKNOWN)
        return error_set(error,
                         "cannot tell whether JVM %d allows attach, as it publishes no counters in /tmp/hsperfdata_*, "
                         "and its flags cannot be read from its memory (see kernel.yama.ptrace_scope); run perf-jvm as "
                         "root, or first run \"jattach %d properties\", which at worst makes it print a thread dump",
                         jvm->pid, jvm->pid);
    return true;
}

/* A heap that is only nearly full does not count: that is when a profile is wanted most. */
static bool is_heap_full(const struct jvm *jvm) {
    enum { FEW_REGIONS = 4 << 20 };
    AUTO(buffer) struct buffer file = {0};
    if (!counters_file_read(jvm, &file))
        return false;
    struct heap_counters heap;
    heap_counters_init(&heap, cursor_over(file.data, file.size));
    uint64_t size = heap_counters_size(&heap);
    uint64_t margin = size / 64 + (size / 16 < FEW_REGIONS ? size / 16 : FEW_REGIONS);
    return size && heap_counters_used(&heap) + margin >= size;
}

/* The JVM makes a java.lang.Thread for its listener. What fills the heap may be garbage that is about to be collected.
 */
static bool await_heap_room(const struct jvm *jvm, struct error *error) {
    if (!is_heap_full(jvm) || !flags_act_on_out_of_memory(jvm))
        return true;
    struct patience patience = {
        .jvm = jvm,
        .failure = "still has a full heap, so its first attach could cause an OutOfMemoryError, and with that what its "
                   "-XX:...OnOutOfMemoryError flag asks for; try again when the heap has room",
        .seconds = 3,
        .needs_jvm = true,
    };
    while (is_heap_full(jvm))
        if (!patience_pause(&patience, error))
            return false;
    return true;
}

/* Where the JVM's user cannot create this file, the JVM cannot create its socket. */
static bool create_trigger(const struct jvm *jvm, int folder, const char *name, struct error *error) {
    ROOT_ACT_AS(jvm->uid, jvm->gid);
    if (mknodat(folder, name, S_IFREG | 0600, 0) && errno != EEXIST)
        return error_set(error,
                         "JVM %d cannot create its attach socket in its /tmp (%s); give it a /tmp that it can write "
                         "to, or start it with -agentpath",
                         jvm->pid, strerror(errno));
    struct stat file;
    if (fstatat(folder, name, &file, AT_SYMLINK_NOFOLLOW) || !S_ISREG(file.st_mode) || file.st_uid != jvm->uid)
        return error_set(error, "JVM %d would not trust its /tmp/%s, which is not a file of its user; remove that",
                         jvm->pid, name);
    utimensat(folder, name, NULL, AT_SYMLINK_NOFOLLOW); /* for listener_is_starting */
    return true;
}

static void remove_trigger(const struct jvm *jvm, int folder, const char *name) {
    ROOT_ACT_AS(jvm->uid, jvm->gid);
    unlinkat(folder, name, 0);
}

static bool signal_and_wait(const struct jvm *jvm, int folder, struct error *error) {
    if (kill(jvm->pid, SIGQUIT))
        return error_system(error, "cannot send the attach signal to JVM %d", jvm->pid);
    struct patience patience = {
        .jvm = jvm,
        .failure = "did not open its attach socket; it may be hung, or unable to start a thread",
        .seconds = 10,
        .needs_jvm = true,
    };
    while (!has_socket(jvm, folder))
        if (!patience_pause(&patience, error))
            return false;
    return true;
}

bool listener_start(const struct jvm *jvm, int temporary_folder, struct error *error) {
    /* The handler is looked at before the flags, as the JVM installs it after it has read them. */
    AUTO(buffer) struct buffer status = {0};
    if (!procfs_read(jvm->pid, "status", &status, error))
        return false;
    bool catches_signal = procfs_mask(buffer_text(&status), "SigCgt") >> (SIGQUIT - 1) & 1;
    enum flag_value is_disabled = flags_peek_attach_disabled(jvm);
    if (is_disabled == FLAG_ON)
        return jvm_error_permanent(error,
                                   "JVM %d has attach disabled (-XX:+DisableAttachMechanism); restart it without that "
                                   "flag, or with -agentpath",
                                   jvm->pid);
    if (!check_descriptors(jvm, error))
        return false;
    if (!check_socket_owner(jvm, temporary_folder, error))
        return false;
    AUTO_FREE char *trigger = must_format(TRIGGER, jvm->own_pid);
    bool is_listening = has_socket(jvm, temporary_folder);
    if (is_listening && is_anothers_socket(jvm))
        return error_set(error,
                         "/tmp/" LISTENER_SOCKET " of JVM %d is not its own: another JVM with that pid shares its "
                         "/tmp, or did; remove that socket, and try again",
                         jvm->own_pid, jvm->pid);
    if (!is_listening) {
        if (!check_signal_is_safe(jvm, catches_signal, is_disabled, error))
            return false;
        if (!await_heap_room(jvm, error))
            return false;
        if (!create_trigger(jvm, temporary_folder, trigger, error))
            return false;
        is_listening = signal_and_wait(jvm, temporary_folder, error);
    }
    /* Otherwise the JVM has yet to handle the signal, and the next attach removes the trigger. */
    if (is_listening || jvm_has_exited(jvm))
        remove_trigger(jvm, temporary_folder, trigger);
    return is_listening;
}

bool listener_is_starting(const struct jvm *jvm) {
    AUTO_CLOSE int folder = jvm_find_file(jvm, "/tmp");
    AUTO_FREE char *trigger = must_format(TRIGGER, jvm->own_pid);
    struct stat file;
    if (fstatat(folder, trigger, &file, AT_SYMLINK_NOFOLLOW) || has_socket(jvm, folder))
        return false;
    uint64_t age = clock_wall() - clock_nanoseconds(file.st_mtim);
    return age < LONGEST_PAUSE && age < identity_age(jvm);
}
