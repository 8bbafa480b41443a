/* HotSpot gives, for each pc, the stack of inlined methods and bytecode indexes, innermost first.
 *
 * A pc marks the end of its range: an address belongs to the first entry whose pc is at or after it. So a range
 * starts at the previous pc + 1, which gives a return address the line of its call. */
#include "agent/lines.h"

#include <jvmticmlr.h>

#include "format/records.h"

/* The debug-info record that is being built. */
struct rows {
    struct buffer *out;
    size_t offset;
    uint64_t count;
    struct source_position last;
    size_t last_path_size;
};

void lines_writer_deinit(struct lines_writer *writer) {
    buffer_deinit(&writer->frames);
}

static const jvmtiCompiledMethodLoadInlineRecord *find_scopes(const void *compile_info) {
    const jvmtiCompiledMethodLoadRecordHeader *record = compile_info;
    while (record && record->kind != JVMTI_CMLR_INLINE_INFO)
        record = record->next;
    return (const jvmtiCompiledMethodLoadInlineRecord *)record;
}

/* How many outer frames two entries have in common. */
static size_t shared_depth(const PCStackInfo *a, const PCStackInfo *b) {
    jint i = a->numstackframes - 1, j = b->numstackframes - 1;
    while (i >= 0 && j >= 0 && a->methods[i] == b->methods[j] && a->bcis[i] == b->bcis[j]) {
        i--;
        j--;
    }
    return (size_t)(a->numstackframes - 1 - i);
}

/* Fills in the frames from `first` on. Those of the entry before, `known` of them, are still in the array. */
static void resolve_frames(struct lines_frame *frames, size_t first, size_t known, struct method_cache *methods,
                           const PCStackInfo *entry) {
    for (size_t i = first, depth = (size_t)entry->numstackframes; i < depth; i++) {
        jmethodID id = entry->methods[depth - 1 - i];
        struct lines_frame *frame = &frames[i];
        if (i >= known || !frame->method || frame->method->id != id)
            frame->method = method_cache_get(methods, id);
        frame->position =
            frame->method ? method_position(frame->method, entry->bcis[depth - 1 - i]) : (struct source_position){0};
    }
}

static void append_row(struct rows *rows, uint64_t address) {
    buffer_append(rows->out, &(struct jitdump_debug_row){address, rows->last.line, 0},
                  sizeof(struct jitdump_debug_row));
    /* perf would take "\xff" for a repeated name, but samply does not. */
    buffer_append(rows->out, rows->last.path, rows->last_path_size);
    rows->count++;
}

/* A method with no lines, such as a lambda's forwarder, is shown at its call site. */
static void add_range(struct rows *rows, uint64_t start, const struct lines_frame *frames, size_t depth) {
    while (depth && !frames[depth - 1].position.line)
        depth--;
    struct source_position position = depth ? frames[depth - 1].position : (struct source_position){rows->last.path, 0};
    if (position.path == rows->last.path && position.line == rows->last.line)
        return;
    if (position.path != rows->last.path)
        rows->last_path_size = strlen(position.path) + 1;
    rows->last = position;
    append_row(rows, start);
}

static struct rows begin_rows(struct buffer *out, const struct compiled_code *code) {
    size_t offset = record_begin(out, JIT_CODE_DEBUG_INFO, code->date);
    buffer_append(out, &(struct jitdump_debug_info){code->start, 0}, sizeof(struct jitdump_debug_info));
    return (struct rows){.out = out, .offset = offset};
}

static void end_rows(struct rows *rows, const struct compiled_code *code) {
    if (!rows->count) {
        rows->out->size = rows->offset;
        return;
    }
    append_row(rows, code->start + code->size); /* perf gives the last row no bytes */
    size_t count_offset = sizeof(struct jitdump_prefix) + offsetof(struct jitdump_debug_info, nr_entry);
    buffer_patch(rows->out, rows->offset + count_offset, &rows->count, sizeof rows->count);
    record_end(rows->out, rows->offset, 0);
}

void lines_write(struct lines_writer *writer, struct method_cache *methods, const struct compiled_code *code,
                 struct buffer *dump) {
    const jvmtiCompiledMethodLoadInlineRecord *scopes = find_scopes(code->compile_info);
    if (!scopes)
        return;
    struct rows rows = begin_rows(dump, code);
    const PCStackInfo *previous = &(PCStackInfo){0};
    uint64_t start = code->start;
    for (jint i = 0; i < scopes->numpcs && start < code->start + code->size; i++) {
        const PCStackInfo *entry = &scopes->pcinfo[i];
        if ((uintptr_t)entry->pc < start || entry->numstackframes < 1)
            continue;
        size_t depth = (size_t)entry->numstackframes, known = (size_t)previous->numstackframes;
        if (!buffer_reserve(&writer->frames, depth * sizeof(struct lines_frame))) {
            dump->failed = true;
            break;
        }
        struct lines_frame *frames = (struct lines_frame *)writer->frames.data;
        size_t shared = shared_depth(previous, entry);
        if (shared < depth || shared < known) {
            resolve_frames(frames, shared, known, methods, entry);
            add_range(&rows, start, frames, depth);
        }
        previous = entry;
        start = (uintptr_t)entry->pc + 1;
    }
    end_rows(&rows, code);
}
