/* In a JVM that was started with descriptor 2 closed, some later file or socket gets that number. */
#include "agent/standard_error.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/cleanup.h"

static bool was_there_at_load;

/* HotSpot marks its own files to be closed on exec, which one that came through an exec cannot be. */
static bool is_inherited(void) {
    int flags = fcntl(STDERR_FILENO, F_GETFD);
    return flags >= 0 && !(flags & FD_CLOEXEC);
}

static bool is_device(void) {
    struct stat status;
    return fstat(STDERR_FILENO, &status) == 0 && S_ISCHR(status.st_mode);
}

static bool holds_jdk_classes(const char *link) {
    char path[4096];
    ssize_t length = readlink(link, path, sizeof path);
    if (length <= 0)
        return false;
    return memmem(path, (size_t)length, "/lib/modules", strlen("/lib/modules")) ||
           memmem(path, (size_t)length, "/lib/rt.jar", strlen("/lib/rt.jar"));
}

/* An agent that is attached comes too late to see which descriptors were closed. But the first file that a JVM keeps
 * open is that of its own classes: if that has 0 or 1, then 2 may have been free as well. */
static bool may_have_been_closed(void) {
    return holds_jdk_classes("/proc/self/fd/0") || holds_jdk_classes("/proc/self/fd/1");
}

__attribute__((constructor)) static void look_at_load(void) {
    if (is_inherited())
        was_there_at_load = is_device() || !may_have_been_closed();
}

bool standard_error_is_there(void) {
    return was_there_at_load;
}
