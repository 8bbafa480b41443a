/* Finds the very file that was mapped, as perf does: by build id in ~/.debug, then by path. */
#include "profile/symbols/images.h"

#include <elfutils/libdw.h>
#include <libiberty/demangle.h>
#include <sys/auxv.h>

#include "base/cleanup.h"
#include "base/root.h"

#define LARGEST_FILE (16ULL << 30)

void images_deinit(struct images *images) {
    vector_for_each (entry, &images->list) {
        struct image *image = *entry;
        symbols_deinit(&image->symbols);
        dwarf_cfi_end(image->unwind_tables);
        elf_file_deinit(&image->file);
        elf_file_deinit(&image->debug_file);
        free(image->frames.items);
        free(image->own_vdso);
    }
    free(images->list.items);
    map_deinit(&images->build_ids);
    pool_deinit(&images->keys);
}

void images_add_build_ids(struct images *images, struct cursor entries) {
    struct build_id id;
    for (const char *path; cursor_left(&entries) && perf_next_build_id(&entries, &id, &path);) {
        union map_value *known = must_insert(&images->build_ids, store_string(images->store, path));
        /* With two files under one path, as in two containers, the entry cannot say which is which. */
        if (known->pointer && !build_id_equals(known->pointer, &id))
            id = (struct build_id){0};
        known->pointer = pool_copy(&images->store->memory, &id, sizeof id);
    }
}

struct build_id images_build_id(const struct images *images, const char *path) {
    const struct build_id *id = map_get(&images->build_ids, store_string(images->store, path)).pointer;
    return id ? *id : (struct build_id){0};
}

static const char *base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

struct image *images_add(struct images *images, const struct perf_mapping *mapping) {
    AUTO(buffer) struct buffer key = {0};
    buffer_append_string(&key, mapping->path);
    buffer_append(&key, &mapping->inode, sizeof mapping->inode);
    buffer_append(&key, &mapping->build_id, sizeof mapping->build_id);
    must_succeed(!key.failed);
    uint32_t number = pool_add(&images->keys, key.data, key.size);
    if (number == images->list.count) {
        struct image *image = pool_allocate(&images->store->memory, sizeof *image);
        image->path = pool_text(&images->keys, number);
        image->pid = mapping->pid;
        image->inode = mapping->inode;
        image->identity = perf_mapping_identity(mapping);
        image->build_id = mapping->build_id.size ? mapping->build_id : images_build_id(images, image->path);
        image->is_jvm = !strncmp(base_name(image->path), "libjvm.so", strlen("libjvm.so"));
        image->is_generated = !strncmp(base_name(image->path), "jitted-", strlen("jitted-"));
        vector_push(&images->list, image);
    }
    return images->list.items[number];
}

static char *build_id_path(const char *root, const struct build_id *id, size_t size, const char *ending) {
    AUTO(buffer) struct buffer digits = {0};
    for (size_t i = 0; i < size; i++)
        buffer_printf(&digits, i ? "%02x" : "%02x/", id->bytes[i]);
    return must_format("%s/.build-id/%s%s", root, buffer_text(&digits), ending);
}

char *images_cache_path(const struct build_id *id, const char *name) {
    const char *home = getenv("HOME"), *chosen = getenv("PERF_BUILDID_DIR");
    AUTO_FREE char *root = chosen ? must(strdup(chosen)) : must_format("%s/.debug", home ? home : ".");
    AUTO_FREE char *ending = must_format("/%s", name);
    return build_id_path(root, id, id->size, ending);
}

/* A file with another build id would give wrong names; with none recorded, the inode must match. */
static bool try_open_file(struct elf_file *file, int fd, const struct build_id *id, uint64_t inode) {
    if (!elf_file_init(file, fd))
        return false;
    if (id->size ? build_id_equals(id, &file->build_id) : !inode || inode == file->inode)
        return true;
    elf_file_deinit(file);
    return false;
}

/* In that process's root, or with 0 in ours. */
static bool try_in_root(struct elf_file *file, pid_t pid, const char *path, const struct build_id *id, uint64_t inode) {
    struct error ignored;
    AUTO(root) struct root root;
    if (!root_init(&root, pid, &ignored))
        return false;
    AUTO_CLOSE int fd = root_open(&root, path, (struct root_limits){ROOT_ANY_OWNER, LARGEST_FILE}, &ignored);
    return try_open_file(file, fd, id, inode);
}

/* Takes the path. */
static bool try_file(struct elf_file *file, char *path, const struct build_id *id) {
    AUTO_FREE char *taken = path;
    return try_in_root(file, 0, taken, id, 0);
}

static bool try_held_file(const struct images *images, struct image *image) {
    const struct mapped_files *held = &images->mapped_files;
    if (!held->find)
        return false;
    return try_open_file(&image->file, held->find(held->holder, image->path, image->identity), &image->build_id, 0);
}

static bool try_own_vdso(const struct images *images, struct image *image) {
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    if (!header)
        return false;
    size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
    image->own_vdso = memcpy(must(malloc(size)), header, size);
    if (elf_file_init_bytes(&image->file, image->own_vdso, size) &&
        (image->build_id.size ? build_id_equals(&image->build_id, &image->file.build_id) : images->is_same_kernel))
        return true;
    elf_file_deinit(&image->file);
    return false;
}

static bool open_file(const struct images *images, struct image *image) {
    const struct build_id *id = &image->build_id;
    struct elf_file *file = &image->file;
    bool is_vdso = !strcmp(image->path, "[vdso]");
    if (try_held_file(images, image))
        return true;
    if (id->size && try_file(file, images_cache_path(id, is_vdso ? "vdso" : "elf"), id))
        return true;
    if (is_vdso)
        return try_own_vdso(images, image);
    if (id->size && image->is_generated &&
        try_file(file, must_format("%s/%s", images->own_folder, base_name(image->path)), id))
        return true;
    if (images->symfs)
        return try_file(file, must_format("%s/%s", images->symfs, image->path), id);
    if (try_in_root(file, (pid_t)image->pid, image->path, id, image->inode))
        return true;
    return try_in_root(file, 0, image->path, id, image->inode);
}

static void open_debug_file(const struct images *images, struct image *image) {
    const struct build_id *id = &image->file.build_id;
    struct elf_file *file = &image->debug_file;
    const char *root = images->symfs ? images->symfs : "", *link = elf_file_debug_link(&image->file);
    AUTO_FREE char *system = must_format("%s/usr/lib/debug", root);
    if (!id->size)
        return;
    if (try_file(file, images_cache_path(id, "debug"), id))
        return;
    if (try_file(file, build_id_path(system, id, id->size, ".debug"), id))
        return;
    if (!link)
        return;
    int folder = (int)(base_name(image->path) - image->path);
    const char *const places[][2] = {{root, ""}, {root, ".debug/"}, {system, ""}};
    for (size_t i = 0; i < ARRAY_LENGTH(places); i++)
        if (try_file(file, must_format("%s%.*s%s%s", places[i][0], folder, image->path, places[i][1], link), id))
            return;
}

static void open_image(struct images *images, struct image *image) {
    if (!open_file(images, image) && *image->path == '/')
        store_warn(images->store,
                   "%s is missing or is not the file that was recorded, so its functions are not "
                   "named; point --symfs at a copy of the recorded system",
                   image->path);
    image->is_opened = true;
}

bool images_address(struct images *images, struct image *image, uint64_t offset, uint64_t *address) {
    if (!image->is_opened)
        open_image(images, image);
    return elf_file_address(&image->file, offset, address);
}

Dwarf_CFI *images_unwind_tables(struct image *image) {
    if (!image->unwind_tables)
        image->unwind_tables = dwarf_getcfi_elf(image->file.elf);
    return image->unwind_tables;
}

static void load_symbols(const struct images *images, struct image *image) {
    if (!elf_file_add_symbols(&image->file, SHT_SYMTAB, &image->symbols)) {
        open_debug_file(images, image);
        if (!elf_file_add_symbols(&image->debug_file, SHT_SYMTAB, &image->symbols))
            elf_file_add_symbols(&image->file, SHT_DYNSYM, &image->symbols);
    }
    symbols_sort(&image->symbols);
}

struct frame images_frame(struct images *images, const struct image *image, const char *name) {
    enum frame_kind kind = image->is_jvm ? FRAME_JVM : FRAME_NATIVE;
    if (name)
        return frames_named(images->store, kind, name);
    const char *file = base_name(image->path);
    AUTO_FREE char *bracketed = must_format(*file == '[' ? "%s" : "[%s]", file);
    return frames_named(images->store, kind, bracketed);
}

static struct frame make_frame(struct images *images, const struct image *image, const char *symbol) {
    if (image->is_generated && *symbol == '[')
        return frames_named(images->store, FRAME_MARK, symbol);
    if (image->is_generated)
        return frames_of_symbol(images->store, symbol, true);
    AUTO_FREE char *plain = must(strndup(symbol, strcspn(symbol, "@"))); /* a version may follow */
    AUTO_FREE char *demangled = cplus_demangle_v3(plain, DMGL_NO_OPTS);
    return images_frame(images, image, demangled ? demangled : plain);
}

const struct frame *images_function(struct images *images, struct image *image, uint64_t offset) {
    uint64_t address;
    if (!images_address(images, image, offset, &address))
        return NULL;
    if (!image->has_symbols)
        load_symbols(images, image);
    image->has_symbols = true;
    struct symbol *symbol = symbols_find(&image->symbols, address);
    if (!symbol)
        return NULL;
    if (!symbol->note) {
        vector_push(&image->frames, make_frame(images, image, symbol->name));
        symbol->note = (uint32_t)image->frames.count;
    }
    return &image->frames.items[symbol->note - 1];
}
