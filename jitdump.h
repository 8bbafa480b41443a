/* The jitdump wire format, after Linux's jitdump specification, revision 2. Shared by the writer and the reader.
 *
 * A file is a header and then records, in the byte order of the machine that wrote it, with no alignment. */
#pragma once

#include <stdint.h>

#define JITDUMP_MAGIC 0x4a695444U /* "JiTD" */
#define JITDUMP_VERSION 1U

/* Timestamps count processor cycles (the TSC), not CLOCK_MONOTONIC nanoseconds. */
#define JITDUMP_FLAG_ARCH_TIMESTAMP 1U

struct jitdump_header {
    uint32_t magic;
    uint32_t version;
    uint32_t total_size; /* of this header; perf 6.1 cannot read a longer one */
    uint32_t elf_mach;
    uint32_t reserved;
    uint32_t pid;
    uint64_t timestamp;
    uint64_t flags;
};

enum jitdump_record_id {
    JIT_CODE_LOAD = 0,
    JIT_CODE_MOVE = 1,
    JIT_CODE_DEBUG_INFO = 2,
    JIT_CODE_CLOSE = 3, /* no payload; perf reads nothing after it */
    JIT_CODE_UNWINDING_INFO = 4,
};

/* Opens every record. The payloads below follow it directly. */
struct jitdump_prefix {
    uint32_t id;
    uint32_t total_size; /* with this prefix */
    uint64_t timestamp;
};

/* Then a terminated name, then the code. perf takes the code from the record's end, so no padding may follow it. */
struct jitdump_load {
    uint32_t pid;
    uint32_t tid;
    uint64_t vma;
    uint64_t code_addr;
    uint64_t code_size;
    uint64_t code_index;
};

struct jitdump_move {
    uint32_t pid;
    uint32_t tid;
    uint64_t vma;
    uint64_t old_code_addr;
    uint64_t new_code_addr;
    uint64_t code_size;
    uint64_t code_index;
};

/* Then nr_entry rows. It describes the next load record. */
struct jitdump_debug_info {
    uint64_t code_addr;
    uint64_t nr_entry;
};

/* Then a terminated file name; "\xff" repeats that of the row before. A row holds up to the next row's address. */
struct jitdump_debug_row {
    uint64_t code_addr;
    uint32_t line;
    uint32_t discriminator;
};

/* Then unwinding_size bytes: .eh_frame, and last .eh_frame_hdr. It describes the next load record. */
struct jitdump_unwinding_info {
    uint64_t unwinding_size;
    uint64_t eh_frame_hdr_size;
    uint64_t mapped_size;
};

_Static_assert(sizeof(struct jitdump_header) == 40 && sizeof(struct jitdump_prefix) == 16, "structs match the wire");
