/* Runs other programs. */
#include "base/process.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/memory.h"

int process_wait(pid_t child) {
    int status = 0;
    while (waitpid(child, &status, 0) < 0)
        if (errno != EINTR)
            return EXIT_FAILURE;
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

bool process_capture(const char *const argv[], struct buffer *output, int *exit_code, struct error *error) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC))
        return error_system(error, "cannot run %s", argv[0]);
    AUTO_CLOSE int reading = ends[0];
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
    pid_t child;
    int failure = posix_spawnp(&child, argv[0], &actions, NULL, (char *const *)argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    if (failure) {
        errno = failure;
        return error_system(error, "cannot run %s", argv[0]);
    }
    buffer_clear(output);
    bool is_read = file_read_all(reading, argv[0], output, error);
    *exit_code = process_wait(child);
    return is_read;
}

bool process_is_on_path(const char *name) {
    if (strchr(name, '/'))
        return !access(name, X_OK);
    const char *search_path = getenv("PATH");
    AUTO_FREE char *folders = must(strdup(search_path ? search_path : "/bin:/usr/bin"));
    for (char *rest = folders, *folder; (folder = strsep(&rest, ":"));) {
        AUTO_FREE char *path = must_format("%s/%s", *folder ? folder : ".", name);
        if (*name && !access(path, X_OK))
            return true;
    }
    return false;
}

bool process_find_beside_self(const char *name, char path[PATH_MAX]) {
    char own[PATH_MAX];
    if (!realpath("/proc/self/exe", own))
        return false;
    *strrchr(own, '/') = 0;
    AUTO_FREE char *candidate = must_format("%s/%s", own, name);
    return realpath(candidate, path) != NULL;
}

static _Noreturn void run_supervised(const char *const argv[], const struct process_supervisor *supervisor,
                                     int output) {
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    if (supervisor->prepare)
        supervisor->prepare(supervisor->context);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    execvp(argv[0], (char *const *)argv);
    dprintf(STDERR_FILENO, "cannot run %s: %s", argv[0], strerror(errno));
    _exit(EXIT_FAILURE);
}

static bool read_supervised(int fd, const struct process_supervisor *supervisor, struct buffer *output,
                            struct error *error) {
    enum { PAUSE_MILLISECONDS = 10, MOST_OUTPUT = 1 << 16 };
    do {
        if (poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, PAUSE_MILLISECONDS) <= 0)
            continue;
        char part[4096];
        ssize_t size = read(fd, part, sizeof part);
        if (!size)
            return true;
        if (size > 0 && output->size < MOST_OUTPUT)
            buffer_append(output, part, (size_t)size);
    } while (supervisor->may_go_on(supervisor->context, error));
    return false;
}

bool process_supervise(const char *const argv[], const struct process_supervisor *supervisor, struct buffer *output,
                       struct error *error) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC))
        return error_system(error, "cannot run %s", argv[0]);
    AUTO_CLOSE int reading = ends[0];
    pid_t child = fork();
    if (!child)
        run_supervised(argv, supervisor, ends[1]);
    close(ends[1]);
    if (child < 0)
        return error_system(error, "cannot run %s", argv[0]);
    setpgid(child, child); /* the child may not have got that far */
    buffer_clear(output);
    bool has_finished = read_supervised(reading, supervisor, output, error);
    kill(-child, SIGKILL); /* also one that has closed its output, and lingers */
    process_wait(child);
    return has_finished;
}
