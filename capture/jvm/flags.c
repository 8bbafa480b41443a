/* Finds the flag table and the counters through the JVM's memory map. */
#include "capture/jvm/flags.h"

#include <fcntl.h>

#include "base/cleanup.h"
#include "base/memory.h"
#include "base/procfs.h"
#include "base/root.h"
#include "format/counters.h"

enum { LARGEST_COUNTERS = 2 << 20 }; /* the most that -XX:PerfDataMemorySize takes */

enum flag_value flags_peek(const struct jvm *jvm, const char *name) {
    AUTO_FREE char *path = must_format("/proc/%d/mem", jvm->pid);
    AUTO_CLOSE int memory = open(path, O_RDONLY | O_CLOEXEC);
    AUTO(buffer) struct buffer maps = {0};
    struct error ignored;
    if (memory < 0 || !procfs_read(jvm->pid, "maps", &maps, &ignored))
        return FLAG_UNKNOWN;
    const char *rest = buffer_text(&maps);
    enum flag_value value = FLAG_UNKNOWN;
    for (struct procfs_mapping mapping; !value && procfs_next_mapping(&rest, "/libjvm.so", &mapping);)
        if (!mapping.offset)
            value = flag_table_read(memory, mapping.start, name);
    return value;
}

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

enum flag_value flags_peek_attach_disabled(const struct jvm *jvm) {
    AUTO(buffer) struct buffer maps = {0}, counters = {0};
    struct error ignored;
    procfs_read(jvm->pid, "maps", &maps, &ignored);
    const char *rest = buffer_text(&maps);
    for (struct procfs_mapping mapping; procfs_next_mapping(&rest, "/hsperfdata_", &mapping);) {
        if (!read_counters(jvm, &mapping, &counters))
            continue;
        const char *bits = counters_find_text(cursor_over(counters.data, counters.size), "sun.rt.jvmCapabilities");
        if (bits && *bits)
            return *bits == '0' ? FLAG_ON : FLAG_OFF;
    }
    return flags_peek(jvm, "DisableAttachMechanism");
}
