/* A sample, as every report sees it. Nothing here tells where it came from.
 *
 * A name is a number for profile_text, which gives one line of valid UTF-8. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum frame_kind {
    FRAME_COMPILED, /* by a JIT compiler */
    FRAME_INLINED,
    FRAME_INTERPRETED,
    FRAME_JVM, /* libjvm.so, and the stubs that it generates */
    FRAME_NATIVE,
    FRAME_KERNEL,
    FRAME_MARK, /* not code: [truncated], or the name of a process or thread */
    FRAME_JAVA, /* a method, of which it is not known how it ran */
    FRAME_KIND_COUNT,
};

enum frame_maker {
    MADE_BY_UNKNOWN, /* or the frame is not of compiled code */
    MADE_BY_JVM,     /* with no compiler, as a native method's wrapper is */
    MADE_BY_C1,
    MADE_BY_C2,
    MADE_BY_JVMCI,
};

/* It has no padding, so it can be compared and hashed as bytes. */
struct frame {
    uint32_t name;      /* pkg.Class.method */
    uint32_t full_name; /* with its parameters, if it is Java */
    uint32_t file;      /* 0, which is "", if it is not known */
    uint32_t line;      /* 0 if it is not known */
    enum frame_kind kind;
    enum frame_maker maker; /* of a compiled frame, and of those inlined into it */
    uint32_t is_elsewhere;  /* 1 if `file` may not be the method's own, as for the body of a Kotlin inline fun */
};

struct frame_list {
    const struct frame *items; /* outermost first */
    size_t count;
};

/* One step of a stack: a frame, and those inlined into it there. It lasts as long as the profile. */
struct place {
    struct frame_list frames;
    uint32_t number; /* small, and unique in the profile, so that a report can keep a table by it */
    bool is_named;
};

struct stack {
    const struct place *const *places; /* leaf first */
    size_t depth;                      /* at least 1 */
    bool is_whole;                     /* it is not known to lack callers */
};

/* One thing that was measured. */
struct sample_event {
    const char *name;      /* as --event takes it, such as "cpu-clock" */
    const char *quantity;  /* what a weight is an amount of, such as "cpu" */
    const char *unit;      /* of a weight: "nanoseconds", "bytes" or "count" */
    bool counts_weight;    /* its samples differ so much in weight that their number says little */
    bool is_cpu;           /* it, or its whole, is the one that measures CPU time */
    bool is_snapshot;      /* it tells what is there at the end, so a later one of a process replaces an earlier */
    uint64_t sample_count; /* of those that are stored; a stored wait stands for any number */
    size_t pack_count;     /* of the packs that have it or one of its parts */
    /* The index of the event that it counts as: its own, unless it is the part of another, for one kind of core or
     * with other modifiers. */
    size_t whole;
};

/* The `whole` of the event that stands for all CPU events of a profile, and is in no list of events. */
#define SAMPLE_ALL_CPU SIZE_MAX

/* Whether a visitor of `wanted`, which may be NULL, must be shown the samples of `event`. */
static inline bool sample_event_covers(const struct sample_event *wanted, const struct sample_event *event) {
    return !wanted || (wanted->whole == SAMPLE_ALL_CPU ? event->is_cpu : event->whole == wanted->whole);
}

/* The range of some sampling intervals, in nanoseconds. A zeroed struct has none. */
struct sample_intervals {
    uint64_t shortest, longest;
};

/* 0 is an interval that is not known. */
static inline void sample_intervals_add(struct sample_intervals *intervals, uint64_t interval) {
    if (interval && (!intervals->shortest || interval < intervals->shortest))
        intervals->shortest = interval;
    if (interval > intervals->longest)
        intervals->longest = interval;
}

/* By more than 2%, which makes numbers of samples a wrong measure of time. */
static inline bool sample_intervals_differ(struct sample_intervals intervals) {
    return intervals.longest - intervals.shortest > intervals.shortest / 50;
}

struct sample_process {
    uint32_t id, name;
    uint32_t number;    /* tells apart the processes that had the same id */
    uint32_t title;     /* "pkg.Main (PID)" or "app.jar (PID)"; where `main_name` is 0, "NAME (PID)" */
    uint32_t program;   /* the title without the pid */
    uint32_t main_name; /* a JVM's main class or jar, with any module or folder; 0 if it is not known */
    bool is_jvm;
};

struct sample_thread {
    uint32_t id, name;
};

#define SAMPLE_UNKNOWN_CPU UINT32_MAX

struct sample {
    uint64_t time; /* in nanoseconds, on the recording's clock; UINT64_MAX if it is not known */
    struct sample_process process;
    struct sample_thread thread;
    uint32_t cpu;
    uint32_t interval; /* for cycles, the nanoseconds between samples that perf aimed at; 0 if that is not known */
    const struct sample_event *event;
    uint64_t weight;
    struct stack stack;
};

/* Is shown the samples of a profile, in no particular order. A sample lasts only for the call. */
struct sample_visitor {
    /* Sees a sample that has no stack yet, which saves building those that are not needed. NULL wants all. */
    bool (*wants)(void *argument, const struct sample *sample);
    void (*visit)(void *argument, const struct sample *sample);
    void *argument;
    const struct sample_event *event; /* if it is set, samples that it does not cover may be left out */
    bool prefers_stack_order; /* a source that can should put like stacks together, and not keep its usual order */
};

static inline struct frame frame_mark(uint32_t name) {
    return (struct frame){.name = name, .full_name = name, .kind = FRAME_MARK};
}

static inline bool frame_is_method(const struct frame *frame) {
    return frame->kind <= FRAME_INTERPRETED || frame->kind == FRAME_JAVA;
}

/* The frame "Interpreter". A method that is known always has a file. */
static inline bool frame_is_unnamed_interpreted(const struct frame *frame) {
    return frame->kind == FRAME_INTERPRETED && !frame->file;
}

/* What follows its name in folded stacks, by which flamegraph.pl colours it. */
static inline const char *frame_suffix(const struct frame *frame) {
    if (frame->kind == FRAME_INLINED)
        return "_[i]";
    if (frame->kind == FRAME_KERNEL)
        return "_[k]";
    return frame_is_method(frame) ? "_[j]" : "";
}
