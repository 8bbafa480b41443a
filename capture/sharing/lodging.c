/* The agent is known by its open sidecar: Linux's agent has a dump too, and a noexec mount allows no marker. */
#include "capture/sharing/lodging.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>

#include "base/cleanup.h"
#include "base/memory.h"
#include "base/procfs.h"
#include "base/root.h"
#include "format/agent_folder.h"

static bool is_agents_sidecar(const struct jvm *jvm, int descriptors, const char *number, const char *path) {
    char ending[32];
    snprintf(ending, sizeof ending, "/" AGENT_FOLDER_SIDECAR, (unsigned)jvm->own_pid);
    const char *name = strrchr(path, '/');
    if (!name || strncmp(name, ending, strlen(ending)) != 0) /* " (deleted)" may follow */
        return false;
    /* The link's mode is that of the descriptor. The program itself may be reading a recording. */
    struct stat link;
    return !fstatat(descriptors, number, &link, AT_SYMLINK_NOFOLLOW) && link.st_mode & S_IWUSR;
}

/* Sets `descriptor` and `sidecar`, and `shown` to the path that /proc gives. */
static bool find_sidecar(struct lodging *lodging, char shown[PATH_MAX]) {
    AUTO_FREE char *folder = must_format("/proc/%d/fd", lodging->jvm->pid);
    DIR *descriptors = opendir(folder);
    if (!descriptors)
        return false;
    for (const struct dirent *entry; lodging->descriptor < 0 && (entry = readdir(descriptors));) {
        ssize_t length = readlinkat(dirfd(descriptors), entry->d_name, shown, PATH_MAX - 1);
        shown[length < 0 ? 0 : length] = 0;
        if (!is_agents_sidecar(lodging->jvm, dirfd(descriptors), entry->d_name, shown))
            continue;
        if (!fstatat(dirfd(descriptors), entry->d_name, &lodging->sidecar, 0))
            lodging->descriptor = (int)strtol(entry->d_name, NULL, 10);
    }
    closedir(descriptors);
    return lodging->descriptor >= 0;
}

static bool has_marker(const struct lodging *lodging) {
    AUTO(buffer) struct buffer maps = {0};
    struct error ignored;
    procfs_read(lodging->jvm->pid, "maps", &maps, &ignored);
    AUTO_FREE char *ending =
        must_format("/%s/" AGENT_FOLDER_DUMP, lodging_name(lodging), (unsigned)lodging->jvm->own_pid);
    return strstr(buffer_text(&maps), ending);
}

static void set_paths(struct lodging *lodging, const struct root *root, const char *sidecar) {
    int length = (int)(strrchr(sidecar, '/') - sidecar);
    snprintf(lodging->inside, sizeof lodging->inside, "%.*s", length, sidecar);
    snprintf(lodging->outside, sizeof lodging->outside, "%s%s", root->name, lodging->inside);
}

void lodging_init(struct lodging *lodging, const struct jvm *jvm) {
    *lodging = (struct lodging){.jvm = jvm, .parent = -1, .folder = -1, .descriptor = -1};
    char shown[PATH_MAX];
    if (!find_sidecar(lodging, shown))
        return;
    AUTO(root) struct root root;
    struct error ignored;
    root_init(&root, jvm->pid, &ignored);
    const char *inside = root_locate(&root, shown, &lodging->sidecar);
    set_paths(lodging, &root, inside ? inside : shown);
    /* The plain path is better where it works, because it outlives the process. */
    *strrchr(shown, '/') = 0;
    if (file_is_same(lodging->outside, shown) || (!inside && jvm->shares_files))
        snprintf(lodging->outside, sizeof lodging->outside, "%s", shown);
    if (!inside || !strchr(lodging->inside, '/'))
        return;
    AUTO_FREE char *above = must(strndup(lodging->inside, (size_t)(lodging_name(lodging) - lodging->inside)));
    lodging->parent = root_find(&root, above);
    lodging->folder = openat(lodging->parent, lodging_name(lodging), O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    lodging->has_marker = has_marker(lodging);
}

void lodging_deinit(struct lodging *lodging) {
    cleanup_close(&lodging->parent);
    cleanup_close(&lodging->folder);
}

/* A renewed sidecar has the descriptor and the path of the one before. */
static bool leads_to_successor(const struct lodging *lodging, const char *link) {
    char shown[PATH_MAX] = "";
    if (lodging->folder < 0 || readlink(link, shown, sizeof shown - 1) < 0)
        return false;
    AUTO_FREE char *ending =
        must_format("/%s/" AGENT_FOLDER_SIDECAR, lodging_name(lodging), (unsigned)lodging->jvm->own_pid);
    return strstr(shown, ending);
}

bool lodging_is_in_use(const struct lodging *lodging) {
    if (lodging->descriptor < 0)
        return false;
    AUTO_FREE char *path = must_format("/proc/%d/fd/%d", lodging->jvm->pid, lodging->descriptor);
    struct stat file;
    if (stat(path, &file))
        return errno != ENOENT && !jvm_has_exited(lodging->jvm);
    bool is_same = file.st_dev == lodging->sidecar.st_dev && file.st_ino == lodging->sidecar.st_ino;
    return is_same || leads_to_successor(lodging, path);
}

bool lodging_check(const struct lodging *lodging, struct error *error) {
    pid_t pid = lodging->jvm->pid;
    if (lodging->folder >= 0)
        return true;
    if (jvm_has_exited(lodging->jvm))
        return error_set(error, "JVM %d has exited", pid);
    if (lodging->descriptor < 0)
        return error_set(error, "the agent is not running in JVM %d", pid);
    return error_set(error, "the files of the agent in JVM %d, in %s, %s; run \"perf-jvm detach %d\" first", pid,
                     lodging->outside, lodging->sidecar.st_nlink ? "are out of reach" : "have been deleted", pid);
}

const char *lodging_name(const struct lodging *lodging) {
    return strrchr(lodging->inside, '/') + 1;
}

bool lodging_has_mark(const struct lodging *lodging, const char *name) {
    struct stat file;
    return !fstatat(lodging->folder, name, &file, AT_SYMLINK_NOFOLLOW);
}

static int create(const struct lodging *lodging, const char *name, struct error *error) {
    ROOT_ACT_AS(lodging->jvm->uid, lodging->jvm->gid);
    int fd = openat(lodging->folder, name, O_RDONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        error_format(error, errno, "cannot create %s/%s", lodging->outside, name);
    return fd;
}

bool lodging_set_mark(const struct lodging *lodging, const char *name, struct error *error) {
    AUTO_CLOSE int fd = create(lodging, name, error);
    return fd >= 0 || error->system_code == EEXIST;
}

void lodging_clear_mark(const struct lodging *lodging, const char *name) {
    ROOT_ACT_AS(lodging->jvm->uid, lodging->jvm->gid);
    unlinkat(lodging->folder, name, 0);
}

/* A lock of an open file description can be taken and tested through a read-only descriptor, also on NFS. */
int lodging_take_seat(const struct lodging *lodging, unsigned seat, struct error *error) {
    AUTO_FREE char *name = must_format(AGENT_FOLDER_SEAT, seat);
    int fd = create(lodging, name, error);
    if (fd < 0)
        return -1;
    if (!fcntl(fd, F_OFD_SETLK, &(struct flock){.l_type = F_RDLCK}))
        return fd;
    error_format(error, errno, "cannot lock %s/%s", lodging->outside, name);
    close(fd);
    lodging_clear_mark(lodging, name);
    return -1;
}

static bool is_locked(const struct lodging *lodging, const char *name) {
    struct error ignored;
    AUTO_CLOSE int fd = root_open_in(lodging->folder, name, name, (struct root_limits){ROOT_ANY_OWNER, 0}, &ignored);
    struct flock lock = {.l_type = F_WRLCK};
    return !fcntl(fd, F_OFD_GETLK, &lock) && lock.l_type != F_UNLCK;
}

struct lodging_seats lodging_count_seats(const struct lodging *lodging) {
    struct lodging_seats seats = {0};
    for (unsigned seat = 0; seat < LODGING_SEATS; seat++) {
        AUTO_FREE char *name = must_format(AGENT_FOLDER_SEAT, seat);
        if (!lodging_has_mark(lodging, name))
            continue;
        if (is_locked(lodging, name))
            seats.live |= UINT64_C(1) << seat;
        else
            seats.abandoned |= UINT64_C(1) << seat;
    }
    return seats;
}

void lodging_clear_seats(const struct lodging *lodging, uint64_t seats) {
    for (unsigned seat = 0; seat < LODGING_SEATS; seat++) {
        if (seats >> seat & 1) {
            AUTO_FREE char *name = must_format(AGENT_FOLDER_SEAT, seat);
            lodging_clear_mark(lodging, name);
        }
    }
}

void lodging_remove(const struct lodging *lodging) {
    unsigned pid = (unsigned)lodging->jvm->own_pid;
    char *names[] = {must_format(AGENT_FOLDER_DUMP, pid), must_format(AGENT_FOLDER_SIDECAR, pid),
                     must_format(AGENT_FOLDER_COUNTS, pid), must_format(AGENT_FOLDER_RENEW)};
    ROOT_ACT_AS(lodging->jvm->uid, lodging->jvm->gid);
    for (size_t i = 0; i < ARRAY_LENGTH(names); i++) {
        unlinkat(lodging->folder, names[i], 0);
        free(names[i]);
    }
    unlinkat(lodging->parent, lodging_name(lodging), AT_REMOVEDIR);
}
