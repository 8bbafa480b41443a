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
    uint16_t write_error; /* errno of the last write, or 0 if that worked; ENOMEM for a memory limit, EFBIG for a size
                             limit */
    uint16_t renewals;    /* how many pairs of files came before this one */
};

struct sidecar_header {
    struct jitdump_header common;
    struct sidecar_state state;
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
    SIDECAR_RULES = 9, /* "frames" in the manual and in listings */
    SIDECAR_METHODS = 10,
    SIDECAR_VACATED = 11,
    SIDECAR_COMPILERS = 20,
    SIDECAR_RENAMES = 21,
    SIDECAR_NAMES_END = 22,
    SIDECAR_PAUSES = 23,
    SIDECAR_SAMPLING = 30,
    SIDECAR_STACKS = 31,
    SIDECAR_TICK = 32,
    SIDECAR_HOLDERS = 33,
    SIDECAR_ALLOCATIONS = 34,
    SIDECAR_SURVIVORS = 35,
    SIDECAR_NOTICE = 36,
};

enum { SIDECAR_THREAD_LIFELONG = 1 }; /* after the name in a thread record */

/* How to find the caller of generated code. The return address is just below the caller's stack pointer. */
enum sidecar_rule {
    SIDECAR_RULE_UNKNOWN = 0,
    /* The caller's stack pointer is this one plus the size, and the frame pointer is unchanged. On arm64, so is the
     * link register, which holds the return address. */
    SIDECAR_RULE_STACK = 1,
    SIDECAR_RULE_STACK_SAVED = 2,   /* the same sum, with the caller's frame pointer saved below the return address */
    SIDECAR_RULE_AT_CALLS = 3,      /* as the one before, but only where this code has called other code */
    SIDECAR_RULE_FRAME_POINTER = 4, /* the frame pointer points to the saved one */
    SIDECAR_RULE_INTERPRETER = 5,
    /* Only for a leaf on x86-64: the return address is at rsp, and the caller's stack pointer in r13. */
    SIDECAR_RULE_ADAPTER = 6,
};

#define SIDECAR_FACT_VERSION "version"
#define SIDECAR_FACT_MAIN "main"                     /* see format/main_name.h */
#define SIDECAR_FACT_ATTACHED "attached"             /* "yes"; nothing is named before its timestamp */
#define SIDECAR_FACT_FRAME_POINTERS "frame_pointers" /* "yes" or "no" */
#define SIDECAR_FACT_COARSE_THROUGH "coarse_through" /* a code index, in decimal */
#define SIDECAR_ALL_CODE "18446744073709551615"      /* the highest */

enum { SIDECAR_MAX_INLINE_DEPTH = 1024 };
