/* Builds a small JVM's files, and a recording of it with x86-64 stack copies. */
#pragma once

#include <fcntl.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "tests/unit/jitdump_builder.h"
#include "tests/unit/recording_builder.h"

/* Where the code is. Each piece has 64 bytes, and a call that returns to AFTER_CALL. */
enum { LEAF = 0x1000, MIDDLE = 0x1100, STUB = 0x1200, ADAPTER = 0x1300, INTERPRETER = 0x1400, BARE = 0x1500 };
enum { AFTER_CALL = 0x25, STACK = 0x70000, METHOD = 0x50, BYTECODES = 0x60 };

/* In the order of perf's numbers. */
struct registers {
    uint64_t rbx, rbp, rsp, rip, r13;
};

static inline void save_file(const char *folder, const char *name, const struct buffer *bytes) {
    AUTO_FREE char *path = must_format("%s/%s", folder, name);
    unlink(path);
    if (!bytes)
        return;
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT, 0600);
    struct error error;
    if (!file_write_all(fd, path, bytes->data, bytes->size, &error))
        abort();
}

static inline void save_jvm_with_rules(const char *folder) {
    static const char *const names[] = {"p.A.leaf()", "p.A.middle()", "stub", "adapter", "Interpreter", "p.A.bare()"};
    AUTO(buffer) struct buffer dump = {0}, sidecar = {0};
    put_header(&dump, 10, 1);
    for (size_t i = 0; i < ARRAY_LENGTH(names); i++) {
        put_load(&dump, 1, i + 1, LEAF + 0x100 * i, 64, names[i]);
        buffer_patch(&dump, dump.size - 64 + AFTER_CALL - 5, "\xe8", 1);
    }
    put_sidecar_header(&sidecar, (struct sidecar_state){0});
    /* The first two push rbp at once, and from offset 8 on have frames of 32 and 24 bytes. */
    PUT_NOTE(&sidecar, SIDECAR_RULES, 1, "\1\0\1\10\1\2\20\10\2\40");
    PUT_NOTE(&sidecar, SIDECAR_RULES, 1, "\2\0\1\10\1\2\20\10\2\30");
    PUT_NOTE(&sidecar, SIDECAR_RULES, 1, "\3\0\3\20");
    PUT_NOTE(&sidecar, SIDECAR_RULES, 1, "\4\0\6\0");
    /* p.A.slow has 16 bytecodes: line 7 from the first on, and line 8 from the fifth. */
    PUT_NOTE(&sidecar, SIDECAR_CLASS, 0, "\1Lp/A;\0p/A.java\0");
    PUT_NOTE(&sidecar, SIDECAR_METHOD, 0, "\2\1slow\0()V\0");
    PUT_NOTE(&sidecar, SIDECAR_METHODS, 1, "\2\x50\x60\20\2\0\16\4\20");
    save_file(folder, "jit-10.dump", &dump);
    save_file(folder, "jvm-10.sidecar", &sidecar);
}

static inline struct buffer start_stack_recording(const char *processor) {
    struct buffer out = {0};
    put_recording_attr(&out, (struct perf_event_attr){
                                 .sample_type = SAMPLE_FIELDS | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
                                 .sample_regs_user = 1 << 1 | 1 << 6 | 1 << 7 | 1 << 8 | 1 << 21,
                                 .use_clockid = true,
                             });
    put_processor(&out, processor);
    put_name(&out, 1, 10, 10, "java", true);
    put_mapping(&out, 2, 10, 0x1000, 0x4000, "//anon");
    put_mapping(&out, 3, 10, 0x9000, 0x1000, "/gone/jit-10.dump");
    return out;
}

static inline void put_stack_sample(struct buffer *out, struct registers registers, const void *stack, size_t size) {
    AUTO(buffer) struct buffer body = {0};
    BUFFER_APPEND(&body, uint64_t, registers.rip, PAIR(10, 10), 20, 0, PERF_SAMPLE_REGS_ABI_64);
    buffer_append(&body, &registers, sizeof registers);
    BUFFER_APPEND(&body, uint64_t, size);
    buffer_append(&body, stack, size);
    BUFFER_APPEND(&body, uint64_t, size);
    put_record(out, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, (const uint64_t *)body.data, body.size / 8, NULL, 0);
}

/* leaf, called by the interpreted p.A.slow in line 8, called by middle, called by code with no rules. */
static const struct registers mixed_registers = {.rsp = STACK, .rip = LEAF + 16};
static const uint64_t mixed_stack[] = {
    [2] = STACK + 8 * 12, [3] = INTERPRETER + 1, [4] = BYTECODES + 5,        [9] = METHOD,
    [10] = STACK + 8 * 4, [11] = STACK + 8 * 14, [13] = MIDDLE + AFTER_CALL, [16] = BARE + AFTER_CALL,
};
