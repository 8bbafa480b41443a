/* Entry counts. */
#include "agent/watch/counts.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

#include "agent/log.h"
#include "base/cleanup.h"
#include "base/descriptor.h"
#include "base/file.h"
#include "base/free_space.h"
#include "base/text.h"

struct row {
    uint64_t count; /* taken once, as threads go on counting */
    const struct counter *counter;
};

void counts_init(struct counts *counts) {
    *counts = (struct counts){.lock = PTHREAD_MUTEX_INITIALIZER};
}

void counts_deinit(struct counts *counts) {
    map_for_each (slot, &counts->counters) {
        free(slot->value.pointer);
    }
    map_deinit(&counts->counters);
}

static struct counter *create_counter(const struct buffer *names) {
    struct counter *counter = calloc(1, sizeof *counter + names->size);
    if (counter)
        memcpy(counter->names, names->data, names->size);
    return counter;
}

struct counter *counts_add(struct counts *counts, const char *class_name, const char *method_name,
                           const char *descriptor) {
    AUTO(buffer) struct buffer names = {0};
    buffer_append_string(&names, class_name);
    buffer_append_string(&names, method_name);
    buffer_append_string(&names, descriptor);
    if (names.failed)
        return NULL;
    SCOPE_LOCK(&counts->lock);
    union map_value *slot = map_insert(&counts->counters, hash_bytes(0, names.data, names.size));
    if (!slot)
        return NULL;
    if (!slot->pointer)
        slot->pointer = create_counter(&names);
    return slot->pointer;
}

static int compare_rows(const void *left, const void *right) {
    const struct row *a = left, *b = right;
    if (a->count != b->count)
        return a->count < b->count ? 1 : -1;
    const char *x = a->counter->names, *y = b->counter->names;
    for (int i = 0; i < 2 && !strcmp(x, y); i++) {
        x = strchr(x, 0) + 1;
        y = strchr(y, 0) + 1;
    }
    return strcmp(x, y);
}

static void append_row(struct buffer *out, const struct row *row) {
    static const char *const keys[] = {"{\"class_name\": ", ", \"method_name\": ", ", \"method_descriptor\": "};
    const char *name = row->counter->names;
    for (size_t i = 0; i < ARRAY_LENGTH(keys); i++) {
        buffer_append_text(out, keys[i]);
        text_append_json(out, name);
        name = strchr(name, 0) + 1;
    }
    buffer_printf(out, ", \"count\": %" PRIu64 ", \"exact\": %s}", row->count,
                  row->counter->is_inexact ? "false" : "true");
}

static void append_json(struct buffer *out, const struct counts *counts, uint32_t pid) {
    AUTO(buffer) struct buffer rows = {0};
    map_for_each (slot, &counts->counters) {
        const struct counter *counter = slot->value.pointer;
        if (counter)
            buffer_append(&rows, &(struct row){counter->count, counter}, sizeof(struct row));
    }
    size_t count = rows.size / sizeof(struct row);
    if (count)
        qsort(rows.data, count, sizeof(struct row), compare_rows);
    buffer_printf(out, "{\"version\": 1, \"pid\": %" PRIu32 ", \"methods\": [", pid);
    for (size_t i = 0; i < count; i++) {
        buffer_append_text(out, i ? ",\n  " : "\n  ");
        append_row(out, (const struct row *)rows.data + i);
    }
    buffer_append_text(out, "\n]}\n");
    out->failed |= rows.failed;
}

/* After a failure errno tells why. */
static bool write_and_rename(int fd, const char *temporary, const char *path, const struct buffer *contents) {
    if (fd < 0 || contents->failed)
        return false;
    struct free_space space = free_space_measure(fd, 0);
    errno = space.system_code;
    if (contents->size > space.bytes)
        return false;
    struct error ignored;
    if (!file_write_all(fd, path, contents->data, contents->size, &ignored))
        return false;
    return rename(temporary, path) == 0;
}

static bool replace_file(const char *path, const char *temporary, const struct buffer *contents, struct error *error) {
    AUTO_CLOSE int fd = descriptor_open(temporary, O_WRONLY | O_CREAT | O_TRUNC, 0666);
    if (write_and_rename(fd, temporary, path, contents))
        return true;
    error_format(error, errno, "cannot write %s", path);
    unlink(temporary);
    return false;
}

void counts_write(struct counts *counts, const struct agent_files *files) {
    AUTO(buffer) struct buffer json = {0};
    AUTO(buffer) struct buffer path = {0};
    AUTO(buffer) struct buffer temporary = {0};
    uint32_t pid = agent_files_pid(files);
    buffer_printf(&path, "%s/counts-%" PRIu32 ".json", agent_files_folder(files), pid);
    buffer_printf(&temporary, "%s.tmp", buffer_text(&path));
    SCOPE_LOCK(&counts->lock);
    append_json(&json, counts, pid);
    struct error error;
    if (!replace_file(buffer_text(&path), buffer_text(&temporary), &json, &error))
        log_line("%s", error.text);
}
