/* The native files that were mapped, and their symbols. A file is opened only when an address in it is needed. */
#pragma once

#include "format/elf_reader.h"
#include "profile/frames.h"
#include "profile/profile.h"

struct image {
    const char *path; /* as recorded */
    uint32_t pid;     /* of a process that mapped it */
    uint64_t inode;
    uint64_t identity; /* see perf_mapping_identity */
    struct build_id build_id;
    bool is_jvm; /* libjvm.so */
    bool is_opened, is_generated, has_symbols;
    struct elf_file file, debug_file;
    struct symbols symbols;
    VECTOR(struct frame) frames; /* by a symbol's note, less one */
    void *own_vdso;
    struct Dwarf_CFI_s *unwind_tables; /* once the unwinder needs them */
};

struct images {
    struct store *store;
    const char *symfs;      /* NULL, or the root under which to look for files */
    const char *own_folder; /* INPUT.jvm */
    struct mapped_files mapped_files;
    bool is_same_kernel;
    struct map build_ids; /* to struct build_id, by a path's number among the strings */
    struct pool keys;
    VECTOR(struct image *) list; /* by the key's number */
};

void images_deinit(struct images *images);

/* Takes the build ids from the recording's feature. */
void images_add_build_ids(struct images *images, struct cursor entries);

/* Its size is 0 if none was recorded. */
struct build_id images_build_id(const struct images *images, const char *path);

struct image *images_add(struct images *images, const struct perf_mapping *mapping);

/* The address in the image's own tables for this offset in its file. False if the file was not found. */
bool images_address(struct images *images, struct image *image, uint64_t offset, uint64_t *address);

/* DWARF's call frame information, once images_address has found the file. NULL if it has none. */
struct Dwarf_CFI_s *images_unwind_tables(struct image *image);

/* The function at this offset in the file, or NULL. It is valid until the next call. */
const struct frame *images_function(struct images *images, struct image *image, uint64_t offset);

/* A frame in the file for a function of this name, or with NULL for one that has none. */
struct frame images_frame(struct images *images, const struct image *image, const char *name);

/* "~/.debug/.build-id/xx/yyyy/NAME", where perf keeps a copy of each file that it sampled. The caller frees it. */
char *images_cache_path(const struct build_id *id, const char *name);
