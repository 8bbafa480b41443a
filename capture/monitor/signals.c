/* A full pipe or "ulimit -f" must show as a failed write, so their signals are blocked as well. */
#include "capture/monitor/signals.h"

#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>

#include "base/cleanup.h"
#include "base/clock.h"

static const int endings[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};

static pid_t needed_parent; /* like the signal mask, it is the whole process's */

static sigset_t set_of_endings(void) {
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < ARRAY_LENGTH(endings); i++)
        sigaddset(&set, endings[i]);
    return set;
}

int signals_open(void) {
    sigset_t set = set_of_endings();
    struct sigaction hangup;
    sigaction(SIGHUP, NULL, &hangup);
    if (hangup.sa_handler == SIG_IGN)
        sigdelset(&set, SIGHUP);
    signal(SIGCHLD, SIG_DFL);
    sigaddset(&set, SIGCHLD);
    sigaddset(&set, SIGPIPE);
    sigaddset(&set, SIGXFSZ);
    sigprocmask(SIG_BLOCK, &set, NULL);
    return signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC);
}

bool signals_take(int fd) {
    sigset_t set = set_of_endings();
    bool is_end = needed_parent && getppid() != needed_parent;
    for (struct signalfd_siginfo received; read(fd, &received, sizeof received) == sizeof received;)
        is_end |= sigismember(&set, (int)received.ssi_signo) == 1;
    return is_end;
}

bool signals_await(int fd, uint64_t deadline) {
    struct timespec timeout = clock_timespec(clock_left(deadline));
    ppoll(&(struct pollfd){fd, POLLIN, 0}, 1, &timeout, NULL);
    return signals_take(fd);
}

void signals_depend_on(pid_t parent) {
    needed_parent = parent;
}

void signals_ignore(void) {
    for (size_t i = 0; i < ARRAY_LENGTH(endings); i++)
        signal(endings[i], SIG_IGN);
    sigset_t set = set_of_endings();
    sigprocmask(SIG_UNBLOCK, &set, NULL);
}
