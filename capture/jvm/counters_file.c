/* Finds the file through the JVM's memory map. */
#include "capture/jvm/counters_file.h"

#include "base/cleanup.h"
#include "base/memory.h"
#include "base/procfs.h"
#include "base/root.h"

enum { LARGEST_COUNTERS = 2 << 20 }; /* the most that -XX:PerfDataMemorySize takes */

/* A JVM may have mapped other JVMs' counters too, and another JVM may have taken over the name of its own. */
static bool read_counters(const struct jvm *jvm, const struct procfs_mapping *mapping, struct buffer *out) {
    AUTO_FREE char *shown = must(strndup(mapping->path, mapping->path_length));
    AUTO_FREE char *own_name = must_format("/%d", jvm->own_pid);
    if (strcmp(strrchr(shown, '/'), own_name) != 0)
        return false;
    AUTO_FREE char *path = must_format("/tmp%s", strstr(shown, "/hsperfdata_"));
    AUTO(root) struct root root;
    struct error ignored;
    root_init(&root, jvm->pid, &ignored);
    AUTO_CLOSE int fd = root_open(&root, path, (struct root_limits){jvm->uid, LARGEST_COUNTERS}, &ignored);
    struct stat file;
    if (fd < 0 || fstat(fd, &file) || file.st_ino != mapping->inode)
        return false;
    must_succeed(buffer_reserve(out, (size_t)file.st_size));
    ssize_t size = read(fd, out->data, (size_t)file.st_size);
    out->size = size < 0 ? 0 : (size_t)size;
    return size > 0;
}

bool counters_file_read(const struct jvm *jvm, struct buffer *out) {
    AUTO(buffer) struct buffer maps = {0};
    struct error ignored;
    procfs_read(jvm->pid, "maps", &maps, &ignored);
    const char *rest = buffer_text(&maps);
    for (struct procfs_mapping mapping; procfs_next_mapping(&rest, "/hsperfdata_", &mapping);)
        if (read_counters(jvm, &mapping, out))
            return true;
    return false;
}
