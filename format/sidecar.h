/* The sidecar's wire format: what jitdump cannot say. docs/formats.md describes each record.
 *
 * It is framed like a jitdump. Payloads are unsigned LEB128 numbers and terminated strings. */
#pragma once

#include "jitdump.h"

#define SIDECAR_MAGIC 0x4a564d73U /* "JVMs" */
#define SIDECAR_VERSION 1U

enum sidecar_stop_reason {
    SIDECAR_RUNNING = 0, /* or killed */
    SIDECAR_EXITED = 1,
    SIDECAR_DETACHED = 2,
    SIDECAR_LIMIT = 3,
    SIDECAR_WRITE_FAILED = 4,
};

/* Follows the common header. It is overwritten in place, because on a full disk no record can be appended. */
struct sidecar_state {
    uint64_t stop_time;
    uint32_t stop_reason;
    uint32_t reserved;
};

enum sidecar_record_id {
    SIDECAR_FACT = 1,
    SIDECAR_CLASS = 2,
    SIDECAR_METHOD = 3,
    SIDECAR_INLINES = 4,
    SIDECAR_UNLOAD = 5,
    SIDECAR_THREAD = 6,
    SIDECAR_GAP = 7,
    SIDECAR_EVENT = 8,
};

#define SIDECAR_FACT_VERSION "version"
#define SIDECAR_FACT_FRAME_POINTERS "frame_pointers" /* "yes" or "no" */
#define SIDECAR_FACT_COARSE_THROUGH "coarse_through" /* a code index, in decimal */

enum { SIDECAR_MAX_INLINE_DEPTH = 1024 };
