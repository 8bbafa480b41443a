/* All of HotSpot's JVMTI environments share one table of functions, in libjvm.so's data. Two of its entries are
 * replaced with functions that pass the call on unchanged. The library is never unloaded, so a thread may stay in them
 * for any time. */
#include "agent/hotspot/redefine_hook.h"

#include <link.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "base/cleanup.h"

typedef jvmtiError JNICALL redefine_function(jvmtiEnv *jvmti, jint count, const jvmtiClassDefinition *definitions);
typedef jvmtiError JNICALL retransform_function(jvmtiEnv *jvmti, jint count, const jclass *classes);

struct entry {
    void *_Atomic *place; /* NULL unless calls come through the hook */
    void *_Atomic next;
};

static struct entry redefine_entry, retransform_entry;
static const struct redefine_listener *_Atomic listening;
static atomic_size_t calls;

static jvmtiError JNICALL redefine(jvmtiEnv *jvmti, jint count, const jvmtiClassDefinition *definitions) {
    const struct redefine_listener *listener = listening;
    redefine_function *next = (redefine_function *)redefine_entry.next;
    if (!definitions)
        return next(jvmti, count, definitions);
    uint64_t token = listener->begin();
    calls++;
    for (jint i = 0; i < count; i++)
        listener->will_redefine(definitions[i].klass);
    jvmtiError error = next(jvmti, count, definitions);
    calls--;
    for (jint i = 0; !error && i < count; i++)
        listener->redefined(token, definitions[i].klass);
    listener->end(token);
    return error;
}

static jvmtiError JNICALL retransform(jvmtiEnv *jvmti, jint count, const jclass *classes) {
    const struct redefine_listener *listener = listening;
    retransform_function *next = (retransform_function *)retransform_entry.next;
    if (!classes)
        return next(jvmti, count, classes);
    uint64_t token = listener->begin();
    calls++;
    for (jint i = 0; i < count; i++)
        listener->will_redefine(classes[i]);
    jvmtiError error = next(jvmti, count, classes);
    calls--;
    for (jint i = 0; !error && i < count; i++)
        listener->redefined(token, classes[i]);
    listener->end(token);
    return error;
}

static int holds_as_writable(struct dl_phdr_info *library, UNUSED size_t size, void *address) {
    bool is_writable = false;
    for (size_t i = 0; i < library->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &library->dlpi_phdr[i];
        if ((uintptr_t)address - library->dlpi_addr - segment->p_vaddr >= segment->p_memsz)
            continue;
        if (segment->p_type == PT_GNU_RELRO)
            return false;
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_W)
            is_writable = true;
    }
    return is_writable;
}

static void install(struct entry *entry, const void *address, void *hook) {
    void *_Atomic *place = (void *_Atomic *)(uintptr_t)address;
    if (entry->place || !dl_iterate_phdr(holds_as_writable, (void *)place))
        return;
    void *next = *place;
    if (next != hook) /* another tool may have put it back, as it left */
        entry->next = next;
    if (atomic_compare_exchange_strong(place, &next, hook))
        entry->place = place;
}

static void withdraw(struct entry *entry, void *hook) {
    if (!entry->place)
        return;
    if (atomic_compare_exchange_strong(entry->place, &hook, entry->next))
        entry->place = NULL;
}

void redefine_hook_install(jvmtiEnv *jvmti, const struct redefine_listener *listener) {
    listening = listener;
    install(&redefine_entry, (const void *)&(*jvmti)->RedefineClasses, (void *)redefine);
    install(&retransform_entry, (const void *)&(*jvmti)->RetransformClasses, (void *)retransform);
}

size_t redefine_hook_calls(void) {
    return calls;
}

void redefine_hook_remove(void) {
    withdraw(&redefine_entry, (void *)redefine);
    withdraw(&retransform_entry, (void *)retransform);
}
