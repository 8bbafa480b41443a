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

enum agent_file_id { AGENT_FILE_DUMP, AGENT_FILE_SIDECAR, AGENT_FILE_PERFMAP, AGENT_FILE_COUNT };

enum append_result {
    APPEND_WRITTEN,
    APPEND_FAILED, /* a later append may work, as when a full disk frees up */
    APPEND_LIMIT,  /* maxsize= or ulimit -f is reached */
    APPEND_CLOSED,
};

struct agent_file {
    int fd;        /* -1 if the file is not open */
    uint64_t size; /* up to the end of the last whole record */
    char *path;
    uint64_t trimmed;   /* the records before this offset have been freed */
    uint64_t allowance; /* what may be written before the free space is measured again */
};

/* The members are private. */
struct agent_files {
    pthread_mutex_t lock; /* never held across a call into the JVM */
    struct agent_file by_id[AGENT_FILE_COUNT];
    char *folder;
    void *marker;
    uint64_t max_size;      /* of all files together */
    uint64_t max_file_size; /* RLIMIT_FSIZE */
    uint64_t start_time;
    uint64_t extra_size;
    uint64_t readers;   /* the seats of the recorders for which the files are trimmed */
    uint64_t next_trim; /* when the dump and the sidecar have this size together */
    bool is_space_short;
    int64_t clock_offset; /* of the time namespace */
    struct sidecar_state state;
    uint32_t pid;
    bool counts_cycles; /* JITDUMP_USE_ARCH_TIMESTAMP */
};

/* Creates a new folder under `dir`, or under the default if that is NULL, and the dump and sidecar in it. A `max_size`
 * of 0 is the default. After a failure no file is left, and deinit is not needed. */
bool agent_files_init(struct agent_files *files, const char *dir, uint64_t max_size, struct error *error);
void agent_files_deinit(struct agent_files *files);

/* Shows the dump to perf. Call it before the first append. The dump is valid even if this fails. */
bool agent_files_map_marker(struct agent_files *files, struct error *error);

/* Opens /tmp/perf-PID.map, empty, unless it is a link or another user's. */
bool agent_files_open_perfmap(struct agent_files *files, struct error *error);

/* These do not change once the marker is mapped. */
const char *agent_files_folder(const struct agent_files *files);
const char *agent_files_dump_path(const struct agent_files *files);
uint32_t agent_files_pid(const struct agent_files *files);
uint64_t agent_files_max_size(const struct agent_files *files);
uint64_t agent_files_start_time(const struct agent_files *files); /* the earliest date that a record may carry */

/* The time, on the clock that the dump's header declares, as the kernel reads it. */
uint64_t agent_files_now(const struct agent_files *files);

/* Appends the parts in one write: all of them, or none. It fails rather than take the last of the file system, or of
 * the memory limit (base/free_space.h). The error is set for APPEND_FAILED and APPEND_LIMIT. */
enum append_result agent_files_append(struct agent_files *files, enum agent_file_id id, const struct iovec *parts,
                                      int count, struct error *error);

/* Appends sidecar records that code does not depend on. They get half of the size limits at most, so that a flood of
 * them cannot crowd out code. */
enum append_result agent_files_append_extra(struct agent_files *files, const struct buffer *records,
                                            struct error *error);

/* Whether a good deal more could be appended. */
bool agent_files_have_space(struct agent_files *files);

/* Adds a fact about the JVM to the sidecar, if there is room. */
void agent_files_append_fact(struct agent_files *files, const char *name, const char *value);

/* Notes in the sidecar that the files lack code from this time on, unless they already do. */
void agent_files_begin_gap(struct agent_files *files, enum sidecar_stop_reason reason, uint64_t time);

/* Notes that all live code is in the files again. */
void agent_files_end_gap(struct agent_files *files);

/* Replaces bytes that were appended before. This takes no new space, so it works on most full disks. */
bool agent_files_overwrite(struct agent_files *files, enum agent_file_id id, uint64_t offset, const void *data,
                           size_t size);

/* From now on, frees what the recorders in these seats have copied (format/agent_trim.h); with none, nothing. Returns
 * whether the present files have been trimmed, so that they are of no use to a new reader. */
bool agent_files_set_readers(struct agent_files *files, uint64_t seats);

/* For a thread that is about to write much, holds no lock, and is not one of the program's: waits until the readers
 * have nearly caught up. After two seconds, what a slow reader has not copied is freed all the same. */
void agent_files_await_readers(struct agent_files *files);

/* The same before a renewal, as a reader that holds the old files open keeps their space in use. */
void agent_files_await_renewal(struct agent_files *files);

/* Puts a dump and a sidecar with no records in the place of the present ones, which stay whole for whoever has them
 * open. After a failure, records go where they went before. */
bool agent_files_renew(struct agent_files *files);

/* Ends the dump, closes the files and unmaps the marker. Later appends give APPEND_CLOSED. */
void agent_files_close(struct agent_files *files, enum sidecar_stop_reason reason);
