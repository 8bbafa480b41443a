/* Address spaces over time. A pid stands for a new process after each fork and exec. */
#pragma once

#include "profile/dump.h"
#include "profile/images.h"

struct mapping {
    struct image *image; /* NULL for anonymous memory, where generated code lives */
    uint64_t file_offset;
};

/* What was missing from a process's samples, for the warnings. */
struct process_gaps {
    uint64_t samples, unnamed, in_gap, coarse, without_frame_pointers, without_rules;
    const struct dump *stopped; /* the dump that `in_gap` is about */
};

struct process {
    uint32_t pid;
    uint32_t number; /* its place in the list */
    uint64_t start_time;
    struct process *earlier; /* with this pid */
    struct process *parent;  /* whose memory it began with */
    bool is_jvm;
    struct history mappings; /* to struct mapping */
    struct history code;     /* to struct dump_code */
    VECTOR(const char *) markers;
    VECTOR(struct dump *) dumps;
    struct map spans; /* to a struct range_map of times, by kind and thread */
    bool has_tried_perf_map;
    struct buffer perf_map_text;
    struct symbols perf_map;
    struct map locations; /* the resolver's cache */
    struct process_gaps gaps;
};

struct processes {
    struct context *context;
    struct map by_pid; /* to the latest */
    VECTOR(struct process *) list;
};

void processes_deinit(struct processes *processes);

/* These three must come in the order of time. */
void processes_fork(struct processes *processes, uint32_t pid, uint32_t parent_pid, uint64_t time);
void processes_exec(struct processes *processes, uint32_t pid, uint64_t time);
void processes_map(struct processes *processes, struct images *images, const struct perf_mapping *mapping,
                   uint64_t time);

/* A pid of which nothing was recorded gets an empty process. */
struct process *processes_find(struct processes *processes, uint32_t pid, uint64_t time);

/* A collection concerns all of a process's threads, and contention only the thread that waits. */
void process_add_span(struct process *process, const struct dump_span *span);
bool process_is_in_span(const struct process *process, enum span_kind kind, uint32_t tid, uint64_t time);

/* Whether the path is that of a jitdump, which a runtime maps to show it to perf. */
bool processes_is_marker(const char *path);
