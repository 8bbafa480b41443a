/* Lists and validates the records of a jitdump. */
#include "report/dump.h"

#include <inttypes.h>

#include "base/cleanup.h"
#include "base/map.h"
#include "base/text.h"
#include "format/jitdump_reader.h"

struct checker {
    struct map sizes; /* code size + 1, by code index */
    uint64_t debug_address;
    bool has_debug, is_closed;
};

static void checker_deinit(struct checker *checker) {
    map_deinit(&checker->sizes);
}

static void print_text(FILE *out, const char *text) {
    AUTO(buffer) struct buffer clean = {0};
    text_append_clean(&clean, text, strlen(text));
    fputs(buffer_text(&clean), out);
}

static void print_record(FILE *out, const struct jitdump_record *record) {
    static const char *const kinds[] = {"load", "move", "debug", "close", "unwind"};
    const struct record *frame = &record->frame;
    fprintf(out, "%" PRIu64 " %s time=%" PRIu64, frame->offset,
            frame->id < ARRAY_LENGTH(kinds) ? kinds[frame->id] : "unknown", frame->timestamp);
    if (frame->id == JIT_CODE_LOAD) {
        const struct jitdump_load *load = &record->load.fields;
        fprintf(out, " index=%" PRIu64 " address=0x%" PRIx64 " size=%" PRIu64 " name=", load->code_index,
                load->code_addr, load->code_size);
        print_text(out, record->load.name);
    } else if (frame->id == JIT_CODE_MOVE) {
        fprintf(out, " index=%" PRIu64 " address=0x%" PRIx64 " size=%" PRIu64 " from=0x%" PRIx64,
                record->move.code_index, record->move.new_code_addr, record->move.code_size,
                record->move.old_code_addr);
    } else if (frame->id == JIT_CODE_DEBUG_INFO) {
        struct jitdump_rows rows = record->debug.rows;
        fprintf(out, " address=0x%" PRIx64 " rows=%" PRIu64, record->debug.code_addr, rows.left);
        for (struct jitdump_line row; jitdump_next_row(&rows, &row);) {
            fprintf(out, "\n  0x%" PRIx64 " ", row.address);
            print_text(out, row.file);
            fprintf(out, ":%" PRIu32, row.line);
        }
    } else if (frame->id == JIT_CODE_UNWINDING_INFO) {
        const struct jitdump_unwinding_info *info = &record->unwinding.fields;
        fprintf(out, " size=%" PRIu64 " header=%" PRIu64 " mapped=%" PRIu64, info->unwinding_size,
                info->eh_frame_hdr_size, info->mapped_size);
    } else if (frame->id != JIT_CODE_CLOSE) {
        fprintf(out, " id=%" PRIu32 " size=%zu", frame->id, cursor_left(&frame->payload));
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
    union map_value *size = map_insert(&checker->sizes, load->code_index);
    if (!size)
        return "out of memory";
    if (size->number)
        return "the code index was used before";
    size->number = load->code_size + 1;
    return NULL;
}

static const char *find_fault_in_order(struct checker *checker, const struct jitdump_record *record) {
    if (checker->is_closed)
        return "a record follows the close record, and perf will not read it";
    switch (record->frame.id) {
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
        return cursor_left(&record->frame.payload) ? NULL : "the record is empty, and perf reads nothing after it";
    }
}

enum record_status dump_records(FILE *out, const char *path, struct cursor file, uint64_t *count, struct error *error) {
    struct record_reader reader;
    if (!record_reader_init(&reader, &jitdump_format, path, file, error))
        return RECORD_DAMAGED;
    const struct jitdump_header *header = &reader.header;
    if (header->flags & ~(uint64_t)JITDUMP_FLAG_ARCH_TIMESTAMP)
        return record_damaged(&reader, &(struct record){.offset = offsetof(struct jitdump_header, flags)},
                              "the header has unknown flags", error);
    if (out)
        fprintf(out, "0 jitdump time=%" PRIu64 " version=%" PRIu32 " machine=%" PRIu32 " pid=%" PRIu32 " clock=%s\n",
                header->timestamp, header->version, header->elf_mach, header->pid,
                header->flags ? "cycles" : "monotonic");
    AUTO(checker) struct checker checker = {0};
    struct jitdump_record record;
    enum record_status status;
    for (; (status = jitdump_next(&reader, &record, error)) == RECORD_FOUND; ++*count) {
        const char *fault = record.frame.id == JIT_CODE_DEBUG_INFO ? find_fault_in_rows(record.debug.rows) : NULL;
        if (!fault && !out)
            fault = find_fault_in_order(&checker, &record);
        if (fault)
            return record_damaged(&reader, &record.frame, fault, error);
        if (out)
            print_record(out, &record);
    }
    return status;
}
