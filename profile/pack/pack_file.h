/* One of the packs of a profile, and how its numbers and times become the profile's. */
#pragma once

#include "base/file.h"
#include "base/memory.h"
#include "format/pack.h"

struct pack_event {
    uint32_t in_profile;
    uint32_t whole; /* in the pack */
    uint64_t sample_count;
    bool is_replaced; /* it is a snapshot, and later packs have one of each of this pack's processes */
};

struct pack_process {
    uint32_t in_profile, id, main_name;
};

struct pack_file {
    char *name;
    struct buffer held; /* all its bytes, unless it can be opened by its name for each reading */
    bool is_in_folder;  /* the user has not named it, so its faults are only warned of */
    struct pack_header header;
    uint64_t shift; /* added to its times */
    VECTOR(struct pack_event) events;
    VECTOR(struct pack_process) processes;
};

struct pack_files {
    struct pack_file *items;
    size_t count, capacity;
};

void pack_file_deinit(struct pack_file *file);
void pack_files_deinit(struct pack_files *files);

/* Gives its blocks, which last as long as the view. That must be zeroed. */
bool pack_file_open(const struct pack_file *file, struct file_view *view, struct pack_header *header,
                    struct cursor *blocks, struct error *error);

static inline uint64_t pack_file_time(const struct pack_file *file, uint64_t time) {
    return time > UINT64_MAX - file->shift ? UINT64_MAX : time + file->shift;
}
