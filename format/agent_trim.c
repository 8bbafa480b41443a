/* A lock needs no disk space and no right to write, belongs to one file, and ends with a process that is killed. Each
 * seat has its own range of offsets, in which it locks from its progress to the end. */
#include "format/agent_trim.h"

#include <fcntl.h>
#include <stddef.h>
#include <unistd.h>

#include "jitdump.h"

#define RANGE_SIZE (INT64_C(1) << 48)
#define FIELD_OFFSET offsetof(struct jitdump_header, reserved)

enum { UNIT = 4096 }; /* of the header's field */

void agent_trim_report_progress(int fd, unsigned seat, uint64_t offset) {
    off_t start = seat * RANGE_SIZE, done = (off_t)offset;
    fcntl(fd, F_OFD_SETLK, &(struct flock){.l_type = F_RDLCK, .l_start = start + done, .l_len = RANGE_SIZE - done});
    if (done)
        fcntl(fd, F_OFD_SETLK, &(struct flock){.l_type = F_UNLCK, .l_start = start, .l_len = done});
}

uint64_t agent_trim_read_progress(int fd, unsigned seat) {
    off_t start = seat * RANGE_SIZE;
    struct flock lock = {.l_type = F_WRLCK, .l_start = start, .l_len = RANGE_SIZE};
    if (fcntl(fd, F_OFD_GETLK, &lock) || lock.l_type == F_UNLCK || lock.l_start < start)
        return 0;
    return (uint64_t)(lock.l_start - start);
}

static bool punch_hole(int fd, uint64_t start, uint64_t end) {
    return !fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)start, (off_t)(end - start));
}

/* A hole beyond the end changes nothing. */
bool agent_trim_is_supported(int fd, uint64_t size) {
    return punch_hole(fd, size, size + 1);
}

/* The header is changed first, so that no reader takes the hole's zeros for records. */
bool agent_trim_until(int fd, uint64_t header_size, uint64_t offset, uint64_t *trimmed) {
    uint32_t units = (uint32_t)(offset / UNIT);
    uint64_t end = (uint64_t)units * UNIT;
    if (end <= *trimmed)
        return true;
    if (pwrite(fd, &units, sizeof units, FIELD_OFFSET) != sizeof units)
        return false;
    *trimmed = end;
    return punch_hole(fd, header_size, end);
}

uint64_t agent_trim_offset(int fd) {
    uint32_t units;
    return pread(fd, &units, sizeof units, FIELD_OFFSET) == sizeof units ? (uint64_t)units * UNIT : 0;
}
