/* JVMTI has no event for a rename, but the kernel has. So a JVM's name holds until the kernel sees another. */
#include "profile/symbols/threads.h"

#include <stdio.h>

enum { KERNEL_NAME_LENGTH = 15 };

enum change_kind { CHANGE_FORK, CHANGE_RENAME, CHANGE_JVM };

struct change {
    uint64_t time;
    size_t order;
    enum change_kind kind;
    const char *name;
    const char *process_name; /* for CHANGE_JVM */
};

struct thread {
    VECTOR(struct change) changes;
    VECTOR(struct thread_name) names; /* made from the changes when first asked for */
    const char *kernel_name;          /* the latest */
};

void threads_deinit(struct threads *threads) {
    map_for_each (slot, &threads->by_id) {
        struct thread *thread = slot->value.pointer;
        free(thread->changes.items);
        free(thread->names.items);
    }
    map_deinit(&threads->by_id);
}

static struct thread *get_thread(struct threads *threads, uint32_t tid) {
    union map_value *slot = must_insert(&threads->by_id, tid);
    if (!slot->pointer)
        slot->pointer = pool_allocate(&threads->store->memory, sizeof(struct thread));
    return slot->pointer;
}

static void add_change(struct thread *thread, uint64_t time, enum change_kind kind, const char *name,
                       const char *process_name) {
    vector_push(&thread->changes, (struct change){time, thread->changes.count, kind, name, process_name});
    if (kind != CHANGE_JVM)
        thread->kernel_name = name;
}

void threads_fork(struct threads *threads, uint32_t tid, uint32_t parent_tid, uint64_t time) {
    const char *inherited = get_thread(threads, parent_tid)->kernel_name;
    add_change(get_thread(threads, tid), time, CHANGE_FORK, inherited, NULL);
}

void threads_rename(struct threads *threads, uint32_t tid, uint64_t time, const char *name) {
    struct pool *memory = &threads->store->memory;
    add_change(get_thread(threads, tid), time, CHANGE_RENAME, pool_text(memory, pool_add_text(memory, name)), NULL);
}

void threads_add_jvm_name(struct threads *threads, uint32_t pid, uint32_t tid, uint64_t time, const char *name) {
    const char *process_name = get_thread(threads, pid)->kernel_name;
    struct thread *thread = map_get(&threads->by_id, tid).pointer;
    if (thread)
        add_change(thread, time, CHANGE_JVM, name, process_name);
}

static int compare_changes(const void *left, const void *right) {
    const struct change *a = left, *b = right;
    return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->order, b->order);
}

static bool is_cut_from(const char *kernel_name, const char *whole) {
    return !strncmp(kernel_name, whole, KERNEL_NAME_LENGTH);
}

/* perf dates what it finds at its start to 0, so such a name may be newer than the JVM's. The main thread, and on
 * older JDKs every thread, just has the process's name. */
static bool may_be_current(const struct change *jvm, const struct change *kernel) {
    return !kernel || kernel->time || !kernel->name || is_cut_from(kernel->name, jvm->name) ||
           (jvm->process_name && !strcmp(kernel->name, jvm->process_name));
}

static void add_name(struct threads *threads, struct thread *thread, uint32_t tid, uint64_t time,
                     const struct change *kernel, const struct change *jvm) {
    char unknown[16];
    snprintf(unknown, sizeof unknown, ":%d", (int)tid);
    const char *short_text = kernel && kernel->name ? kernel->name : tid ? unknown : "swapper";
    uint32_t kernel_name = frames_named(threads->store, FRAME_MARK, short_text).name;
    uint32_t name = jvm ? frames_named(threads->store, FRAME_MARK, jvm->name).name : kernel_name;
    vector_push(&thread->names, (struct thread_name){time, name, kernel_name, threads->name_count, jvm});
    threads->name_count++;
}

static void make_names(struct threads *threads, struct thread *thread, uint32_t tid) {
    add_name(threads, thread, tid, 0, NULL, NULL);
    vector_sort(&thread->changes, compare_changes);
    const struct change *kernel = NULL, *jvm = NULL;
    vector_for_each (change, &thread->changes) {
        if (change->kind == CHANGE_JVM) {
            jvm = may_be_current(change, kernel) ? change : NULL;
        } else {
            /* HotSpot tells the kernel a new thread's name just after the ThreadStart event. That is no rename. */
            bool is_first_name = jvm && change->kind == CHANGE_RENAME && kernel && kernel->kind == CHANGE_FORK &&
                                 is_cut_from(change->name, jvm->name);
            jvm = is_first_name ? jvm : NULL;
            kernel = change;
        }
        add_name(threads, thread, tid, change->time, kernel, jvm);
    }
}

const struct thread_name *threads_name_at(struct threads *threads, uint32_t tid, uint64_t time) {
    struct thread *thread = get_thread(threads, tid);
    if (!thread->names.count)
        make_names(threads, thread, tid);
    return &thread->names.items[vector_rank(&thread->names, time, time) - 1];
}
