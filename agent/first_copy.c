/* Every copy has the same SONAME. glibc's loader finds a library by that, and musl's does not. */
#include "agent/first_copy.h"

#include <dlfcn.h>
#include <link.h>
#include <stdbool.h>
#include <string.h>

static const ElfW(Dyn) * find_tag(const struct link_map *library, long tag) {
    for (const ElfW(Dyn) *entry = library->l_ld; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry;
    return NULL;
}

static bool is_copy(const struct link_map *library) {
    const ElfW(Dyn) *strings = find_tag(library, DT_STRTAB);
    const ElfW(Dyn) *soname = find_tag(library, DT_SONAME);
    if (!strings || !soname)
        return false;
    /* glibc's loader relocates this in place, and musl's does not. */
    ElfW(Addr) address = strings->d_un.d_ptr;
    if (address < library->l_addr)
        address += library->l_addr;
    return !strcmp((const char *)address + soname->d_un.d_val, AGENT_SONAME);
}

/* musl unloads nothing, and the walk ends at this copy at the latest, so it needs no lock. A link_map is also the
 * library's handle, which dlopen could not give once the file of the first copy has been removed. */
static void *find_in_load_order(const char *name) {
    void *program = dlopen(NULL, RTLD_NOW);
    if (!program)
        return NULL;
    struct link_map *library = NULL;
    dlinfo(program, RTLD_DI_LINKMAP, &library);
    dlclose(program);
    while (library && !is_copy(library))
        library = library->l_next;
    return library ? dlsym(library, name) : NULL;
}

void *first_copy_find(const char *name) {
    void *first = dlopen(AGENT_SONAME, RTLD_NOW | RTLD_NOLOAD);
    if (!first)
        return find_in_load_order(name);
    void *symbol = dlsym(first, name);
    dlclose(first);
    return symbol;
}
