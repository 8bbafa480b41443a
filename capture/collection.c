/* The agent's folder keeps its name, by which a reader finds it. */
#include "capture/collection.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/output.h"
#include "base/procfs.h"
#include "format/agent_folder.h"

static const char *folder_name(const struct collection *collection) {
    return strrchr(collection->folder.inside, '/') + 1;
}

bool collection_init(struct collection *collection, const struct jvm *jvm, const struct jvm_folder *folder,
                     struct error *error) {
    *collection = (struct collection){.jvm = jvm, .folder = *folder};
    const char *inside = collection->folder.inside;
    AUTO_FREE char *above = must(strndup(inside, (size_t)(folder_name(collection) - inside)));
    collection->parent = jvm_open_folder(jvm, above);
    collection->own = jvm_open_folder(jvm, inside);
    if (collection->own < 0)
        return error_system(error, "cannot open %s", folder->outside);
    if (!folder->has_marker)
        return error_set(error,
                         "%s is mounted noexec, so perf cannot see the agent's marker; name another folder with "
                         "--agent dir=PATH",
                         folder->outside);
    return true;
}

void collection_deinit(struct collection *collection) {
    cleanup_close(&collection->parent);
    cleanup_close(&collection->own);
    buffer_deinit(&collection->thread_ids);
}

void collection_note_threads(struct collection *collection) {
    if (collection->jvm->own_pid != collection->jvm->pid)
        procfs_append_thread_ids(collection->jvm->pid, &collection->thread_ids);
}

static bool save(const char *folder, const char *name, const void *data, size_t size, struct error *error) {
    AUTO_FREE char *path = must_format("%s/%s", folder, name);
    AUTO(output) struct output output;
    if (!output_init(&output, path, error))
        return false;
    if (!file_write_all(fileno(output.stream), path, data, size, error))
        return false;
    return output_commit(&output, error);
}

/* Takes the name. */
static bool collect_file(const struct collection *collection, char *name, const char *target, bool removes,
                         struct error *error) {
    AUTO_FREE char *taken = name;
    AUTO_CLOSE int fd = openat(collection->own, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0 && errno == ENOENT)
        return true;
    if (fd < 0)
        return error_system(error, "cannot read %s/%s", collection->folder.outside, name);
    AUTO(file_view) struct file_view view;
    if (!file_view_init_open(&view, fd, name, error))
        return false;
    if (!save(target, name, view.data, view.size, error))
        return false;
    if (removes)
        unlinkat(collection->own, name, 0);
    return true;
}

/* The dump first: a live agent's sidecar is then at least as new. */
static bool collect_files(const struct collection *collection, const char *target, bool removes, struct error *error) {
    unsigned pid = (unsigned)collection->jvm->own_pid;
    if (!collect_file(collection, must_format(AGENT_FOLDER_DUMP, pid), target, removes, error))
        return false;
    if (!collect_file(collection, must_format(AGENT_FOLDER_SIDECAR, pid), target, removes, error))
        return false;
    return collect_file(collection, must_format(AGENT_FOLDER_COUNTS, pid), target, removes, error);
}

bool collection_save(const struct collection *collection, const char *parent, bool removes, struct error *error) {
    AUTO_FREE char *target = must_format("%s/%s", parent, folder_name(collection));
    if (!file_make_folders(parent, error))
        return false;
    if (mkdir(target, 0700)) {
        if (errno == EEXIST) /* the agent writes there itself */
            return true;
        return error_system(error, "cannot create %s", target);
    }
    if (!collect_files(collection, target, removes, error))
        return false;
    if (removes)
        unlinkat(collection->parent, folder_name(collection), AT_REMOVEDIR);
    const struct buffer *ids = &collection->thread_ids;
    if (!ids->size)
        return true;
    return save(target, AGENT_FOLDER_THREAD_IDS, ids->data, ids->size, error);
}
