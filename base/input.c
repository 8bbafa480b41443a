/* A pipe is kept in a file with no name. */
#include "base/input.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/memory.h"
#include "base/output.h"

static bool spool(struct input *input, int fd, input_progress *progress, struct error *error) {
    AUTO_CLOSE int copy = output_open_scratch(error);
    if (copy < 0)
        return false;
    char block[1 << 16];
    uint64_t done = 0;
    for (ssize_t size; (size = read(fd, block, sizeof block));) {
        if (size < 0)
            return error_system(error, "cannot read %s", input->name);
        if (!file_write_all(copy, "a temporary file in TMPDIR", block, (size_t)size, error))
            return false;
        done += (uint64_t)size;
        if (progress)
            progress("receiving", done, 0);
    }
    return file_view_init_open(&input->view, copy, input->name, error);
}

bool input_init(struct input *input, const char *path, input_progress *progress, struct error *error) {
    bool is_stdin = !strcmp(path, "-");
    *input = (struct input){.name = must(strdup(is_stdin ? "standard input" : path))};
    AUTO_CLOSE int fd = is_stdin ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (fd < 0 || fstat(fd, &status))
        return error_system(error, "cannot open %s", input->name);
    bool is_pipe = S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode);
    input->is_stream = is_pipe || is_stdin;
    return is_pipe ? spool(input, fd, progress, error) : file_view_init_open(&input->view, fd, input->name, error);
}

void input_deinit(struct input *input) {
    free(input->name);
    file_view_deinit(&input->view);
    *input = (struct input){0};
}

bool input_is_folder(const char *path) {
    struct stat status;
    return strcmp(path, "-") != 0 && !stat(path, &status) && S_ISDIR(status.st_mode);
}
