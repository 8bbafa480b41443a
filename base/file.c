/* Files and folders. */
#include "base/file.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/cleanup.h"

bool file_view_init(struct file_view *view, const char *path, struct error *error) {
    *view = (struct file_view){0};
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    return fd < 0 ? error_system(error, "cannot open %s", path) : file_view_init_open(view, fd, path, error);
}

bool file_view_init_open(struct file_view *view, int fd, const char *name, struct error *error) {
    *view = (struct file_view){0};
    struct stat status;
    if (fstat(fd, &status))
        return error_system(error, "cannot read %s", name);
    if (!S_ISREG(status.st_mode))
        return error_set(error, "%s is %s", name, S_ISDIR(status.st_mode) ? "a folder" : "not a regular file");
    if (!status.st_size)
        return true;
    const void *data = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (data == MAP_FAILED)
        return error_system(error, "cannot read %s", name);
    *view = (struct file_view){data, (size_t)status.st_size};
    return true;
}

void file_view_deinit(struct file_view *view) {
    if (view->data)
        munmap((void *)view->data, view->size);
    *view = (struct file_view){0};
}

void file_view_release_pages(const struct file_view *view) {
    if (view->data)
        madvise((void *)view->data, view->size, MADV_DONTNEED);
}

bool file_make_folders(const char *path, struct error *error) {
    AUTO_FREE char *prefix = strdup(path);
    if (!prefix)
        return error_system(error, "cannot create %s", path);
    for (size_t end = 1, length = strlen(path); end <= length; end++) {
        if (path[end] && path[end] != '/')
            continue;
        prefix[end] = 0;
        if (mkdir(prefix, 0755) && errno != EEXIST)
            return error_system(error, "cannot create %s", prefix);
        prefix[end] = path[end];
    }
    return true;
}

bool file_read_all(int fd, const char *name, struct buffer *out, struct error *error) {
    while (buffer_reserve(out, 1 << 16)) {
        ssize_t size = read(fd, out->data + out->size, out->capacity - out->size);
        if (!size)
            return true;
        if (size < 0 && errno != EINTR)
            break;
        out->size += size < 0 ? 0 : (size_t)size;
    }
    return error_system(error, "cannot read %s", name);
}

bool file_read(const char *path, struct buffer *out, struct error *error) {
    buffer_clear(out);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    return fd < 0 ? error_system(error, "cannot open %s", path) : file_read_all(fd, path, out, error);
}

bool file_write_all(int fd, const char *name, const void *data, size_t size, struct error *error) {
    for (size_t done = 0; done < size;) {
        ssize_t written = write(fd, (const char *)data + done, size - done);
        if (written < 0 && errno != EINTR)
            return error_system(error, "cannot write to %s", name);
        done += written < 0 ? 0 : (size_t)written;
    }
    return true;
}

bool file_is_same(const char *path, const char *other) {
    struct stat a, b;
    return !stat(path, &a) && !stat(other, &b) && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}
