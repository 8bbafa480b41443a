/* The file is in perf's pipe format, like the spool, and whole after each write. */
#include "capture/perf/roster.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <sys/utsname.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/procfs.h"
#include "capture/perf/snapshot.h"
#include "format/agent_folder.h"
#include "format/perf_encode.h"
#include "jitdump.h"

/* A JVM may have gone before it is seen, and no sample needs its addresses, so these are made up. */
enum { MAPPING_SIZE = 0x1000, LIBRARY_START = 0x10000, MARKER_START = 0x20000 };

static struct perf_event make_event(void) {
    static char name[] = "dummy";
    static const uint64_t id = 1;
    return (struct perf_event){
        .attr = {.type = PERF_TYPE_SOFTWARE,
                 .size = PERF_ATTR_SIZE_VER5,
                 .config = PERF_COUNT_SW_DUMMY,
                 .sample_period = 1,
                 .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
                 .exclude_kernel = 1, /* or "perf report" misses the kernel's symbols */
                 .mmap = 1,
                 .mmap2 = 1,
                 .comm = 1,
                 .comm_exec = 1,
                 .sample_id_all = 1,
                 .use_clockid = 1,
                 .clockid = CLOCK_MONOTONIC},
        .ids = cursor_over(&id, sizeof id),
        .name = name,
    };
}

static void append_header(struct buffer *out, const struct perf_event *event) {
    perf_encode_pipe_header(out, event);
    struct utsname system;
    uname(&system);
    perf_encode_text_feature(out, PERF_FEATURE_OS_RELEASE, system.release);
    perf_encode_text_feature(out, PERF_FEATURE_ARCHITECTURE, system.machine);
    uint64_t now = clock_kernel_now();
    perf_encode_clock_feature(out, clock_wall(), now);
    perf_encode_spool_feature(out);
}

static bool write_records(const struct roster *roster, const struct buffer *records, struct error *error) {
    must_succeed(!records->failed);
    return file_write_all(roster->fd, roster->name, records->data, records->size, error);
}

bool roster_begin(struct roster *roster, int fd, const char *name, pid_t pid, struct error *error) {
    *roster = (struct roster){.pid = pid, .fd = fd, .name = name, .event = make_event()};
    AUTO(buffer) struct buffer records = {0};
    append_header(&records, &roster->event);
    snapshot_take(pid, NULL, &roster->event, &records);
    return write_records(roster, &records, error);
}

void roster_deinit(struct roster *roster) {
    free(roster->folder);
    pool_deinit(&roster->names);
    free(roster->is_settled.items);
    *roster = (struct roster){0};
}

/* Calls the action with the name of each agent's folder, but for those of which it has said that they are settled. */
static void for_each_new_folder(struct roster *roster, bool (*action)(struct roster *, const char *)) {
    DIR *entries = opendir(roster->folder);
    if (!entries)
        return;
    for (const struct dirent *entry; (entry = readdir(entries));) {
        if (strncmp(entry->d_name, AGENT_FOLDER_PREFIX, strlen(AGENT_FOLDER_PREFIX)) != 0)
            continue;
        uint32_t number = pool_add_text(&roster->names, entry->d_name);
        bool *is_settled = vector_at(&roster->is_settled, number);
        if (!*is_settled)
            *is_settled = action(roster, entry->d_name);
    }
    closedir(entries);
}

static bool pass_over(UNUSED struct roster *roster, UNUSED const char *name) {
    return true;
}

void roster_watch(struct roster *roster, const char *folder) {
    roster->folder = must(strdup(folder));
    for_each_new_folder(roster, pass_over);
}

/* False until the agent has written its dump's header. */
static bool read_dump_header(const char *folder, struct jitdump_header *header) {
    DIR *entries = opendir(folder);
    if (!entries)
        return false;
    const struct dirent *entry = readdir(entries);
    while (entry && fnmatch("jit-*.dump", entry->d_name, 0) != 0)
        entry = readdir(entries);
    AUTO_CLOSE int dump =
        entry ? openat(dirfd(entries), entry->d_name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC) : -1;
    closedir(entries);
    return pread(dump, header, sizeof *header, 0) == sizeof *header && header->magic == JITDUMP_MAGIC;
}

/* The pid may be another process's by now, or one of another namespace, so it counts only if it maps the dump. */
static void find_name(pid_t pid, const char *dump, struct buffer *name) {
    struct error ignored;
    AUTO(buffer) struct buffer maps = {0};
    procfs_read(pid, "maps", &maps, &ignored);
    if (strstr(buffer_text(&maps), dump))
        procfs_read(pid, "comm", name, &ignored);
    if (name->size)
        name->size--; /* the line end */
    else
        buffer_append_text(name, "java");
}

/* Each JVM begins with an exec, which keeps apart those that had the same pid. */
static void append_jvm(struct buffer *out, const struct perf_event *event, const char *folder,
                       const struct jitdump_header *header) {
    uint64_t time = header->flags & JITDUMP_FLAG_ARCH_TIMESTAMP ? clock_kernel_now() : header->timestamp;
    AUTO_FREE char *dump = must_format("%s/" AGENT_FOLDER_DUMP, folder, header->pid);
    AUTO(buffer) struct buffer name = {0};
    find_name((pid_t)header->pid, dump, &name);
    struct perf_task task = {.pid = header->pid, .tid = header->pid, .name = buffer_text(&name)};
    perf_encode_exec(out, event, &task, time);
    struct perf_mapping library = {
        .pid = header->pid, .start = LIBRARY_START, .size = MAPPING_SIZE, .path = "/libjvm.so"};
    perf_encode_mapping(out, event, &library, time);
    struct perf_mapping marker = {.pid = header->pid, .start = MARKER_START, .size = MAPPING_SIZE, .path = dump};
    perf_encode_mapping(out, event, &marker, time);
}

static bool add_jvm(struct roster *roster, const char *name) {
    AUTO_FREE char *path = must_format("%s/%s", roster->folder, name);
    AUTO_FREE char *folder = realpath(path, NULL);
    struct jitdump_header header;
    if (roster->has_failed || !folder || !read_dump_header(folder, &header))
        return false;
    AUTO(buffer) struct buffer records = {0};
    append_jvm(&records, &roster->event, folder, &header);
    roster->has_failed = !write_records(roster, &records, &roster->failure);
    return true;
}

void roster_update(struct roster *roster) {
    if (roster->folder)
        for_each_new_folder(roster, add_jvm);
}

bool roster_end(struct roster *roster, struct error *error) {
    roster_update(roster);
    if (roster->has_failed)
        return error_set(error, "%.900s; the JVMs that started from then on are missing", roster->failure.text);
    return true;
}
