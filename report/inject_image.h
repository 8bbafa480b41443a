/* The one ELF file that stands for a process's generated code in an injected recording.
 *
 * It holds the code that was sampled, laid end to end. A frame that has no code of its own, as an inlined one has not,
 * gets a made-up address: one symbol for each method, with two bytes for each of its lines. */
#pragma once

#include "format/elf_writer.h"
#include "profile/symbols/dump_index.h"

/* A zeroed struct is empty. */
struct inject_image {
    VECTOR(struct dump_code *) codes;
    struct map code_offsets;     /* by a code's address in memory, once laid out */
    struct pool frames;          /* struct frame, for the made-up addresses */
    uint64_t *frame_offsets;     /* by frame, once laid out */
    struct perf_mapping mapping; /* once written */
    char *path;
};

void inject_image_deinit(struct inject_image *image);

void inject_image_add_code(struct inject_image *image, struct dump_code *code);

/* Returns the frame's number, for inject_image_frame_address. */
uint32_t inject_image_add_frame(struct inject_image *image, const struct frame *frame);

/* Lays the image out, and writes it to `path`. `source_path` is a list of folders joined with ':', or NULL. */
bool inject_image_write(struct inject_image *image, struct store *store, const char *source_path, struct error *error);

/* Addresses in the recording, once the image is written. */
uint64_t inject_image_code_address(const struct inject_image *image, const struct dump_code *code);
uint64_t inject_image_frame_address(const struct inject_image *image, uint32_t number);
