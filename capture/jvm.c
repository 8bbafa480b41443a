/* Reads /proc/PID. */
#include "capture/jvm.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/cursor.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/procfs.h"

static bool read_proc(pid_t pid, const char *name, struct buffer *out, struct error *error) {
    if (procfs_read(pid, name, out, error))
        return true;
    if (error->system_code == ENOENT || error->system_code == ESRCH)
        return error_set(error, "there is no process %d", pid);
    if (error->system_code == EACCES)
        return error_set(error, "process %d belongs to another user; run perf-jvm as that user or as root", pid);
    return false;
}

/* +1 or -1 if the text's last mention of -XX:±NAME is on or off; else `otherwise`. */
static int last_setting(struct cursor text, const char *name, int otherwise) {
    for (const uint8_t *at = text.at; (at = memmem(at, (size_t)(text.end - at), name, strlen(name))); at++)
        if (at - text.at >= 5 && !memcmp(at - 5, "-XX:", 4))
            otherwise = at[-1] == '+' ? 1 : -1;
    return otherwise;
}

static int setting_in_variable(const struct buffer *environment, const char *variable, const char *name, int setting) {
    struct cursor rest = cursor_over(environment->data, environment->size);
    while (cursor_left(&rest)) {
        const char *entry = cursor_string(&rest);
        if (!strncmp(entry, variable, strlen(variable)))
            setting = last_setting(cursor_over(entry, strlen(entry)), name, setting);
    }
    return setting;
}

bool jvm_has_flag(const struct jvm *jvm, const char *name) {
    AUTO(buffer) struct buffer environment = {0}, arguments = {0};
    struct error ignored;
    if (!read_proc(jvm->pid, "environ", &environment, &ignored) ||
        !read_proc(jvm->pid, "cmdline", &arguments, &ignored))
        return false;
    /* In the order in which the JVM reads them. */
    int setting = setting_in_variable(&environment, "JAVA_TOOL_OPTIONS=", name, -1);
    setting = setting_in_variable(&environment, "JDK_JAVA_OPTIONS=", name, setting);
    setting = last_setting(cursor_over(arguments.data, arguments.size), name, setting);
    return setting_in_variable(&environment, "_JAVA_OPTIONS=", name, setting) > 0;
}

/* HotSpot's counter file says whether it takes attach requests, wherever the flag came from. An entry there is a
 * 20-byte header that ends in the offset of its value, then the name. */
static bool counters_deny_attach(const struct jvm *jvm, const char *maps) {
    static const char name[] = "sun.rt.jvmCapabilities";
    enum { ENTRY_HEADER_SIZE = 20 };
    const char *mapped = strstr(maps, "/tmp/hsperfdata_");
    if (!mapped)
        return false;
    AUTO(buffer) struct buffer path = {0};
    buffer_printf(&path, "%s%.*s", jvm->root, (int)strcspn(mapped, "\n"), mapped);
    AUTO(file_view) struct file_view file;
    struct error ignored;
    if (!file_view_init(&file, buffer_text(&path), &ignored) || !file.size)
        return false;
    const uint8_t *found = memmem(file.data, file.size, name, sizeof name);
    if (!found || found - file.data < ENTRY_HEADER_SIZE)
        return false;
    struct cursor entry = {found - ENTRY_HEADER_SIZE, file.data + file.size, false}, header = entry;
    cursor_take(&header, ENTRY_HEADER_SIZE - sizeof(uint32_t));
    cursor_take(&entry, cursor_u32(&header));
    return *cursor_string(&entry) == '0';
}

static bool check_attachable(const struct jvm *jvm, const char *status, struct error *error) {
    AUTO(buffer) struct buffer maps = {0};
    if (!read_proc(jvm->pid, "maps", &maps, error))
        return false;
    if (!strstr(buffer_text(&maps), "/libjvm.so"))
        return error_set(error, "process %d is not a JVM; \"jps\" or \"pgrep java\" lists those that are running",
                         jvm->pid);
    if (counters_deny_attach(jvm, buffer_text(&maps)) || jvm_has_flag(jvm, "DisableAttachMechanism"))
        return error_set(error,
                         "JVM %d has attach disabled (-XX:+DisableAttachMechanism); restart it without that "
                         "flag, or with -agentpath",
                         jvm->pid);
    char state = *procfs_field(status, "State");
    if (state == 'T' || state == 't')
        return error_set(error, "JVM %d is stopped; continue it first", jvm->pid);
    char socket[64];
    snprintf(socket, sizeof socket, "%s/tmp/.java_pid%d", jvm->root, jvm->own_pid);
    struct stat file;
    bool is_listening = !stat(socket, &file) && S_ISSOCK(file.st_mode);
    bool catches_signal = strtoull(procfs_field(status, "SigCgt"), NULL, 16) >> (SIGQUIT - 1) & 1;
    return is_listening || catches_signal ||
           error_set(error,
                     "JVM %d has no attach socket and does not handle SIGQUIT: it is still starting, or it runs "
                     "with -Xrs and /tmp/.java_pid%d was deleted",
                     jvm->pid, jvm->own_pid);
}

bool jvm_inspect(struct jvm *jvm, pid_t pid, struct error *error) {
    AUTO(buffer) struct buffer text = {0};
    if (!read_proc(pid, "status", &text, error))
        return false;
    const char *status = buffer_text(&text);
    *jvm = (struct jvm){
        .pid = pid,
        .own_pid = (pid_t)procfs_number(status, "NSpid", INT_MAX),
        .uid = (uid_t)procfs_number(status, "Uid", 2),
        .gid = (gid_t)procfs_number(status, "Gid", 2),
    };
    jvm->own_pid = jvm->own_pid ? jvm->own_pid : pid;
    long process = procfs_number(status, "Tgid", 1);
    if (process != pid)
        return error_set(error, "%d is a thread; its process is %ld", pid, process);
    char namespace[32];
    snprintf(namespace, sizeof namespace, "/proc/%d/ns/mnt", pid);
    snprintf(jvm->root, sizeof jvm->root, "/proc/%d/root", pid);
    jvm->shares_files = file_is_same(namespace, "/proc/self/ns/mnt") && file_is_same(jvm->root, "/");
    return check_attachable(jvm, status, error);
}

/* The dump is looked for among the open files, as there is no marker on a noexec mount. */
static bool find_open_dump(const struct jvm *jvm, char path[PATH_MAX]) {
    char folder[32], ending[32];
    snprintf(folder, sizeof folder, "/proc/%d/fd", jvm->pid);
    snprintf(ending, sizeof ending, "/jit-%d.dump", jvm->own_pid);
    DIR *descriptors = opendir(folder);
    bool is_found = false;
    for (const struct dirent *entry; descriptors && !is_found && (entry = readdir(descriptors));) {
        ssize_t length = readlinkat(dirfd(descriptors), entry->d_name, path, PATH_MAX - 1);
        path[length < 0 ? 0 : length] = 0;
        const char *name = strrchr(path, '/');
        is_found = name && !strncmp(name, ending, strlen(ending)); /* " (deleted)" may follow */
    }
    if (descriptors)
        closedir(descriptors);
    return is_found;
}

bool jvm_find_agent(const struct jvm *jvm, struct jvm_folder *folder) {
    if (!find_open_dump(jvm, folder->inside))
        return false;
    AUTO(buffer) struct buffer maps = {0};
    struct error ignored;
    folder->has_marker = read_proc(jvm->pid, "maps", &maps, &ignored) && strstr(buffer_text(&maps), folder->inside);
    *strrchr(folder->inside, '/') = 0;
    snprintf(folder->outside, sizeof folder->outside, "%s%s", jvm->root, folder->inside);
    /* The plain path is better where it works, because it outlives the process. */
    if (file_is_same(folder->outside, folder->inside))
        snprintf(folder->outside, sizeof folder->outside, "%s", folder->inside);
    return true;
}

int jvm_open_folder(const struct jvm *jvm, const char *path) {
    int folder = open(jvm->root, O_PATH | O_DIRECTORY | O_CLOEXEC);
    AUTO_FREE char *copy = must(strdup(path));
    for (char *rest = copy, *name; folder >= 0 && (name = strsep(&rest, "/"));) {
        AUTO_CLOSE int parent = folder;
        folder = openat(parent, *name ? name : ".", O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    }
    return folder;
}
