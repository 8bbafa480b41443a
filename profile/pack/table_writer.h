/* Writes the threads and stacks to which a pack's samples refer, each once. */
#pragma once

#include "format/pack.h"
#include "profile/store.h"

struct number_list {
    uint32_t *items;
    size_t count, capacity;
};

/* Set `store`, and zero the rest. A number "in the file" is stored plus 1, so that 0 is what is not yet written. */
struct table_writer {
    const struct store *store;
    struct pack_columns columns;
    struct pool threads, methods;      /* numbered as in the file */
    struct number_list texts_in_file;  /* by name */
    struct pool places;                /* by their frames, so that all addresses of a line are one */
    struct number_list place_of;       /* by a place's own number: that in the pool, plus 1 */
    struct number_list places_in_file; /* by that in the pool */
    struct pool stacks;                /* whether it is whole, and its places from the root */
    struct number_list stacks_in_file; /* by that in the pool; as long as the stacks that are written */
    struct number_list scratch;
    struct map choices;               /* by a place and its callee */
    struct number_list callee_counts; /* by place, plus 1 */
    uint32_t text_count, place_count;
    VECTOR(uint64_t) thread_loads, place_loads, stack_loads; /* by those in the pools; see PACK_LOAD_PER_BYTE */
};

void table_writer_deinit(struct table_writer *writer);

/* Returns the number of the sample's thread in the file. `process` is that of its process there. */
uint32_t table_writer_add_thread(struct table_writer *writer, const struct sample *sample, uint32_t process);

/* Returns a handle, which table_writer_stack_number takes after the next flush. */
uint32_t table_writer_add_stack(struct table_writer *writer, struct stack stack);

/* Appends a block with all that is new. */
void table_writer_flush(struct table_writer *writer, struct buffer *out);

static inline uint64_t table_writer_load(const struct table_writer *writer, uint32_t thread, uint32_t handle) {
    return writer->thread_loads.items[thread] + writer->stack_loads.items[handle];
}

static inline uint32_t table_writer_stack_number(const struct table_writer *writer, uint32_t handle) {
    return writer->stacks_in_file.items[handle];
}
