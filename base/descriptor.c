/* Fills the free standard descriptors for as long as it takes to open a file.
 *
 * Moving the file afterwards would leave a moment in which another thread could print into it. Reading or writing a
 * placeholder fails just as with a closed descriptor. */
#include "base/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

int descriptor_open(const char *path, int flags, mode_t mode) {
    int placeholders[STDERR_FILENO + 1];
    int count = 0;
    for (int standard = 0; standard <= STDERR_FILENO; standard++) {
        if (fcntl(standard, F_GETFD) >= 0)
            continue;
        placeholders[count] = open("/", O_PATH | O_CLOEXEC);
        if (placeholders[count] >= 0)
            count++;
    }
    int fd = open(path, flags | O_CLOEXEC, mode);
    int reason = errno;
    for (int i = 0; i < count; i++)
        close(placeholders[i]);
    errno = reason;
    return fd;
}
