/* A sampled piece of code is decoded once into a tree of frames, and a sorted list of the ranges that point into it. */
#include "profile/symbols/code_frames.h"

#include "base/cleanup.h"
#include "profile/symbols/dump_tables.h"

struct node {
    struct sidecar_frame frame; /* a row of the dump has method 0, and its file's name as `file` */
    uint32_t parent, depth;
};

struct code_range {
    uint64_t start;
    size_t node;
    const struct frame *frames; /* once they are needed */
};

struct code_frames {
    struct frame whole;     /* the code by its name in the dump, with no line */
    bool has_several_files; /* in its rows, which do not say which is the method's own */
    VECTOR(struct node) nodes;
    VECTOR(struct code_range) ranges;
};

static const enum frame_maker makers[COMPILER_COUNT] = {
    [COMPILER_NONE] = MADE_BY_JVM,
    [COMPILER_C1] = MADE_BY_C1,
    [COMPILER_C2] = MADE_BY_C2,
    [COMPILER_JVMCI] = MADE_BY_JVMCI,
};

static void decode_inlines(struct code_frames *decoded, struct cursor inlines) {
    struct sidecar_scope scope;
    uint32_t path[SIDECAR_MAX_INLINE_DEPTH] = {0};
    for (sidecar_scope_init(&scope, inlines); sidecar_next_scope(&scope);) {
        for (size_t i = scope.kept; i < scope.depth; i++) {
            path[i] = (uint32_t)decoded->nodes.count;
            vector_push(&decoded->nodes, (struct node){scope.frames[i], i ? path[i - 1] : 0, (uint32_t)i + 1});
        }
        vector_push(&decoded->ranges, (struct code_range){scope.start, path[scope.depth - 1], NULL});
    }
    if (scope.rest.overrun)
        decoded->ranges.count = 0;
}

static void decode_rows(struct code_frames *decoded, const struct dump_code *code) {
    struct jitdump_rows rows = code->rows;
    uint64_t last = code->address;
    const char *first_file = NULL;
    for (struct jitdump_line row; rows.left && jitdump_next_row(&rows, &row) && row.address >= last;
         last = row.address) {
        vector_push(&decoded->ranges, (struct code_range){row.address - code->address, decoded->nodes.count, NULL});
        vector_push(&decoded->nodes, (struct node){{0, (uintptr_t)row.file, row.line}, 0, 1});
        if (!first_file)
            first_file = row.file;
        if (strcmp(row.file, first_file) != 0)
            decoded->has_several_files = true;
    }
}

static void *move_to_pool(struct pool *memory, void *items, size_t size) {
    void *copy = pool_copy(memory, items, size);
    free(items);
    return copy;
}

static struct code_frames *decode(struct store *store, const struct dump_code *code) {
    const struct dump_index *dump = code->dump;
    struct code_frames *decoded = pool_allocate(&store->memory, sizeof *decoded);
    decoded->whole = frames_of_symbol(store, code->name, dump->is_jvm);
    decoded->whole.maker = makers[code->compiler];
    /* A JVM's row is that of the innermost method, so it is this method's only if nothing is known to be inlined. */
    if (code->inlines.at)
        decode_inlines(decoded, code->inlines);
    else if (!dump->is_jvm || code->index <= dump->described_through)
        decode_rows(decoded, code);
    decoded->nodes.items =
        move_to_pool(&store->memory, decoded->nodes.items, decoded->nodes.count * sizeof(struct node));
    decoded->ranges.items =
        move_to_pool(&store->memory, decoded->ranges.items, decoded->ranges.count * sizeof(struct code_range));
    return decoded;
}

static bool find_method(struct dump_index *dump, uint64_t number, struct sidecar_record *method,
                        struct sidecar_record *class) {
    return dump_tables_definition(dump, number, SIDECAR_METHOD, method) &&
           dump_tables_definition(dump, method->numbers[1], SIDECAR_CLASS, class);
}

static const struct frame *method_frame(struct store *store, struct dump_index *dump, uint64_t number) {
    const struct frame *known = map_get(&dump->method_frames, number).pointer;
    if (known)
        return known;
    struct sidecar_record method, class;
    if (!find_method(dump, number, &method, &class))
        return NULL;
    struct frame *frame = pool_allocate(&store->memory, sizeof *frame);
    *frame = frames_of_method(store, class.texts[0], method.texts[0], method.texts[1]);
    frame->file = store_string(store, class.texts[1]);
    must_insert(&dump->method_frames, number)->pointer = frame;
    return frame;
}

static uint32_t mapped_file(struct store *store, struct dump_index *dump, const struct sidecar_frame *frame) {
    struct sidecar_record method, class;
    if (!find_method(dump, frame->method, &method, &class))
        return 0;
    cursor_take(&class.rest, frame->file - 1);
    return store_string(store, cursor_string(&class.rest));
}

bool code_frames_stored(struct store *store, struct dump_index *dump, const struct sidecar_frame *stored,
                        struct frame *frame) {
    const struct frame *known = method_frame(store, dump, stored->method);
    if (!known)
        return false;
    *frame = *known;
    frame->line = stored->line;
    if (stored->file)
        frame->file = mapped_file(store, dump, stored);
    if (stored->file && !frame->file)
        frame->line = 0;
    frame->is_elsewhere = frame->file != known->file;
    return true;
}

static bool make_frame(struct store *store, const struct dump_code *code, const struct node *node,
                       struct frame *frame) {
    if (code->inlines.at) {
        bool is_defined = code_frames_stored(store, code->dump, &node->frame, frame);
        frame->kind = node->depth > 1 ? FRAME_INLINED : FRAME_COMPILED;
        frame->maker = code->decoded->whole.maker;
        return is_defined;
    }
    *frame = code->decoded->whole;
    frame->line = node->frame.line;
    frame->file = store_string(store, (const char *)(uintptr_t)node->frame.file);
    frame->is_elsewhere = code->decoded->has_several_files;
    return true;
}

struct frame_list code_frames_at(struct store *store, struct dump_code *code, uint64_t offset) {
    dump_tables_open(code->dump);
    if (!code->decoded)
        code->decoded = decode(store, code);
    const struct code_frames *decoded = code->decoded;
    size_t rank = vector_rank(&decoded->ranges, start, offset);
    if (!rank)
        return (struct frame_list){&decoded->whole, 1};
    struct code_range *range = &decoded->ranges.items[rank - 1];
    const struct node *node = &decoded->nodes.items[range->node];
    size_t depth = node->depth;
    if (!range->frames) {
        struct frame *frames = pool_allocate(&store->memory, depth * sizeof *frames);
        for (size_t i = depth; i--; node = &decoded->nodes.items[node->parent])
            if (!make_frame(store, code, node, &frames[i]))
                return (struct frame_list){&decoded->whole, 1};
        range->frames = frames;
    }
    return (struct frame_list){range->frames, depth};
}
