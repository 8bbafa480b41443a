/* The agent may not have heard of a rename, so a JVM's name holds only until the kernel sees another. */
#include "profile/symbols/threads.h"

#include <stdio.h>

enum { KERNEL_NAME_LENGTH = 15 };

enum change_kind { CHANGE_FORK, CHANGE_RENAME, CHANGE_JVM };

struct change {
    uint64_t time;
    size_t order;
    enum change_kind kind;
    const char *name;
    const char *process_name;    /* for CHANGE_JVM */
    enum jvm_name_origin origin; /* likewise */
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

void threads_add(struct threads *threads, uint32_t tid) {
    get_thread(threads, tid);
}

static void add_kernel_change(struct thread *thread, uint64_t time, enum change_kind kind, const char *name) {
    vector_push(&thread->changes,
                (struct change){.time = time, .order = thread->changes.count, .kind = kind, .name = name});
    thread->kernel_name = name;
}

void threads_fork(struct threads *threads, uint32_t tid, uint32_t parent_tid, uint64_t time) {
    const char *inherited = get_thread(threads, parent_tid)->kernel_name;
    add_kernel_change(get_thread(threads, tid), time, CHANGE_FORK, inherited);
}

void threads_rename(struct threads *threads, uint32_t tid, uint64_t time, const char *name) {
    struct pool *memory = &threads->store->memory;
    add_kernel_change(get_thread(threads, tid), time, CHANGE_RENAME, pool_text(memory, pool_add_text(memory, name)));
}

void threads_add_jvm_name(struct threads *threads, uint32_t pid, uint32_t tid, struct jvm_name name) {
    const char *process_name = get_thread(threads, pid)->kernel_name;
    struct thread *thread = map_get(&threads->by_id, tid).pointer;
    if (thread)
        vector_push(&thread->changes, (struct change){name.time, thread->changes.count, CHANGE_JVM, name.text,
                                                      process_name, name.origin});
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
    if (!jvm->name)
        return false;
    if (jvm->origin == JVM_NAME_GIVEN || jvm->origin == JVM_NAME_OWN_CHOICE)
        return true;
    if (!kernel || !kernel->name || is_cut_from(kernel->name, jvm->name))
        return true;
    if (jvm->process_name && !strcmp(kernel->name, jvm->process_name))
        return true;
    return jvm->origin == JVM_NAME_LIFELONG ? kernel->kind == CHANGE_FORK : kernel->time != 0;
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

/* How many of the changes directly before this one of the JVM's are of a time when the thread had its name already. */
static size_t count_foreseen(const struct thread *thread, const struct change *jvm) {
    size_t index = (size_t)(jvm - thread->changes.items);
    if (!index)
        return 0;
    if (jvm->origin == JVM_NAME_OWN_CHOICE) {
        const struct change *before = jvm - 1;
        bool is_cut_short = !thread->names.items[index].is_from_jvm;
        return is_cut_short && before->kind == CHANGE_RENAME && before->time && is_cut_from(before->name, jvm->name);
    }
    if (jvm->origin != JVM_NAME_LIFELONG)
        return 0;
    size_t first = index;
    while (first && thread->changes.items[first - 1].kind != CHANGE_JVM) {
        first--;
        if (thread->changes.items[first].kind == CHANGE_FORK)
            break;
    }
    return index - first;
}

/* Gives the last name to so many before it. */
static void date_back(struct thread *thread, size_t count) {
    struct thread_name *last = &thread->names.items[thread->names.count - 1];
    for (struct thread_name *earlier = last - count; earlier < last; earlier++) {
        earlier->name = last->name;
        earlier->is_from_jvm = true;
    }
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
        if (change == jvm)
            date_back(thread, count_foreseen(thread, jvm));
    }
}

const struct thread_name *threads_name_at(struct threads *threads, uint32_t tid, uint64_t time) {
    struct thread *thread = get_thread(threads, tid);
    if (!thread->names.count)
        make_names(threads, thread, tid);
    return &thread->names.items[vector_rank(&thread->names, time, time) - 1];
}
