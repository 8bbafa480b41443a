/* Writes under a temporary name in the same folder, then renames. */
#include "base/output.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio_ext.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/memory.h"

static char *volatile unfinished[4];

void output_remove_unfinished(void) {
    for (size_t i = 0; i < ARRAY_LENGTH(unfinished); i++)
        if (unfinished[i])
            unlink(unfinished[i]);
}

static void on_signal(int number) {
    output_remove_unfinished();
    raise(number);
}

static void track(const char *old, char *new) {
    static bool is_installed;
    if (!is_installed) {
        static const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGXFSZ};
        for (size_t i = 0; i < ARRAY_LENGTH(signals); i++)
            if (signal(signals[i], SIG_IGN) != SIG_IGN)
                sigaction(signals[i], &(struct sigaction){.sa_handler = on_signal, .sa_flags = (int)SA_RESETHAND},
                          NULL);
        atexit(output_remove_unfinished);
        is_installed = true;
    }
    for (size_t i = 0; i < ARRAY_LENGTH(unfinished); i++) {
        if (unfinished[i] == old) {
            unfinished[i] = new;
            return;
        }
    }
}

static int create_temporary(struct output *output) {
    char *temporary = must_format("%s.%d.tmp", output->path, getpid());
    int fd = open(temporary, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0)
        free(temporary);
    else
        track(NULL, output->temporary = temporary);
    return fd;
}

bool output_init(struct output *output, const char *path, struct error *error) {
    bool is_stdout = !strcmp(path, "-");
    struct stat status;
    bool exists = !is_stdout && !stat(path, &status), is_special = exists && !S_ISREG(status.st_mode);
    /* A link stays, and its target is replaced. */
    char *target = exists && !is_special ? realpath(path, NULL) : NULL;
    *output = (struct output){.path = target ? target : must(strdup(is_stdout ? "standard output" : path))};
    int fd = is_stdout ? dup(STDOUT_FILENO) : is_special ? open(path, O_WRONLY | O_CLOEXEC) : create_temporary(output);
    if (fd < 0)
        return error_system(error, "cannot write to %s", path);
    output->stream = must(fdopen(fd, "w"));
    __fsetlocking(output->stream, FSETLOCKING_BYCALLER);
    return true;
}

bool output_commit(struct output *output, struct error *error) {
    bool has_failed = ferror(output->stream);
    has_failed |= fclose(output->stream) != 0;
    output->stream = NULL;
    if (has_failed || (output->temporary && rename(output->temporary, output->path)))
        return error_system(error, "cannot write to %s", output->path);
    return true;
}

void output_deinit(struct output *output) {
    if (output->stream)
        fclose(output->stream);
    if (output->temporary) {
        unlink(output->temporary);
        track(output->temporary, NULL);
    }
    free(output->temporary);
    free(output->path);
    *output = (struct output){0};
}

bool output_save(const char *path, const void *data, size_t size, struct error *error) {
    AUTO(output) struct output output;
    if (!output_init(&output, path, error))
        return false;
    if (!file_write_all(fileno(output.stream), path, data, size, error))
        return false;
    return output_commit(&output, error);
}

int output_open_scratch(struct error *error) {
    const char *chosen = getenv("TMPDIR");
    const char *folder = chosen && *chosen ? chosen : "/tmp";
    AUTO_FREE char *path = must_format("%s/perf-jvm.XXXXXX", folder);
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd < 0)
        error_format(error, errno, "cannot create a temporary file in %s, which TMPDIR can change", folder);
    else
        unlink(path);
    return fd;
}
