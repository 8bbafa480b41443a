/* Reads flags from the JVM's counters, or from the flag table that its memory map leads to. */
#include "capture/jvm/flags.h"

#include <fcntl.h>

#include "base/cleanup.h"
#include "base/memory.h"
#include "base/procfs.h"
#include "capture/jvm/counters_file.h"
#include "format/counters.h"

enum { LONGEST_COUNTER = 1023 };

typedef enum flag_value flag_reader(int memory, uint64_t library, const char *name);

static enum flag_value peek(const struct jvm *jvm, const char *name, flag_reader *read_flag) {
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
            value = read_flag(memory, mapping.start, name);
    return value;
}

enum flag_value flags_peek(const struct jvm *jvm, const char *name) {
    return peek(jvm, name, flag_table_read);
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

/* The counters have the flags from all sources, such as @files, but only their first 1,024 bytes. */
static bool has_argument(const struct jvm *jvm, const char *text) {
    AUTO(buffer) struct buffer file = {0};
    if (counters_file_read(jvm, &file)) {
        const char *arguments = counters_find_text(cursor_over(file.data, file.size), "java.rt.vmArgs");
        if (arguments && strlen(arguments) < LONGEST_COUNTER)
            return strstr(arguments, text);
    }
    static const char *const sources[] = {"cmdline", "environ"};
    struct error ignored;
    for (size_t i = 0; i < ARRAY_LENGTH(sources); i++)
        if (procfs_read(jvm->pid, sources[i], &file, &ignored) && memmem(file.data, file.size, text, strlen(text)))
            return true;
    return false;
}

bool flags_allow_checkpoint(const struct jvm *jvm) {
    enum flag_value value = peek(jvm, "CRaCCheckpointTo", flag_table_read_string);
    if (value != FLAG_UNKNOWN)
        return value == FLAG_ON;
    return has_argument(jvm, "-XX:CRaCCheckpointTo=");
}

bool flags_act_on_out_of_memory(const struct jvm *jvm) {
    return has_argument(jvm, "OnOutOfMemoryError") || flags_peek(jvm, "HeapDumpOnOutOfMemoryError") == FLAG_ON;
}
