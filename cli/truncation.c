/* The kernel's list of mappings names the file, so this also covers those that a library maps. The handler may have
 * interrupted stdio, and so uses none of it. */
#include "cli/truncation.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/uio.h>

#include "base/cleanup.h"
#include "base/output.h"

/* What does not fit is dropped. False at the end of the file. */
static bool read_line(int fd, char *line, size_t capacity) {
    size_t length = 0;
    for (char byte; read(fd, &byte, 1) == 1;) {
        if (byte == '\n') {
            line[length] = 0;
            return true;
        }
        if (length + 1 < capacity)
            line[length++] = byte;
    }
    return false;
}

/* The path of the file that is mapped there, which points into `line`; or NULL. */
static const char *find_file(uintptr_t address, char *line, size_t capacity) {
    AUTO_CLOSE int maps = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
    while (read_line(maps, line, capacity)) {
        char *rest;
        uintptr_t start = strtoul(line, &rest, 16);
        uintptr_t end = strtoul(rest + 1, &rest, 16);
        if (address >= start && address < end)
            return strchr(rest, '/');
    }
    return NULL;
}

static struct iovec piece(const char *text) {
    return (struct iovec){(void *)text, strlen(text)};
}

static void on_bus_error(int number, siginfo_t *details, UNUSED void *context) {
    output_remove_unfinished();
    char line[PATH_MAX + 128];
    const char *path =
        details->si_code == BUS_ADRERR ? find_file((uintptr_t)details->si_addr, line, sizeof line) : NULL;
    if (!path) {
        raise(number);
        return;
    }
    const struct iovec message[] = {
        piece(isatty(STDERR_FILENO) ? "\r\033[K" : ""), /* over a progress line */
        piece("perf-jvm: "),
        piece(path),
        piece(" was cut short, or its disk failed, while it was being read; try again once nothing rewrites it\n"),
    };
    UNUSED ssize_t written = writev(STDERR_FILENO, message, ARRAY_LENGTH(message));
    _exit(EXIT_FAILURE);
}

void truncation_watch(void) {
    struct sigaction action = {.sa_sigaction = on_bus_error, .sa_flags = (int)(SA_SIGINFO | SA_RESETHAND)};
    sigaction(SIGBUS, &action, NULL);
}
