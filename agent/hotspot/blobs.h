/* What HotSpot's CodeBlobs tell of the code in them. */
#pragma once

#include "agent/hotspot/vm.h"

struct blob_layout {
    struct vm_field heap, heaps, heap_count, heap_list; /* JDK 8 has one heap, later ones a list */
    struct vm_field memory, segments, segment_shift, low, high;
    struct vm_field block_length, size, frame_size;
    size_t block_header_size;
};

struct blob {
    uintptr_t header;    /* the CodeBlob */
    uint64_t frame_size; /* in bytes, with the return address; 0 if it states none */
    uint64_t idle_end;   /* no other blob's code begins before this */
};

/* A block of a code heap, used or free. Free ones that touch are merged. */
struct heap_block {
    uintptr_t start, end; /* 0 if there is none */
};

/* False if this JVM does not describe its code cache as expected. */
bool blob_layout_init(struct blob_layout *layout, const struct vm *vm);

/* Only the code cache's committed memory is read. */
struct heap_block blob_find_block(const struct blob_layout *layout, uint64_t address);

/* The code must be that of an event under way, so that it cannot be freed. False if the code is not there. */
bool blob_find(const struct blob_layout *layout, uint64_t address, struct blob *blob);

/* Whether GenerateEvents reports a blob of this name though nothing runs in it: code is assembled there, then copied.
 */
bool blob_is_temporary(const char *name);
