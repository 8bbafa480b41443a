/* Address spaces over time. A pid stands for a new process after each fork and exec. */
#pragma once

#include "profile/symbols/dump_tables.h"
#include "profile/symbols/images.h"

struct mapping {
    struct image *image; /* NULL for anonymous memory, where generated code lives */
    uint64_t file_offset;
};

struct process {
    struct processes *all;
    uint32_t pid;
    uint32_t number; /* its place in the list */
    uint64_t start_time;
    struct process *earlier; /* with this pid */
    struct process *parent;  /* whose memory it began with */
    bool is_jvm;
    const char *jvm_library;         /* the path of its libjvm.so, or NULL */
    struct sample_process described; /* the latest answer of resolver_describe_process */
    struct history mappings;         /* to struct mapping */
    struct history code;             /* to struct dump_code */
    VECTOR(const char *) markers;
    VECTOR(struct dump_index *) dumps;
    bool has_tried_perf_map;
    struct buffer perf_map_text;
    struct symbols perf_map;
    struct map locations; /* the resolver's cache */
};

struct processes {
    struct store *store;
    struct map by_pid; /* to the latest */
    VECTOR(struct process *) list;
    struct dump_tables_in_use tables_in_use;
};

void processes_deinit(struct processes *processes);

/* These three must come in the order of time. */
void processes_fork(struct processes *processes, uint32_t pid, uint32_t parent_pid, uint64_t time);
void processes_exec(struct processes *processes, uint32_t pid, uint64_t time);
void processes_map(struct processes *processes, struct images *images, const struct perf_mapping *mapping,
                   uint64_t time);

/* A pid of which nothing was recorded gets an empty process. */
struct process *processes_find(struct processes *processes, uint32_t pid, uint64_t time);

/* Whether the path is that of a jitdump, which a runtime maps to show it to perf. */
bool processes_is_marker(const char *path);
