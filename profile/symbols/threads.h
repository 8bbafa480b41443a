/* The name that each thread had at each time: the JVM's whole name for it where that is sure, else the kernel's. */
#pragma once

#include "profile/frames.h"

struct thread_name {
    uint64_t time;
    uint32_t name, kernel_name; /* among the store's strings */
    uint32_t number;            /* unique, and less than `name_count` */
    bool is_from_jvm;
};

/* What the JVM says that a thread was called, from that time. */
struct jvm_name {
    uint64_t time;
    const char *text; /* NULL if it no longer knows */
    enum jvm_name_origin {
        JVM_NAME_FOUND,     /* at the thread's start, or later */
        JVM_NAME_LIFELONG,  /* also before that time */
        JVM_NAME_GIVEN,     /* by another thread */
        JVM_NAME_OWN_CHOICE /* the thread has just told the kernel, if this JDK does that */
    } origin;
};

struct threads {
    struct store *store;
    struct map by_id; /* to struct thread */
    uint32_t name_count;
};

void threads_deinit(struct threads *threads);

/* The kernel's events, in the order of time. */
void threads_fork(struct threads *threads, uint32_t tid, uint32_t parent_tid, uint64_t time);
void threads_rename(struct threads *threads, uint32_t tid, uint64_t time, const char *name);

/* For a thread that has samples although the kernel may not have told of it. */
void threads_add(struct threads *threads, uint32_t tid);

/* After all of the kernel's events. The text is borrowed. */
void threads_add_jvm_name(struct threads *threads, uint32_t pid, uint32_t tid, struct jvm_name name);

/* Nothing may be added after this. The result lasts as long as `threads`. */
const struct thread_name *threads_name_at(struct threads *threads, uint32_t tid, uint64_t time);
