/* An agent's folder keeps its name, by which a reader finds it. */
#include "capture/finish/own_dumps.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/output.h"
#include "base/procfs.h"
#include "format/agent_folder.h"

/* The place in `folder` for the file at this path, which is NULL if that is in no agent's folder. */
static char *agent_folder_in(const char *folder, const char *path) {
    const char *name = strrchr(path, '/');
    const char *parent = name ? memrchr(path, '/', (size_t)(name - path)) : NULL;
    parent = parent ? parent + 1 : path;
    if (!name || strncmp(parent, AGENT_FOLDER_PREFIX, strlen(AGENT_FOLDER_PREFIX)) != 0)
        return NULL;
    return must_format("%s/%.*s", folder, (int)(name - parent), parent);
}

static bool save(const char *folder, const char *name, const void *data, size_t size, struct error *error) {
    AUTO_FREE char *path = must_format("%s/%s", folder, name);
    return output_save(path, data, size, error);
}

static bool gather(const struct process *process, const struct dump_index *dump, const char *folder,
                   struct error *error) {
    AUTO_FREE char *agents = agent_folder_in(folder, dump->path);
    const char *target = agents ? agents : folder;
    AUTO_FREE char *path = must_format("%s/%s", target, basename(dump->path));
    if (file_is_same(path, dump->path))
        return true;
    if (mkdir(target, 0700) && errno != EEXIST)
        return error_system(error, "cannot create %s", target);
    if (dump->has_sidecar && !save(target, basename(dump->sidecar_path), dump->sidecar.data, dump->sidecar.size, error))
        return false;
    AUTO(buffer) struct buffer ids = {0};
    if (agents && dump->header.pid != process->pid && procfs_own_id((pid_t)process->pid) == dump->header.pid)
        procfs_append_thread_ids((pid_t)process->pid, &ids);
    if (ids.size && !save(target, AGENT_FOLDER_THREAD_IDS, ids.data, ids.size, error))
        return false;
    return output_save(path, dump->file.data, dump->file.size, error);
}

bool own_dumps_gather(const struct process *process, const char *folder, struct error *error) {
    vector_for_each (dump, &process->dumps) {
        if (!gather(process, *dump, folder, error))
            return false;
        dump_index_release_pages(*dump);
    }
    return true;
}

static bool set_pid_of_loads(const char *path, uint32_t pid) {
    AUTO_CLOSE int fd = open(path, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    AUTO(file_view) struct file_view file;
    struct error ignored;
    if (!file_view_init_open(&file, fd, path, &ignored))
        return false;
    struct record_reader reader;
    if (!record_reader_init(&reader, &jitdump_format, path, cursor_over(file.data, file.size), &ignored))
        return false;
    const uint32_t ids[] = {pid, pid};
    for (struct record record; record_next(&reader, &record, &ignored) == RECORD_FOUND;) {
        bool has_ids = record.id == JIT_CODE_LOAD && cursor_left(&record.payload) >= sizeof ids;
        if (has_ids && pwrite(fd, ids, sizeof ids, (off_t)(record.offset + sizeof(struct jitdump_prefix))) < 0)
            return false;
    }
    return true;
}

/* Once a process has gone, stock perf wants its pid on the host in the dump's name and in its load records. */
char *own_dumps_marker(const char *folder, uint32_t pid, const char *recorded) {
    AUTO_FREE char *agents = agent_folder_in(folder, recorded);
    if (!agents)
        return NULL;
    unsigned own_pid = (unsigned)strtoul(basename(recorded) + strlen("jit-"), NULL, 10);
    AUTO_FREE char *dump = must_format("%s/" AGENT_FOLDER_DUMP, agents, own_pid);
    if (access(dump, F_OK))
        return NULL;
    AUTO_FREE char *for_host = must_format("%s/" AGENT_FOLDER_DUMP, agents, pid);
    if (own_pid != pid && set_pid_of_loads(dump, pid)) {
        unlink(for_host);
        if (!link(dump, for_host))
            return must(strdup(for_host));
    }
    return must(strdup(dump));
}
