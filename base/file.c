/* Files and folders. */
#include "base/file.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/cleanup.h"

bool file_view_init(struct file_view *view, const char *path, struct error *error) {
    *view = (struct file_view){0};
    struct stat status;
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0 || fstat(fd, &status))
        return error_system(error, "cannot open %s", path);
    if (!S_ISREG(status.st_mode))
        return error_set(error, "%s is %s", path, S_ISDIR(status.st_mode) ? "a folder" : "not a regular file");
    if (!status.st_size)
        return true;
    const void *data = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (data == MAP_FAILED)
        return error_system(error, "cannot read %s", path);
    *view = (struct file_view){data, (size_t)status.st_size};
    return true;
}

void file_view_deinit(struct file_view *view) {
    if (view->data)
        munmap((void *)view->data, view->size);
    *view = (struct file_view){0};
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
