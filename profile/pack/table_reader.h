/* Reads the threads and stacks of one pack. Places enter the profile only when a sample needs one nearby. */
#pragma once

#include "format/pack.h"
#include "profile/pack/shared_places.h"

struct pack_thread {
    uint32_t process; /* its number in the pack */
    uint32_t is_jvm, id;
    uint32_t names[5]; /* of texts: its process's name, title, program and main name, and its own name */
    uint64_t load;     /* here and below, see PACK_LOAD_PER_BYTE */
};

struct stored_text {
    size_t offset;
    uint32_t length;
    uint32_t name; /* plus 1; 0 until it is needed */
};

struct stored_method {
    uint32_t names[3];
    uint32_t load;
};

struct stored_frame {
    uint32_t method, line, kind;
};

/* The places that have followed one, in the order of their ranks. */
struct callee_run {
    uint32_t first, count;
};

struct stored_place {
    uint32_t first_frame;
    uint16_t frame_count;
    bool is_named;
    struct callee_run callees;
    uint64_t load;
    const struct place *shared; /* NULL until it is needed */
};

struct stored_node {
    uint32_t caller; /* a node plus 1, or 0 */
    uint32_t place;
};

struct stored_stack {
    uint32_t leaf, depth;
    uint64_t load;
    bool is_whole;
};

/* Set `store` and `shared`, and zero the rest. */
struct table_reader {
    struct store *store;
    struct shared_places *shared;
    struct buffer letters;
    VECTOR(struct stored_text) texts;
    VECTOR(struct pack_thread) threads;
    VECTOR(struct stored_method) methods;
    VECTOR(struct stored_frame) frames;
    VECTOR(struct stored_place) places;
    VECTOR(struct stored_node) nodes;
    VECTOR(struct stored_stack) stacks;
    uint64_t added_frames; /* by the last block */
    struct callee_run outermost;
    VECTOR(uint32_t) callees;     /* all runs; each has room up to a power of two */
    VECTOR(uint32_t) path;        /* the nodes of the last stack, plus 1, from its root */
    const struct place **built;   /* its places end at PACK_MOST_DEPTH */
    VECTOR(struct frame) spelled; /* of the places that are being shared */
};

void table_reader_deinit(struct table_reader *reader);

/* False if the block is damaged. Nothing may be asked of the reader then. */
bool table_reader_take(struct table_reader *reader, struct pack_content *block, size_t packed_size);

/* The profile's name for one of the pack's texts. */
uint32_t table_reader_name(struct table_reader *reader, uint32_t text);

/* It lasts until the next call, and takes time only for the places that the last one lacks. */
struct stack table_reader_stack(struct table_reader *reader, uint32_t number);
