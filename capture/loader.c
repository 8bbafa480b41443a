/* Puts the library where the JVM can load it, runs jattach, and explains the answer. */
#include "capture/loader.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/fsuid.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/process.h"
#include "base/text.h"
#include "format/agent_options.h"

#define LIBRARY_NAME "libperf-jvmti.so"

enum { LONGEST_OPTIONS = 1000 }; /* HotSpot drops a request with an argument over 1,024 bytes */

/* The library as the JVM sees it. */
struct library {
    char path[PATH_MAX];
    int copy_folder; /* -1 unless it is a copy, which is to be removed */
};

static const char *const temporary_folders[] = {"/tmp", "/var/tmp", "/dev/shm", "/run"};

bool loader_find_library(char path[PATH_MAX], struct error *error) {
    static const char *const places[] = {LIBRARY_NAME, "../lib/perf-jvm/" LIBRARY_NAME};
    char own[PATH_MAX];
    if (!realpath("/proc/self/exe", own))
        return error_system(error, "cannot tell where perf-jvm is installed");
    *strrchr(own, '/') = 0;
    for (size_t i = 0; i < ARRAY_LENGTH(places); i++) {
        AUTO(buffer) struct buffer candidate = {0};
        buffer_printf(&candidate, "%s/%s", own, places[i]);
        if (realpath(buffer_text(&candidate), path))
            return true;
    }
    return error_set(error, LIBRARY_NAME " is in neither %s nor %s/../lib/perf-jvm; build or install again", own, own);
}

static bool allows_code(int folder) {
    struct statvfs mount;
    return folder >= 0 && !fstatvfs(folder, &mount) && !(mount.f_flag & (ST_NOEXEC | ST_RDONLY));
}

/* Done with the JVM's own rights, so that root creates nothing that the JVM's user could not. */
static bool write_copy(const struct jvm *jvm, int folder, const char *name, const struct file_view *bytes) {
    setfsgid(jvm->gid);
    setfsuid(jvm->uid);
    unlinkat(folder, name, 0);
    AUTO_CLOSE int fd = openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0500);
    struct error ignored;
    bool is_written = fd >= 0 && file_write_all(fd, name, bytes->data, bytes->size, &ignored);
    if (fd >= 0 && !is_written)
        unlinkat(folder, name, 0);
    setfsuid(geteuid());
    setfsgid(getegid());
    return is_written;
}

static bool library_init(struct library *library, const struct jvm *jvm, struct error *error) {
    library->copy_folder = -1;
    if (!loader_find_library(library->path, error))
        return false;
    if (jvm->shares_files && jvm->uid == geteuid())
        return true;
    AUTO(file_view) struct file_view bytes;
    if (!file_view_init(&bytes, library->path, error))
        return false;
    for (size_t i = 0; i < ARRAY_LENGTH(temporary_folders); i++) {
        /* The name stays the same, so that the loader takes a later copy for the one that it already has. */
        snprintf(library->path, sizeof library->path, "%s/libperf-jvmti-%d.so", temporary_folders[i], jvm->pid);
        int folder = jvm_open_folder(jvm, temporary_folders[i]);
        if (allows_code(folder) && write_copy(jvm, folder, strrchr(library->path, '/') + 1, &bytes)) {
            library->copy_folder = folder;
            return true;
        }
        cleanup_close(&folder);
    }
    return error_set(error,
                     "cannot put the agent where JVM %d can load it: its /tmp, /var/tmp, /dev/shm and /run are "
                     "all missing, read-only, full or mounted noexec",
                     jvm->pid);
}

static void library_deinit(struct library *library) {
    if (library->copy_folder >= 0)
        unlinkat(library->copy_folder, strrchr(library->path, '/') + 1, 0);
    cleanup_close(&library->copy_folder);
}

/* jattach's exit code does not tell whether the agent loaded. JDK 8 gives the agent's code bare. -1 if there is none.
 */
static long find_agent_status(const char *answer) {
    static const char *const leads[] = {"response code = 0\nreturn code: ", "response code = 0\n"};
    for (size_t i = 0; i < ARRAY_LENGTH(leads); i++) {
        const char *found = strstr(answer, leads[i]);
        const char *number = found ? found + strlen(leads[i]) : "";
        if (*number >= '0' && *number <= '9')
            return strtol(number, NULL, 10);
    }
    return -1;
}

static void explain(const struct jvm *jvm, long status, struct buffer *answer, struct error *error) {
    if (status >= AGENT_CANNOT_WRITE) {
        error_format(error, 0, "the agent in JVM %d cannot write its files (%s); name a folder with dir=PATH", jvm->pid,
                     strerror((int)(status - AGENT_CANNOT_WRITE)));
    } else if (status == AGENT_REFUSED) {
        error_format(error, 0,
                     "JVM %d does not grant a capability that these options need after start-up; it is as it "
                     "was; give them with -agentpath instead",
                     jvm->pid);
    } else if (status == AGENT_NONE_HELD) {
        error_format(error, 0, "no such thread is held in JVM %d", jvm->pid);
    } else if (status == AGENT_BAD_OPTION) {
        error_format(error, 0, "the agent in JVM %d refuses these options; its standard error says why", jvm->pid);
    } else if (strstr(buffer_text(answer), "EnableDynamicAgentLoading")) {
        error_format(error, 0,
                     "JVM %d runs with -XX:-EnableDynamicAgentLoading; restart it without that flag, or with "
                     "-agentpath",
                     jvm->pid);
    } else {
        text_replace(answer, 0, '\n', ' ');
        error_format(error, 0,
                     "JVM %d did not load the agent, which must be built for its processor and C library; "
                     "jattach says: %s",
                     jvm->pid, buffer_text(answer));
    }
}

/* Returns the agent's status, or -1. Sets the error unless it is AGENT_OK. */
static long send_options(const struct jvm *jvm, const char *options, struct error *error) {
    if (strlen(options) > LONGEST_OPTIONS) {
        error_format(error, 0, "the options are %zu bytes long; attach takes %d", strlen(options), LONGEST_OPTIONS);
        return -1;
    }
    AUTO(library) struct library library;
    if (!library_init(&library, jvm, error))
        return -1;
    char pid[16];
    snprintf(pid, sizeof pid, "%d", jvm->pid);
    AUTO(buffer) struct buffer answer = {0};
    int exit_code;
    if (!process_capture((const char *[]){"jattach", pid, "load", library.path, "true", options, NULL}, &answer,
                         &exit_code, error)) {
        if (error->system_code == ENOENT)
            error_format(error, 0, "attaching needs jattach; install it with \"apt install jattach\"");
        return -1;
    }
    long status = find_agent_status(buffer_text(&answer));
    if (status != AGENT_OK)
        explain(jvm, status, &answer, error);
    return status;
}

bool loader_send(const struct jvm *jvm, const char *options, struct error *error) {
    return send_options(jvm, options, error) == AGENT_OK;
}

/* The last dir= wins. */
static long send_with_dir(const struct jvm *jvm, const char *options, const char *dir, struct error *error) {
    AUTO(buffer) struct buffer all = {0};
    buffer_printf(&all, "%s,dir=", options);
    agent_options_append_value(&all, dir);
    return send_options(jvm, buffer_text(&all), error);
}

static long send_with_usable_dir(const struct jvm *jvm, const char *options, const char *dir, struct error *error) {
    char here[PATH_MAX];
    if (dir && jvm->shares_files && getcwd(here, sizeof here)) {
        /* The user means a path from their own folder and home, not from the JVM's. */
        AUTO(buffer) struct buffer absolute = {0};
        buffer_printf(&absolute, "%s/%s", here, dir);
        return send_with_dir(jvm, options, *dir == '/' ? dir : buffer_text(&absolute), error);
    }
    long status = send_options(jvm, options, error);
    for (size_t i = 0; !dir && status >= AGENT_CANNOT_WRITE && i < ARRAY_LENGTH(temporary_folders); i++) {
        AUTO_CLOSE int folder = jvm_open_folder(jvm, temporary_folders[i]);
        if (allows_code(folder))
            status = send_with_dir(jvm, options, temporary_folders[i], error);
    }
    return status;
}

bool loader_attach(const struct jvm *jvm, const char *options, struct jvm_folder *folder, struct error *error) {
    AUTO(agent_options) struct agent_options parsed;
    if (!agent_options_init(&parsed, options, error) ||
        send_with_usable_dir(jvm, options, parsed.dir, error) != AGENT_OK)
        return false;
    return jvm_find_agent(jvm, folder) || error_set(error, "the agent is not running in JVM %d", jvm->pid);
}
