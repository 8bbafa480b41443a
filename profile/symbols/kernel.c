/* Kernel symbols. */
#include "profile/symbols/kernel.h"

#include <stdio.h>
#include <sys/utsname.h>

#include "base/cleanup.h"
#include "base/text.h"

struct build_id kernel_running_build_id(void) {
    AUTO(buffer) struct buffer notes = {0};
    struct error ignored;
    file_read("/sys/kernel/notes", &notes, &ignored);
    return elf_build_id_in_notes(cursor_over(notes.data, notes.size));
}

void kernel_init(struct kernel *kernel, struct store *store, const char *kallsyms, struct build_id id,
                 const char *release) {
    *kernel = (struct kernel){.store = store, .kallsyms = kallsyms, .build_id = id};
    struct build_id running = kernel_running_build_id();
    struct utsname system;
    kernel->is_running =
        id.size && running.size ? build_id_equals(&id, &running) : !uname(&system) && !strcmp(system.release, release);
}

void kernel_deinit(struct kernel *kernel) {
    buffer_deinit(&kernel->text);
    symbols_deinit(&kernel->symbols);
}

void kernel_add_mapping(struct kernel *kernel, const struct perf_mapping *mapping) {
    if (strncmp(mapping->path, KERNEL_IMAGE_NAME, strlen(KERNEL_IMAGE_NAME)) != 0)
        return;
    snprintf(kernel->anchor_name, sizeof kernel->anchor_name, "%s", mapping->path + strlen(KERNEL_IMAGE_NAME));
    kernel->anchor = mapping->file_offset;
}

/* Parses the file, and finds how far its addresses are from the recorded ones. */
static bool try_file(struct kernel *kernel, const char *path, bool is_same_build) {
    struct error ignored;
    if (!file_read(path, &kernel->text, &ignored))
        return false;
    text_replace(&kernel->text, 0, '\r', '\n');
    char *text = must_text(&kernel->text);
    uint64_t anchor = kernel->anchor ? symbols_address_in_kallsyms(text, kernel->anchor_name) : 0;
    kernel->shift = anchor ? anchor - kernel->anchor : 0;
    /* With no word on which kernel was recorded, only the same address shows that it is this boot. */
    if (!is_same_build && anchor != kernel->anchor)
        return false;
    kernel->symbols.list.count = 0;
    symbols_parse_kallsyms(&kernel->symbols, text);
    vector_for_each (symbol, &kernel->symbols.list) {
        if (kernel->shift && (!strcmp(symbol->name, "_etext") || !strcmp(symbol->name, "_sinittext")))
            kernel->shifted_end = kernel->shifted_end ? kernel->shifted_end : symbol->start;
    }
    return kernel->symbols.list.count;
}

static bool load(struct kernel *kernel) {
    if (kernel->kallsyms)
        return try_file(kernel, kernel->kallsyms, true);
    bool may_be_running = kernel->is_running || (!kernel->build_id.size && kernel->anchor);
    if (may_be_running && try_file(kernel, "/proc/kallsyms", kernel->is_running))
        return true;
    if (!kernel->build_id.size)
        return false;
    AUTO_FREE char *cached = images_cache_path(&kernel->build_id, "kallsyms");
    return try_file(kernel, cached, true);
}

const char *kernel_symbol(struct kernel *kernel, uint64_t address) {
    const char *name = kernel->image ? kernel_image_symbol(kernel->image, address) : NULL;
    if (name)
        return name;
    if (!kernel->is_loaded && !load(kernel)) {
        kernel->symbols.list.count = 0;
        store_warn(kernel->store, "no symbols for the recorded kernel; %s",
                   kernel->is_running ? "run as root, or after \"sudo sysctl kernel.kptr_restrict=0\"; a container "
                                        "also needs --cap-add SYSLOG"
                                      : "give a copy of its /proc/kallsyms with --kallsyms");
    }
    kernel->is_loaded = true;
    address += kernel->shift;
    const struct symbol *symbol = symbols_find(&kernel->symbols, address);
    return symbol && *symbol->name && (!kernel->shifted_end || address < kernel->shifted_end) ? symbol->name : NULL;
}
