/* The child runs no other program, so it has our memory, descriptors and blocked signals. */
#include "capture/monitor/errand.h"

#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "base/cleanup.h"

bool errand_start(struct errand *errand, void (*job)(void *argument, struct errand_result *result), void *argument,
                  int last_signal, struct error *error) {
    struct errand_result *result =
        mmap(NULL, sizeof *result, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (result == MAP_FAILED)
        return error_system(error, "cannot start a process");
    pid_t parent = getpid();
    pid_t pid = fork();
    if (pid < 0) {
        error_format(error, errno, "cannot start a process");
        munmap(result, sizeof *result);
        return false;
    }
    if (!pid) {
        prctl(PR_SET_PDEATHSIG, last_signal);
        if (getppid() == parent)
            job(argument, result);
        _exit(EXIT_SUCCESS);
    }
    *errand = (struct errand){pid, result};
    return true;
}

bool errand_collect(struct errand *errand, bool waits, struct errand_result *result) {
    int status;
    if (!errand->pid || waitpid(errand->pid, &status, waits ? 0 : WNOHANG) != errand->pid)
        return false;
    *result = *errand->result;
    if (WIFSIGNALED(status))
        error_format(&result->error, 0, "its process has ended: %s", strsignal(WTERMSIG(status)));
    else if (WEXITSTATUS(status))
        error_format(&result->error, 0, "its process has ended with exit code %d", WEXITSTATUS(status));
    if (WIFSIGNALED(status) || WEXITSTATUS(status))
        result->outcome = ERRAND_CRASHED;
    munmap(errand->result, sizeof *errand->result);
    *errand = (struct errand){0};
    return true;
}

void errand_signal(const struct errand *errand, int number) {
    if (errand->pid)
        kill(errand->pid, number);
}

void errand_deinit(struct errand *errand) {
    errand_signal(errand, SIGKILL);
    struct errand_result ignored;
    errand_collect(errand, true, &ignored);
}
