/* The file's folder has a random name, so no other recording's names can be taken for these. */
#include "profile/symbols/saved_names.h"

#include "base/cleanup.h"
#include "base/root.h"

void saved_names_deinit(struct saved_names *saved) {
    free(saved->path);
    file_view_deinit(&saved->file);
    pool_deinit(&saved->keys);
    vector_for_each (table, &saved->tables) {
        symbols_deinit(table);
    }
    free(saved->tables.items);
    free(saved->facts.items);
    map_deinit(&saved->blocks);
}

static uint32_t key_number(struct saved_names *saved, struct names_key key) {
    AUTO(buffer) struct buffer bytes = {0};
    BUFFER_APPEND(&bytes, uint64_t, key.kind, key.number);
    buffer_append_text(&bytes, key.text);
    must_succeed(!bytes.failed);
    return pool_add(&saved->keys, bytes.data, bytes.size);
}

static void add_table(struct saved_names *saved, struct cursor payload) {
    struct names_key key;
    if (!names_read_key(&payload, &key) || key_number(saved, key) < saved->tables.count)
        return;
    struct symbols table = {0};
    uint64_t end = 0;
    for (struct names_range range; names_read_range(&payload, &end, &range);)
        vector_push(&table.list, (struct symbol){.start = range.start, .end = end, .name = range.name});
    vector_push(&saved->tables, table);
}

static void add_block(struct saved_names *saved, struct store *store, struct cursor payload) {
    struct names_block block;
    if (names_read_block(payload, &block))
        must_insert(&saved->blocks, block.number)->pointer = pool_copy(&store->memory, &block, sizeof block);
}

void saved_names_read(struct saved_names *saved, struct store *store, const char *path, struct cursor bytes) {
    struct record_reader reader;
    struct error error;
    if (!record_reader_init(&reader, &names_format, path, bytes, &error)) {
        store_warn(store, "%s; its names are not used", error.text);
        return;
    }
    struct record record;
    enum record_status status;
    while ((status = record_next(&reader, &record, &error)) == RECORD_FOUND) {
        if (record.id == NAMES_TABLE)
            add_table(saved, record.payload);
        else if (record.id == NAMES_BLOCK)
            add_block(saved, store, record.payload);
        else if (record.id == NAMES_FACT)
            vector_push(&saved->facts, record.payload);
    }
    if (status != RECORD_END)
        store_warn(store, "%s; the names before it are used", error.text);
}

/* The caller frees the result. */
static char *find_file(const char *image_path, const char *const places[2]) {
    AUTO_FREE char *folder = must(strndup(image_path, (size_t)(basename(image_path) - image_path)));
    size_t length = strlen(folder);
    if (length)
        folder[length - 1] = 0;
    for (size_t i = 0; i < 2; i++) {
        char *path = places[i] ? must_format("%s/%s/" NAMES_FILE, places[i], basename(folder)) : NULL;
        if (path && !access(path, F_OK))
            return path;
        free(path);
    }
    return must_format("%s/" NAMES_FILE, folder);
}

void saved_names_load(struct saved_names *saved, struct store *store, const char *image_path,
                      const char *const places[2]) {
    saved->path = find_file(image_path, places);
    struct error error;
    AUTO(root) struct root root;
    root_init(&root, 0, &error);
    if (root_view(&root, saved->path, (struct root_limits){ROOT_ANY_OWNER, UINT32_MAX}, &saved->file, &error))
        saved_names_read(saved, store, saved->path, cursor_over(saved->file.data, saved->file.size));
    else
        store_warn(store,
                   "%s; interpreted frames are not named without it, and native ones only from this machine's files; "
                   "copy its folder into %s, or name the place with --jit-dir",
                   error.text, places[1]);
}

const struct symbols *saved_names_table(struct saved_names *saved, struct names_key key) {
    if (!saved->tables.count)
        return NULL;
    uint32_t number = key_number(saved, key);
    return number < saved->tables.count ? &saved->tables.items[number] : NULL;
}

const char *saved_names_fact(const struct saved_names *saved, const char *name) {
    vector_for_each (fact, &saved->facts) {
        struct cursor texts = *fact;
        if (!strcmp(cursor_string(&texts), name))
            return cursor_string(&texts);
    }
    return NULL;
}

bool saved_names_stand_in(const struct saved_names *saved, struct store *store, uint64_t address, struct frame *frame) {
    const struct names_block *block = map_get(&saved->blocks, stand_in_block(address)).pointer;
    size_t index = stand_in_line_index(address);
    if (!block || index >= block->line_count || !*block->name || !*block->full_name)
        return false;
    *frame = (struct frame){.name = store_string(store, block->name),
                            .full_name = store_string(store, block->full_name),
                            .file = store_string(store, block->file),
                            .line = block->lines[index],
                            .kind = FRAME_INTERPRETED,
                            .is_elsewhere = block->is_elsewhere};
    return true;
}
