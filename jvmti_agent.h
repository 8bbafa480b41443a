/* The agent's output files: folder, header, marker and atomic appends. Nothing here calls JVMTI or prints.
 *
 * Every function but init and deinit may be called from any thread at any time, also at a safepoint. */
#pragma once

#include <pthread.h>
#include <stdint.h>
#include <sys/uio.h>

#include "base/buffer.h"
#include "base/error.h"
#include "format/sidecar.h"

enum output_id { OUTPUT_DUMP, OUTPUT_SIDECAR, OUTPUT_PERFMAP, OUTPUT_COUNT };

enum output_result {
    OUTPUT_WRITTEN,
    OUTPUT_FAILED, /* a later append may work, as when a full disk frees up */
    OUTPUT_LIMIT,  /* maxsize= or ulimit -f is reached */
    OUTPUT_CLOSED,
};

struct output_file {
    int fd;        /* -1 if the file is not open */
    uint64_t size; /* up to the end of the last whole record */
    char *path;
};

struct jvmti_agent {
    pthread_mutex_t lock; /* never held across a call into the JVM */
    struct output_file files[OUTPUT_COUNT];
    char *folder;
    void *marker;
    uint64_t max_size;      /* of all files together */
    uint64_t max_file_size; /* RLIMIT_FSIZE */
    uint64_t start_time;    /* the earliest date that a record may carry */
    uint64_t extra_size;
    struct sidecar_state state;
    uint32_t pid;
    bool counts_cycles; /* JITDUMP_USE_ARCH_TIMESTAMP */
};

/* Creates a new folder under `dir`, or under the default if that is NULL, and the dump and sidecar in it. A `max_size`
 * of 0 is the default. After a failure no file is left, and deinit is not needed. */
bool jvmti_agent_init(struct jvmti_agent *output, const char *dir, uint64_t max_size, struct error *error);
void jvmti_agent_deinit(struct jvmti_agent *output);

/* Shows the dump to perf. Call it before the first append. The dump is valid even if this fails. */
bool jvmti_agent_map_marker(struct jvmti_agent *output, struct error *error);

/* Opens /tmp/perf-PID.map, empty, unless it is a link or another user's. */
bool jvmti_agent_open_perfmap(struct jvmti_agent *output, struct error *error);

/* The time, on the clock that the dump's header declares. */
uint64_t jvmti_agent_now(const struct jvmti_agent *output);

/* Appends the parts in one write: all of them, or none. The error is set for OUTPUT_FAILED and OUTPUT_LIMIT. */
enum output_result jvmti_agent_append(struct jvmti_agent *output, enum output_id id, const struct iovec *parts,
                                      int count, struct error *error);

/* Appends sidecar records that code does not depend on. They get half of the size limits at most, so that a flood of
 * them cannot crowd out code. */
enum output_result jvmti_agent_append_extra(struct jvmti_agent *output, const struct buffer *records,
                                            struct error *error);

/* Adds a fact about the JVM to the sidecar, if there is room. */
void jvmti_agent_append_fact(struct jvmti_agent *output, const char *name, const char *value);

/* Notes in the sidecar that the files lack code from this time on, unless they already do. */
void jvmti_agent_begin_gap(struct jvmti_agent *output, enum sidecar_stop_reason reason, uint64_t time);

/* Notes that all live code is in the files again. */
void jvmti_agent_end_gap(struct jvmti_agent *output);

/* Replaces bytes that were appended before. This takes no new space, so it works on most full disks. */
bool jvmti_agent_overwrite(struct jvmti_agent *output, enum output_id id, uint64_t offset, const void *data,
                           size_t size);

/* Ends the dump, closes the files and unmaps the marker. Later appends give OUTPUT_CLOSED. */
void jvmti_agent_close(struct jvmti_agent *output, enum sidecar_stop_reason reason);
