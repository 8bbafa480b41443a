/* Gives addresses to the frames of unwound stacks that have none: interpreted ones, and marks. */
#pragma once

#include "format/names_file.h"
#include "profile/store.h"

/* A zeroed struct, with its store, is empty. */
struct stand_ins {
    const struct store *store;
    VECTOR(struct names_block) blocks; /* those of methods */
    struct map addresses;              /* by the frame's number in `frames` */
    struct pool frames;
    struct map open_blocks; /* to an index plus one, by a method's full name and file */
};

void stand_ins_deinit(struct stand_ins *stand_ins);

/* For an interpreted frame. The same frame gets the same address. */
uint64_t stand_ins_address(struct stand_ins *stand_ins, const struct frame *frame);

/* Appends their records of the names file. */
void stand_ins_append_names(const struct stand_ins *stand_ins, struct buffer *out);

/* Writes the ELF file from which stock perf names them. */
bool stand_ins_write_image(const struct stand_ins *stand_ins, const char *path, struct error *error);
