/* Builds the debug-info and inlines records of a compiled method.
 *
 * HotSpot gives, for each pc, the stack of inlined methods and bytecode indexes, innermost first.
 *
 * A pc marks the end of its range: an address belongs to the first entry whose pc is at or after it. So a range
 * starts at the previous pc + 1, which gives a return address the line of its call. */
#include "agent/code/lines.h"

#include <jvmticmlr.h>

#include "format/records.h"

enum { MOST_PREFETCHED = 256 };

/* One method of such a stack. */
struct inline_level {
    struct method *method; /* NULL if it could not be looked up */
    struct source_position position;
    bool has_new_method; /* it differs from the one that was at this depth before */
};

/* The levels of the current range, outermost first, and how they differ from those of the range before. */
struct scope {
    struct inline_level *levels;
    size_t depth, kept;
    uint64_t start, previous_start;
};

/* The debug-info record that is being built. */
struct rows {
    struct buffer *out;
    uint64_t count;
    struct source_position last;
    size_t last_path_size;
};

void lines_writer_init(struct lines_writer *writer, struct method_cache *methods, struct definitions *definitions) {
    *writer = (struct lines_writer){.methods = methods, .definitions = definitions};
}

void lines_writer_deinit(struct lines_writer *writer) {
    buffer_deinit(&writer->rows);
    buffer_deinit(&writer->inlines);
    buffer_deinit(&writer->levels);
}

static const jvmtiCompiledMethodLoadInlineRecord *find_scopes(const void *compile_info) {
    const jvmtiCompiledMethodLoadRecordHeader *record = compile_info;
    while (record && record->kind != JVMTI_CMLR_INLINE_INFO)
        record = record->next;
    return (const jvmtiCompiledMethodLoadInlineRecord *)record;
}

/* How many outer levels two entries have in common. */
static size_t shared_depth(const PCStackInfo *a, const PCStackInfo *b) {
    jint i = a->numstackframes - 1;
    jint j = b->numstackframes - 1;
    while (i >= 0 && j >= 0 && a->methods[i] == b->methods[j] && a->bcis[i] == b->bcis[j]) {
        i--;
        j--;
    }
    return (size_t)(a->numstackframes - 1 - i);
}

static bool has_inlined_methods(const jvmtiCompiledMethodLoadInlineRecord *scopes) {
    for (jint i = 0; i < scopes->numpcs; i++)
        if (scopes->pcinfo[i].numstackframes > 1)
            return true;
    return false;
}

/* Nearly every inlined method is the innermost at some pc. */
static void prefetch_methods(const struct method_cache *methods, const jvmtiCompiledMethodLoadInlineRecord *scopes) {
    jmethodID ids[MOST_PREFETCHED];
    size_t count = 0;
    for (jint i = 0; i < scopes->numpcs && count < MOST_PREFETCHED; i++) {
        const PCStackInfo *entry = &scopes->pcinfo[i];
        if (entry->numstackframes < 2 || (count && ids[count - 1] == entry->methods[0]))
            continue;
        ids[count] = entry->methods[0];
        count++;
    }
    method_cache_prefetch(methods, ids, count);
}

/* A row of the dump does not say whether its file is the method's own. Nothing may be inlined. */
static bool has_source_map(struct lines_writer *writer, const jvmtiCompiledMethodLoadInlineRecord *scopes) {
    for (jint i = 0; i < scopes->numpcs; i++) {
        if (scopes->pcinfo[i].numstackframes < 1)
            continue;
        const struct method *method = method_cache_get(writer->methods, scopes->pcinfo[i].methods[0]);
        return method && method->owner->smap.spans.size;
    }
    return false;
}

/* Moves the scope to the entry, whose first `shared` levels need no look-up. False if no method or line changes. */
static bool enter_scope(struct scope *scope, struct method_cache *methods, const PCStackInfo *entry, size_t shared) {
    size_t known = scope->depth;
    size_t depth = (size_t)entry->numstackframes;
    scope->depth = depth;
    scope->kept = shared;
    for (size_t i = shared; i < depth; i++) {
        jmethodID id = entry->methods[depth - 1 - i];
        struct inline_level *level = &scope->levels[i];
        level->has_new_method = i >= known || !level->method || level->method->id != id;
        if (level->has_new_method)
            level->method = method_cache_get(methods, id);
        struct source_position position =
            level->method ? method_position(level->method, entry->bcis[depth - 1 - i]) : (struct source_position){0};
        bool is_unchanged =
            !level->has_new_method && position.line == level->position.line && position.path == level->position.path;
        if (is_unchanged && scope->kept == i)
            scope->kept++;
        level->position = position;
    }
    return scope->kept < depth || scope->kept < known;
}

static void append_level(struct lines_writer *writer, const struct inline_level *level) {
    struct buffer *out = &writer->inlines;
    if (!level->method) {
        /* It keeps its place, or its callees would seem to be its caller's. */
        uint32_t unknown = definitions_number_unknown(writer->definitions);
        buffer_append_varint(out, unknown);
        buffer_append_varint(out, 0);
        return;
    }
    uint32_t number = 0;
    if (level->has_new_method)
        number = definitions_number(writer->definitions, level->method);
    buffer_append_varint(out, number);
    method_class_append_position(out, level->method->owner, level->position);
}

static void append_scope(struct lines_writer *writer, const struct scope *scope) {
    buffer_append_varint(&writer->inlines, scope->start - scope->previous_start);
    buffer_append_varint(&writer->inlines, scope->kept);
    buffer_append_varint(&writer->inlines, scope->depth - scope->kept);
    for (size_t i = scope->kept; i < scope->depth; i++)
        append_level(writer, &scope->levels[i]);
}

static void append_row(struct rows *rows, uint64_t address) {
    buffer_append(rows->out, &(struct jitdump_debug_row){address, rows->last.line, 0},
                  sizeof(struct jitdump_debug_row));
    /* perf would take "\xff" for a repeated name, but samply does not. */
    buffer_append(rows->out, rows->last.path, rows->last_path_size);
    rows->count++;
}

/* A method with no lines, such as a lambda's forwarder, is shown at its call site. */
static void add_range(struct rows *rows, const struct scope *scope) {
    const struct inline_level *levels = scope->levels;
    size_t depth = scope->depth;
    while (depth && !levels[depth - 1].position.line)
        depth--;
    struct source_position position = depth ? levels[depth - 1].position : (struct source_position){rows->last.path, 0};
    if (position.path == rows->last.path && position.line == rows->last.line)
        return;
    if (position.path != rows->last.path)
        rows->last_path_size = strlen(position.path) + 1;
    rows->last = position;
    append_row(rows, scope->start);
}

static struct rows begin_rows(struct buffer *out, const struct compiled_code *code) {
    record_begin(out, JIT_CODE_DEBUG_INFO, 0);
    buffer_append(out, &(struct jitdump_debug_info){code->start, 0}, sizeof(struct jitdump_debug_info));
    return (struct rows){.out = out};
}

static void end_rows(struct rows *rows, const struct compiled_code *code) {
    if (!rows->count) {
        rows->out->size = 0;
        return;
    }
    append_row(rows, code->start + code->size); /* perf gives the last row no bytes */
    size_t count_offset = sizeof(struct jitdump_prefix) + offsetof(struct jitdump_debug_info, nr_entry);
    buffer_patch(rows->out, count_offset, &rows->count, sizeof rows->count);
    record_end(rows->out, 0, 0);
}

static void write_ranges(struct lines_writer *writer, const struct compiled_code *code,
                         const jvmtiCompiledMethodLoadInlineRecord *scopes, struct rows *rows, bool needs_record) {
    struct scope scope = {.start = code->start, .previous_start = code->start};
    const PCStackInfo *previous = &(PCStackInfo){0};
    uint64_t end = code->start + code->size;
    for (jint i = 0; i < scopes->numpcs && scope.start < end; i++) {
        const PCStackInfo *entry = &scopes->pcinfo[i];
        if ((uintptr_t)entry->pc < scope.start || entry->numstackframes < 1)
            continue;
        if (!buffer_reserve(&writer->levels, (size_t)entry->numstackframes * sizeof(struct inline_level))) {
            writer->rows.failed = true;
            return;
        }
        scope.levels = (struct inline_level *)writer->levels.data;
        if (enter_scope(&scope, writer->methods, entry, shared_depth(previous, entry))) {
            add_range(rows, &scope);
            if (needs_record)
                append_scope(writer, &scope);
            scope.previous_start = scope.start;
        }
        previous = entry;
        scope.start = (uintptr_t)entry->pc + 1;
    }
    /* What follows the last pc, such as the epilogue and the exception stubs, belongs to no inlined method. */
    if (scope.depth > 1 && scope.start < end) {
        scope.depth = 1;
        scope.kept = 1;
        append_scope(writer, &scope);
    }
}

void lines_write(struct lines_writer *writer, const struct compiled_code *code) {
    buffer_clear(&writer->rows);
    buffer_clear(&writer->inlines);
    const jvmtiCompiledMethodLoadInlineRecord *scopes = find_scopes(code->compile_info);
    if (!scopes)
        return;
    bool has_inlines = has_inlined_methods(scopes);
    if (has_inlines)
        prefetch_methods(writer->methods, scopes);
    /* Otherwise the dump says it all, which saves a write. */
    bool needs_record = has_inlines || has_source_map(writer, scopes);
    struct rows rows = begin_rows(&writer->rows, code);
    write_ranges(writer, code, scopes, &rows, needs_record);
    end_rows(&rows, code);
}
