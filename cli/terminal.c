/* COLUMNS counts for a pipe too, so that a pager can be served. Colour is for a terminal alone. */
#include "cli/terminal.h"

#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

static const char *setting(const char *name) {
    const char *value = getenv(name);
    return value ? value : "";
}

struct screen terminal_screen(int fd) {
    struct screen screen = {.has_colour = isatty(fd) && !*setting("NO_COLOR") && strcmp(setting("TERM"), "dumb") != 0};
    struct winsize size = {0};
    ioctl(fd, TIOCGWINSZ, &size);
    long columns = strtol(setting("COLUMNS"), NULL, 10);
    screen.columns = columns > 0 ? (size_t)columns : size.ws_col;
    return screen;
}
