/* A copy is made and removed with the JVM's own rights. */
#include "capture/jvm/library.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/statvfs.h>

#include "base/cleanup.h"
#include "base/procfs.h"
#include "base/root.h"
#include "capture/jvm/flags.h"
#include "format/elf_strip.h"

/* The JVM's loader takes a name that it has loaded before for that library, whatever is in the file now. So the name
 * stays the same, lest copies pile up, but differs from release 0.1.0's, which does not know agent_request.h. */
#define COPY_NAME "libperf-jvmti-%d-2.so"

const char *const library_temporary_folders[4] = {"/tmp", "/var/tmp", "/dev/shm", "/run"};

bool library_folder_is_usable(const struct jvm *jvm, const char *path) {
    AUTO_CLOSE int folder = jvm_find_file(jvm, path);
    struct statvfs mount;
    return folder >= 0 && !fstatvfs(folder, &mount) && !(mount.f_flag & (ST_NOEXEC | ST_RDONLY));
}

/* After an upgrade, the library's path may stand for an earlier release in the JVM. */
static bool may_be_shadowed(const struct jvm *jvm, const char *original) {
    AUTO(buffer) struct buffer maps = {0};
    struct error ignored;
    procfs_read(jvm->pid, "maps", &maps, &ignored);
    const char *rest = buffer_text(&maps);
    bool has_other = false;
    for (struct procfs_mapping mapping; procfs_next_mapping(&rest, strrchr(original, '/'), &mapping);) {
        if (mapping.path_length == strlen(original) && !memcmp(mapping.path, original, mapping.path_length))
            return false;
        has_other = true;
    }
    return has_other;
}

static bool can_load_original(const struct jvm *jvm, const char *original) {
    struct statvfs mount;
    return jvm->shares_files && jvm->uid == geteuid() && !statvfs(original, &mount) && !(mount.f_flag & ST_NOEXEC);
}

static bool write_copy(const struct jvm *jvm, int folder, const char *name, const struct buffer *bytes) {
    ROOT_ACT_AS(jvm->uid, jvm->gid);
    unlinkat(folder, name, 0);
    AUTO_CLOSE int fd = openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0500);
    if (fd < 0)
        return false;
    struct error ignored;
    if (file_write_all(fd, name, bytes->data, bytes->size, &ignored))
        return true;
    unlinkat(folder, name, 0);
    return false;
}

static bool place_copy(struct library *library, const struct buffer *bytes) {
    const struct jvm *jvm = library->jvm;
    for (size_t i = 0; i < ARRAY_LENGTH(library_temporary_folders); i++) {
        const char *path = library_temporary_folders[i];
        if (!library_folder_is_usable(jvm, path))
            continue;
        snprintf(library->path, sizeof library->path, "%s/" COPY_NAME, path, jvm->pid);
        int folder = jvm_find_file(jvm, path);
        if (write_copy(jvm, folder, strrchr(library->path, '/') + 1, bytes)) {
            library->copy_folder = folder;
            return true;
        }
        cleanup_close(&folder);
    }
    return false;
}

/* The JVM keeps the deleted copy mapped, so that takes room until the JVM ends. CRIU, the engine of CRaC, puts such a
 * file into a checkpoint if it has 1 MB at most, and fails otherwise. So the debug information is left out. */
static bool read_library(struct buffer *out, const char *path, struct error *error) {
    AUTO(file_view) struct file_view file;
    if (!file_view_init(&file, path, error))
        return false;
    elf_strip_debug(out, cursor_over(file.data, file.size));
    return !out->failed || error_set(error, "out of memory");
}

bool library_init(struct library *library, const struct jvm *jvm, const char *original, struct error *error) {
    *library = (struct library){.jvm = jvm, .copy_folder = -1};
    bool is_loadable = can_load_original(jvm, original);
    /* A checkpoint that maps the original could be restored only where that very file is installed. */
    if (!is_loadable || may_be_shadowed(jvm, original) || flags_allow_checkpoint(jvm)) {
        AUTO(buffer) struct buffer bytes = {0};
        if (!read_library(&bytes, original, error))
            return false;
        if (place_copy(library, &bytes))
            return true;
    }
    if (!is_loadable)
        return error_set(error,
                         "cannot put the agent where JVM %d can load it: its /tmp, /var/tmp, /dev/shm and /run are "
                         "all missing, read-only, full or mounted noexec",
                         jvm->pid);
    snprintf(library->path, sizeof library->path, "%s", original);
    return true;
}

void library_deinit(struct library *library) {
    if (library->copy_folder < 0)
        return;
    ROOT_ACT_AS(library->jvm->uid, library->jvm->gid);
    unlinkat(library->copy_folder, strrchr(library->path, '/') + 1, 0);
    close(library->copy_folder);
}
