/* Builds jitdumps and sidecars for tests. */
#pragma once

#include "format/records.h"
#include "format/sidecar.h"

static inline void put_header(struct buffer *out, uint32_t pid, uint64_t time) {
    struct jitdump_header header = {JITDUMP_MAGIC, 1, sizeof header, 62, 0, pid, time, 0};
    buffer_append(out, &header, sizeof header);
}

static inline void put_load(struct buffer *out, uint64_t time, uint64_t index, uint64_t address, uint64_t size,
                            const char *name) {
    size_t offset = record_begin(out, JIT_CODE_LOAD, time);
    buffer_append(out, &(struct jitdump_load){1, 1, address, address, size, index}, sizeof(struct jitdump_load));
    buffer_append_string(out, name);
    while (size--)
        buffer_append_byte(out, 0x90);
    record_end(out, offset, 0);
}

static inline void put_move(struct buffer *out, uint64_t time, uint64_t index, uint64_t from, uint64_t to,
                            uint64_t size) {
    size_t offset = record_begin(out, JIT_CODE_MOVE, time);
    buffer_append(out, &(struct jitdump_move){1, 1, to, from, to, size, index}, sizeof(struct jitdump_move));
    record_end(out, offset, 0);
}

/* Line 7 of a.js from the address on, and line 9 from four bytes later. */
static inline void put_debug(struct buffer *out, uint64_t address) {
    size_t offset = record_begin(out, JIT_CODE_DEBUG_INFO, 0);
    buffer_append(out, &(struct jitdump_debug_info){address, 2}, sizeof(struct jitdump_debug_info));
    buffer_append(out, &(struct jitdump_debug_row){address, 7, 0}, sizeof(struct jitdump_debug_row));
    buffer_append_string(out, "a.js");
    buffer_append(out, &(struct jitdump_debug_row){address + 4, 9, 0}, sizeof(struct jitdump_debug_row));
    buffer_append_string(out, "\xff");
    record_end(out, offset, 0);
}

static inline void put_sidecar_header(struct buffer *out, struct sidecar_state state) {
    buffer_append(out, &(struct jitdump_header){SIDECAR_MAGIC, 1, 56, 62, 0, 10, 1, 0}, 40);
    buffer_append(out, &state, sizeof state);
}

/* The payload is a string literal, so it can hold zeros. */
#define PUT_NOTE(out, id, time, payload) put_note(out, id, time, payload, sizeof(payload) - 1)

static inline void put_note(struct buffer *out, uint32_t id, uint64_t time, const char *payload, size_t size) {
    size_t offset = record_begin(out, id, time);
    buffer_append(out, payload, size);
    record_end(out, offset, 0);
}
