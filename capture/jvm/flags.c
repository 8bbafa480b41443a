/* Reads flags from the JVM's counters, or from the flag table that its memory map leads to. */
#include "capture/jvm/flags.h"

#include <fcntl.h>

#include "base/cleanup.h"
#include "base/memory.h"
#include "base/procfs.h"
#include "capture/jvm/counters_file.h"
#include "format/counters.h"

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

enum flag_value flags_peek_attach_disabled(const struct jvm *jvm) {
    AUTO(buffer) struct buffer counters = {0};
    if (counters_file_read(jvm, &counters)) {
        const char *bits = counters_find_text(cursor_over(counters.data, counters.size), "sun.rt.jvmCapabilities");
        if (bits && *bits)
            return *bits == '0' ? FLAG_ON : FLAG_OFF;
    }
    return flags_peek(jvm, "DisableAttachMechanism");
}
