/* A file is taken if its path is the wanted one, or else if it has the same last name and declares the same package.
 * The latter covers the modules in src.zip, and languages whose folders need not follow their packages. */
#include "report/sources.h"

#include <fcntl.h>
#include <limits.h>
#include <minizip/unzip.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/text.h"

enum { LARGEST_SOURCE = 32 << 20, BLOCK_SIZE = 1 << 12 };

/* A name comes from a recording, which must not lead to files outside the roots. */
static bool is_wanted(const struct source_file *file) {
    const char *name = file->name;
    return !file->origin && *name && strncmp(name, "../", 3) != 0 && !strstr(name, "/../");
}

static bool is_package_line(const char *line, const char *folder, size_t length) {
    static const char keyword[] = "package ";
    line += strspn(line, " ");
    if (strncmp(line, keyword, strlen(keyword)) != 0)
        return false;
    line += strlen(keyword);
    line += strspn(line, " ");
    if (strcspn(line, "; ") != length)
        return false;
    for (size_t i = 0; i < length; i++)
        if (line[i] != (folder[i] == '/' ? '.' : folder[i]))
            return false;
    return true;
}

static bool declares_its_package(const struct source_file *file) {
    const char *slash = strrchr(file->name, '/');
    for (size_t number = 1; slash && number <= file->line_starts.count; number++)
        if (is_package_line(source_file_line(file, number), file->name, (size_t)(slash - file->name)))
            return true;
    return false;
}

/* `path` is within the root. */
static void offer(struct source_file *file, const struct source_root *root, const char *path,
                  const struct buffer *bytes) {
    source_file_set_text(file, (const char *)bytes->data, bytes->size);
    if (strcmp(path, file->name) != 0 && !declares_its_package(file)) {
        source_file_set_text(file, "", 0);
        return;
    }
    AUTO_FREE char *origin = must_format("%s%s/%s", root->path, root->is_archive ? "!" : "", path);
    const char *shown = strncmp(origin, "./", 2) ? origin : origin + 2;
    AUTO(buffer) struct buffer clean = {0};
    text_append_clean(&clean, shown, strlen(shown));
    file->origin = must(strdup(must_text(&clean)));
    file->is_of_other_jdk = root->is_other_jdk;
}

/* -1 unless it is a regular file: a FIFO would block. */
static int open_regular(struct sources *sources, const char *path, struct stat *status) {
    if (stat(path, status) || !S_ISREG(status->st_mode))
        return -1;
    pool_add_text(&sources->inputs, path);
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

/* --- Folders */

static void try_file(struct sources *sources, const struct source_root *root, const char *inner_path,
                     struct source_file *file) {
    AUTO_FREE char *path = must_format("%s/%s", root->path, inner_path);
    struct stat status;
    AUTO_CLOSE int fd = open_regular(sources, path, &status);
    AUTO(buffer) struct buffer bytes = {0};
    struct error ignored;
    if (fd >= 0 && status.st_size <= LARGEST_SOURCE && file_read_all(fd, path, &bytes, &ignored))
        offer(file, root, inner_path, &bytes);
}

/* Kotlin's custom is to leave out the folders that all of a module's packages share. */
static void search_folder(struct sources *sources, const struct source_root *root, struct source_file *file) {
    for (const char *tail = file->name; tail && is_wanted(file);) {
        try_file(sources, root, tail, file);
        const char *slash = strchr(tail, '/');
        tail = slash ? slash + 1 : NULL;
    }
}

/* --- Archives */

static void archive_deinit(unzFile *archive) {
    if (*archive)
        unzClose(*archive);
}

static bool read_open_entry(unzFile archive, struct buffer *bytes) {
    while (bytes->size <= LARGEST_SOURCE) {
        must_succeed(buffer_reserve(bytes, BLOCK_SIZE));
        int size = unzReadCurrentFile(archive, bytes->data + bytes->size, BLOCK_SIZE);
        if (size <= 0)
            return !size;
        bytes->size += (size_t)size;
    }
    return false;
}

static bool read_entry(unzFile archive, struct buffer *bytes) {
    if (unzOpenCurrentFile(archive) != UNZ_OK)
        return false;
    bool is_read = read_open_entry(archive, bytes);
    bool has_right_checksum = unzCloseCurrentFile(archive) == UNZ_OK;
    return is_read && has_right_checksum;
}

static void warn_of_archive(struct sources *sources, const struct source_root *root, const char *cause) {
    AUTO_FREE char *text =
        must_format("cannot read the sources in %s, which should be a jar or a zip file: %s", root->path, cause);
    pool_add_text(&sources->warnings, text);
}

/* False if the entry was needed, and could not be read. */
static bool try_entry(const struct source_root *root, unzFile archive, const char *path, struct source_file *files,
                      size_t count) {
    AUTO(buffer) struct buffer bytes = {0};
    const char *last_name = basename(path);
    for (struct source_file *file = files; file < files + count; file++) {
        if (strcmp(basename(file->name), last_name) != 0 || !is_wanted(file))
            continue;
        if (!bytes.data && !read_entry(archive, &bytes))
            return false;
        offer(file, root, path, &bytes);
    }
    return true;
}

static bool is_any_wanted(const struct source_file *files, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (is_wanted(&files[i]))
            return true;
    return false;
}

static void search_entries(struct sources *sources, const struct source_root *root, unzFile archive,
                           struct source_file *files, size_t count) {
    int result = unzGoToFirstFile(archive);
    while (result == UNZ_OK && is_any_wanted(files, count)) {
        /* minizip does not end a name that it has cut. */
        char path[PATH_MAX];
        path[sizeof path - 1] = 0;
        result = unzGetCurrentFileInfo64(archive, NULL, path, sizeof path - 1, NULL, 0, NULL, 0);
        if (result != UNZ_OK)
            break;
        if (!try_entry(root, archive, path, files, count))
            warn_of_archive(sources, root, "an entry is damaged, too large, or not compressed with deflate");
        result = unzGoToNextFile(archive);
    }
    if (result != UNZ_OK && result != UNZ_END_OF_LIST_OF_FILE)
        warn_of_archive(sources, root, "its list of entries is damaged");
}

static void search_archive(struct sources *sources, const struct source_root *root, struct source_file *files,
                           size_t count) {
    struct stat status;
    AUTO_CLOSE int fd = open_regular(sources, root->path, &status);
    if (fd < 0) {
        warn_of_archive(sources, root, "it cannot be opened as a regular file");
        return;
    }
    AUTO(archive) unzFile archive = unzOpen64(root->path);
    if (!archive) {
        warn_of_archive(sources, root, "it has no list of entries");
        return;
    }
    search_entries(sources, root, archive, files, count);
}

void sources_find(struct sources *sources, struct source_file *files, size_t count) {
    vector_for_each (root, &sources->roots) {
        if (!is_any_wanted(files, count))
            return;
        if (root->is_archive) {
            search_archive(sources, root, files, count);
            continue;
        }
        for (size_t i = 0; i < count; i++)
            search_folder(sources, root, &files[i]);
    }
}

bool sources_finish(const struct sources *sources, struct profile *profile, const char *output, struct error *error) {
    for (uint32_t i = 0; output && i < sources->inputs.entries.count; i++)
        if (file_is_same(output, pool_text(&sources->inputs, i)))
            return error_set(error, "%s is an input, and would be lost; name another file with -o", output);
    for (uint32_t i = 0; i < sources->warnings.entries.count; i++)
        profile_warn(profile, "%s", pool_text(&sources->warnings, i));
    return true;
}
