/* Lists and validates the records of a jitdump or a sidecar. */
#include "report/listing.h"

#include <inttypes.h>

#include "base/cleanup.h"
#include "base/memory.h"
#include "base/text.h"
#include "format/jitdump_reader.h"
#include "format/renames.h"
#include "report/listing_samples.h"

struct checker {
    struct map sizes; /* code size + 1, by code index */
    struct map addresses;
    uint64_t debug_address;
    bool has_debug, is_closed;
};

static void checker_deinit(struct checker *checker) {
    map_deinit(&checker->sizes);
    map_deinit(&checker->addresses);
}

static void print_text(FILE *out, const char *text) {
    AUTO(buffer) struct buffer clean = {0};
    text_append_clean(&clean, text, strlen(text));
    fputs(buffer_text(&clean), out);
}

static void print_record(FILE *out, const struct jitdump_record *record) {
    static const char *const kinds[] = {"load", "move", "debug", "close", "unwind"};
    const struct record *common = &record->common;
    fprintf(out, "%" PRIu64 " %s time=%" PRIu64, common->offset,
            common->id < ARRAY_LENGTH(kinds) ? kinds[common->id] : "unknown", common->timestamp);
    if (common->id == JIT_CODE_LOAD) {
        const struct jitdump_load *load = &record->load.fields;
        fprintf(out, " index=%" PRIu64 " address=0x%" PRIx64 " size=%" PRIu64 " name=", load->code_index,
                load->code_addr, load->code_size);
        print_text(out, record->load.name);
    } else if (common->id == JIT_CODE_MOVE) {
        fprintf(out, " index=%" PRIu64 " address=0x%" PRIx64 " size=%" PRIu64 " from=0x%" PRIx64,
                record->move.code_index, record->move.new_code_addr, record->move.code_size,
                record->move.old_code_addr);
    } else if (common->id == JIT_CODE_DEBUG_INFO) {
        struct jitdump_rows rows = record->debug.rows;
        fprintf(out, " address=0x%" PRIx64 " rows=%" PRIu64, record->debug.code_addr, rows.left);
        for (struct jitdump_line row; jitdump_next_row(&rows, &row);) {
            fprintf(out, "\n  0x%" PRIx64 " ", row.address);
            print_text(out, row.file);
            fprintf(out, ":%" PRIu32, row.line);
        }
    } else if (common->id == JIT_CODE_UNWINDING_INFO) {
        const struct jitdump_unwinding_info *info = &record->unwinding.fields;
        fprintf(out, " size=%" PRIu64 " header=%" PRIu64 " mapped=%" PRIu64, info->unwinding_size,
                info->eh_frame_hdr_size, info->mapped_size);
    } else if (common->id != JIT_CODE_CLOSE) {
        fprintf(out, " id=%" PRIu32 " size=%zu", common->id, cursor_left(&common->payload));
    }
    fputc('\n', out);
}

static const char *find_fault_in_rows(struct jitdump_rows rows) {
    struct jitdump_line row;
    while (jitdump_next_row(&rows, &row))
        continue;
    return rows.bytes.overrun ? "the debug record holds fewer rows than it claims" : NULL;
}

static const char *find_fault_in_load(struct checker *checker, const struct jitdump_load *load) {
    if (checker->has_debug && checker->debug_address != load->code_addr)
        return "the debug record before this load describes another address";
    checker->has_debug = false;
    union map_value *size = must_insert(&checker->sizes, load->code_index);
    union map_value *address = must_insert(&checker->addresses, load->code_index);
    /* A recorder's copy has live code again after each renewal. */
    if (size->number && (size->number != load->code_size + 1 || address->number != load->code_addr))
        return "the code index was used before";
    address->number = load->code_addr;
    size->number = load->code_size + 1;
    return NULL;
}

static const char *find_fault_in_order(struct checker *checker, const struct jitdump_record *record) {
    if (checker->is_closed)
        return "a record follows the close record, and perf will not read it";
    switch (record->common.id) {
    case JIT_CODE_LOAD:
        return find_fault_in_load(checker, &record->load.fields);
    case JIT_CODE_MOVE:
        if (map_get(&checker->sizes, record->move.code_index).number != record->move.code_size + 1)
            return "no code with this index and size was loaded before the move";
        return NULL;
    case JIT_CODE_DEBUG_INFO:
        checker->has_debug = true;
        checker->debug_address = record->debug.code_addr;
        return NULL;
    case JIT_CODE_CLOSE:
        checker->is_closed = true;
        return NULL;
    default:
        return cursor_left(&record->common.payload) ? NULL : "the record is empty, and perf reads nothing after it";
    }
}

static void print_header(FILE *out, const char *format, const struct jitdump_header *header) {
    fprintf(out, "0 %s time=%" PRIu64 " version=%" PRIu32 " machine=%" PRIu32 " pid=%" PRIu32 " clock=%s", format,
            header->timestamp, header->version, header->elf_mach, header->pid, header->flags ? "cycles" : "monotonic");
}

/* Prints the ranges if `out` is set. Returns a fault, or NULL. */
static const char *walk_inlines(FILE *out, const struct map *methods, struct cursor ranges) {
    struct sidecar_scope scope;
    for (sidecar_scope_init(&scope, ranges); sidecar_next_scope(&scope);) {
        for (size_t i = scope.kept; i < scope.depth; i++)
            if (!map_get(methods, scope.frames[i].method).number)
                return "a frame's method is not defined";
        if (out)
            fprintf(out, "\n  +0x%" PRIx64, scope.start);
        for (size_t i = 0; out && i < scope.depth; i++)
            fprintf(out, " %" PRIu64 ":%" PRIu32, scope.frames[i].method, scope.frames[i].line);
    }
    return scope.rest.overrun ? "the ranges are malformed" : NULL;
}

static const char *walk_compilers(FILE *out, struct cursor entries) {
    uint64_t index;
    enum compiler compiler;
    while (sidecar_next_compiler(&entries, &index, &compiler))
        if (out)
            fprintf(out, "\n  index=%" PRIu64 " compiler=%s", index, compiler_name(compiler));
    return entries.overrun ? "the entries are malformed" : NULL;
}

static void print_rename(FILE *out, const struct rename *rename) {
    fprintf(out, "\n  time=%" PRIu64 " tid=%" PRIu32, rename->time, rename->tid);
    if (!rename->name) {
        fputs(" unknown", out);
        return;
    }
    fprintf(out, " by=%s name=", rename->is_by_itself ? "itself" : "another");
    print_text(out, rename->name);
}

static const char *walk_renames(FILE *out, const struct record *record) {
    struct renames_reader reader = renames_reader_over(record);
    for (struct rename rename; renames_reader_next(&reader, &rename);)
        if (out)
            print_rename(out, &rename);
    return reader.rest.overrun ? "the entries are malformed" : NULL;
}

/* The same for what follows any record's fields. */
static const char *walk_rest(FILE *out, const struct map *methods, const struct sidecar_record *record) {
    switch (record->common.id) {
    case SIDECAR_INLINES:
        return walk_inlines(out, methods, record->rest);
    case SIDECAR_COMPILERS:
        return walk_compilers(out, record->rest);
    case SIDECAR_RENAMES:
        return walk_renames(out, &record->common);
    default:
        return listing_samples_walk(out, record);
    }
}

static void print_sidecar_record(FILE *out, const struct sidecar_record *record) {
    const struct sidecar_layout *layout = record->layout;
    fprintf(out, "%" PRIu64 " %s time=%" PRIu64, record->common.offset, layout ? layout->name : "unknown",
            record->common.timestamp);
    if (!layout) {
        fprintf(out, " id=%" PRIu32 " size=%zu", record->common.id, cursor_left(&record->rest));
        return;
    }
    for (size_t i = 0; i < SIDECAR_MAX_NUMBERS && layout->numbers[i]; i++)
        fprintf(out, " %s=%" PRIu64, layout->numbers[i], record->numbers[i]);
    for (size_t i = 0; i < SIDECAR_MAX_TEXTS && layout->texts[i]; i++) {
        fprintf(out, " %s=", layout->texts[i]);
        print_text(out, record->texts[i]);
    }
}

static enum record_status list_sidecar(FILE *out, const char *path, struct cursor file, uint64_t *count,
                                       struct error *error) {
    static const char *const states[] = {"running", "exited", "detached", "limit", "write-failed"};
    struct record_reader reader;
    struct sidecar_state state;
    if (!sidecar_reader_init(&reader, &state, path, file, error))
        return RECORD_DAMAGED;
    if (out) {
        print_header(out, "sidecar", &reader.header);
        fprintf(out, " state=%s since=%" PRIu64 "\n",
                state.stop_reason < ARRAY_LENGTH(states) ? states[state.stop_reason] : "unknown", state.stop_time);
    }
    AUTO(map) struct map methods = {0};
    struct sidecar_record record;
    enum record_status status;
    for (; (status = sidecar_next(&reader, &record, error)) == RECORD_FOUND; ++*count) {
        if (out)
            print_sidecar_record(out, &record);
        if (record.common.id == SIDECAR_METHOD)
            must_insert(&methods, record.numbers[0])->number = 1;
        const char *fault = walk_rest(out, &methods, &record);
        if (out)
            fputc('\n', out);
        if (fault)
            return record_damaged(&reader, &record.common, fault, error);
    }
    return status;
}

enum record_status listing_write(FILE *out, const char *path, struct cursor file, uint64_t *count,
                                 struct error *error) {
    if (cursor_u32(&(struct cursor){file.at, file.end, false}) == SIDECAR_MAGIC)
        return list_sidecar(out, path, file, count, error);
    struct record_reader reader;
    if (!record_reader_init(&reader, &jitdump_format, path, file, error))
        return RECORD_DAMAGED;
    const struct jitdump_header *header = &reader.header;
    if (header->flags & ~(uint64_t)JITDUMP_FLAG_ARCH_TIMESTAMP)
        return record_damaged(&reader, &(struct record){.offset = offsetof(struct jitdump_header, flags)},
                              "the header has unknown flags", error);
    if (out) {
        print_header(out, "jitdump", header);
        fputc('\n', out);
    }
    AUTO(checker) struct checker checker = {0};
    struct jitdump_record record;
    enum record_status status;
    for (; (status = jitdump_next(&reader, &record, error)) == RECORD_FOUND; ++*count) {
        const char *fault = record.common.id == JIT_CODE_DEBUG_INFO ? find_fault_in_rows(record.debug.rows) : NULL;
        if (!fault && !out)
            fault = find_fault_in_order(&checker, &record);
        if (fault)
            return record_damaged(&reader, &record.common, fault, error);
        if (out)
            print_record(out, &record);
    }
    return status;
}
