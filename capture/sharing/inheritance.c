/* Each kind of record refers only to earlier ones, so needs are handed back: from objects to stacks, from those to
 * shorter stacks and methods, and from those to classes. */
#include "capture/sharing/inheritance.h"

#include "base/cleanup.h"
#include "format/sidecar_reader.h"
#include "profile/source/survivor_set.h"

struct stack_entry {
    uint64_t number;
    struct cursor bytes;
};

struct needs {
    struct record_reader records; /* at the first one */
    uint64_t end;
    struct map stacks, definitions; /* by number */
    VECTOR(struct stack_entry) entries;
};

static void needs_deinit(struct needs *needs) {
    map_deinit(&needs->stacks);
    map_deinit(&needs->definitions);
    free(needs->entries.items);
}

static bool next_record(struct record_reader *reader, uint32_t id, struct sidecar_record *record) {
    struct error ignored; /* the packs have warned of it */
    while (sidecar_next(reader, record, &ignored) == RECORD_FOUND)
        if (record->common.id == id)
            return true;
    return false;
}

static void note_need(struct map *numbers, uint64_t number) {
    must_insert(numbers, (uint32_t)number)->number = true;
}

static bool is_needed(const struct map *numbers, uint64_t number) {
    return map_get(numbers, (uint32_t)number).number;
}

static void note_object(struct needs *needs, const struct allocation *object) {
    note_need(&needs->stacks, object->stack);
    note_need(&needs->definitions, object->class);
}

/* Sets when the youngest that has ever survived was made. False if no objects are followed. */
static bool note_survivors(struct needs *needs, uint64_t *youngest) {
    AUTO(survivor_set) struct survivor_set set = {0};
    bool follows = false;
    struct record_reader reader = needs->records;
    for (struct sidecar_record record; next_record(&reader, SIDECAR_SURVIVORS, &record);) {
        follows = true;
        for (struct survivor_entry entry; allocations_next_survivor(&record.rest, record.common.timestamp, &entry);) {
            survivor_set_apply(&set, &entry);
            if (entry.news == SURVIVOR_KEPT && entry.allocation.time > *youngest)
                *youngest = entry.allocation.time;
        }
    }
    vector_for_each (survivor, &set.living) {
        note_object(needs, &survivor->allocation);
    }
    return follows;
}

/* These may not have met a collection yet. */
static void note_younger_objects(struct needs *needs, uint64_t youngest) {
    struct record_reader reader = needs->records;
    for (struct sidecar_record record; next_record(&reader, SIDECAR_ALLOCATIONS, &record);) {
        uint64_t time = record.common.timestamp;
        for (struct allocation object; allocations_next(&record.rest, &time, &object);)
            if (object.time > youngest)
                note_object(needs, &object);
    }
}

static void list_stacks(struct needs *needs) {
    struct record_reader reader = needs->records;
    for (struct sidecar_record record; next_record(&reader, SIDECAR_STACKS, &record);) {
        struct stack_entry entry = {record.numbers[0], record.rest};
        uint64_t shorter;
        for (struct sidecar_frame frame; sidecar_next_stack(&record.rest, entry.number, &shorter, &frame);) {
            entry.bytes.end = record.rest.at;
            vector_push(&needs->entries, entry);
            entry = (struct stack_entry){entry.number + 1, record.rest};
        }
    }
}

static void note_frames(struct needs *needs) {
    for (size_t left = needs->entries.count; left; left--) {
        struct stack_entry entry = needs->entries.items[left - 1];
        uint64_t shorter;
        struct sidecar_frame frame;
        if (!is_needed(&needs->stacks, entry.number) ||
            !sidecar_next_stack(&entry.bytes, entry.number, &shorter, &frame))
            continue;
        note_need(&needs->stacks, shorter);
        note_need(&needs->definitions, frame.method);
    }
}

static void note_classes(struct needs *needs) {
    struct record_reader reader = needs->records;
    for (struct sidecar_record record; next_record(&reader, SIDECAR_METHOD, &record);)
        if (is_needed(&needs->definitions, record.numbers[0]))
            note_need(&needs->definitions, record.numbers[1]);
}

static void append_definitions(struct buffer *out, const struct needs *needs, uint32_t id) {
    struct record_reader reader = needs->records;
    for (struct sidecar_record record; next_record(&reader, id, &record) && record.common.offset < needs->end;) {
        const uint8_t *start = reader.file + record.common.offset;
        if (is_needed(&needs->definitions, record.numbers[0]))
            buffer_append(out, start, (size_t)(record.common.payload.end - start));
    }
}

/* An entry names its shorter stack by the distance from its own number, so its bytes hold in any record. */
static void append_stacks(struct buffer *out, const struct needs *needs) {
    uint64_t next = 0;
    size_t offset = 0;
    vector_for_each (entry, &needs->entries) {
        if (entry->bytes.at >= needs->records.file + needs->end || !is_needed(&needs->stacks, entry->number))
            continue;
        if (entry->number != next) {
            offset = record_begin(out, SIDECAR_STACKS, 0);
            buffer_append_varint(out, entry->number);
        }
        buffer_append(out, entry->bytes.at, cursor_left(&entry->bytes));
        record_end(out, offset, 0);
        next = entry->number + 1;
    }
}

void inheritance_append(struct buffer *out, struct cursor sidecar, uint64_t end) {
    AUTO(needs) struct needs needs = {.end = end};
    struct sidecar_state state;
    struct error ignored;
    if (!sidecar_reader_init(&needs.records, &state, "sidecar", sidecar, &ignored))
        return;
    uint64_t youngest = 0;
    if (!note_survivors(&needs, &youngest))
        return;
    note_younger_objects(&needs, youngest);
    list_stacks(&needs);
    note_frames(&needs);
    note_classes(&needs);
    append_definitions(out, &needs, SIDECAR_CLASS);
    append_definitions(out, &needs, SIDECAR_METHOD);
    append_stacks(out, &needs);
    must_succeed(!out->failed);
}
