/* Writes records to a file in one zstd stream, framed as "perf record -z" frames it. */
#pragma once

#include <zstd.h>

#include "base/buffer.h"
#include "base/error.h"

/* A zeroed struct may be given to perf_packer_deinit. */
struct perf_packer {
    int fd;
    const char *name;
    ZSTD_CCtx *zstd;
    struct buffer records; /* append to these */
    struct buffer packed;
    bool holds_back; /* zstd may have records that are not yet in the file */
};

/* Borrows the descriptor and its name. */
void perf_packer_init(struct perf_packer *packer, int fd, const char *name);
void perf_packer_deinit(struct perf_packer *packer);

/* Compresses the records. With `flushes`, all so far can be read from the file afterwards. */
bool perf_packer_write(struct perf_packer *packer, bool flushes, struct error *error);
