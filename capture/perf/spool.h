/* Keeps what perf sends through its pipe, compressed, in a file that readers can use at any moment. */
#pragma once

#include "capture/perf/family.h"
#include "capture/perf/gate.h"
#include "capture/perf/held_files.h"
#include "format/perf_packer.h"

/* A zeroed struct may be given to spool_deinit. */
struct spool {
    const struct gate *gate;
    struct held_files *held;
    struct family family;
    struct buffer input;           /* what is not yet in the file */
    struct buffer header;          /* perf's opening records */
    struct perf_file file;         /* as those describe it; it has no events until they are complete */
    struct buffer kernel_mappings; /* which perf tells of only at its start */
    struct perf_packer packer;
    struct perf_packer earlier; /* the file before, while it still takes samples */
    uint64_t turn_time;         /* those from before this */
};

/* Borrows the gate and the held files. Only the family's records are kept. */
void spool_init(struct spool *spool, const struct gate *gate, struct held_files *held, struct family family);
void spool_deinit(struct spool *spool);

/* Takes what can be read from the pipe at once. Returns how many bytes that was, 0 at its end, or -1 if none. */
ssize_t spool_receive(struct spool *spool, int pipe);

static inline bool spool_has_header(const struct spool *spool) {
    return spool->file.events.count;
}

/* Once it has the header: starts the file, with a snapshot of this process, or with 0 of all. Until then, records
 * wait in memory. It borrows the descriptor and its name. */
bool spool_begin(struct spool *spool, int fd, const char *name, pid_t pid, struct error *error);

/* Goes on in another file, which can be read on its own, and sets `time` to when. Samples from before then, which perf
 * has yet to send, go to the present file until spool_end_earlier or the next turn. */
bool spool_turn(struct spool *spool, int fd, const char *name, uint64_t *time, struct error *error);
bool spool_end_earlier(struct spool *spool, struct error *error);

/* Moves the records that are whole to the file. Unless it `flushes`, the last may stay with the compressor. */
bool spool_write(struct spool *spool, bool flushes, struct error *error);
