/* The lock is on /proc/PID/fd. That is there before the agent is, leaves nothing behind, cannot be swapped for another
 * file, and can be opened only by those who may attach. */
#include "capture/jvm/turn.h"

#include <fcntl.h>
#include <sys/file.h>

#include "base/cleanup.h"
#include "base/memory.h"
#include "capture/jvm/patience.h"

int turn_open(const struct jvm *jvm, struct error *error) {
    AUTO_FREE char *path = must_format("/proc/%d/fd", jvm->pid);
    int turn = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (turn >= 0)
        return turn;
    int cause = errno;
    if (jvm_check_running(jvm, error))
        error_format(error, cause, "cannot open %s", path);
    return -1;
}

bool turn_take(int turn, const struct jvm *jvm, struct error *error) {
    struct patience patience = {
        .jvm = jvm,
        .failure = "is held by another perf-jvm, which is attaching or detaching, and may be stopped",
        .seconds = 30,
    };
    while (flock(turn, LOCK_EX | LOCK_NB)) {
        if (errno != EWOULDBLOCK)
            return error_system(error, "cannot lock /proc/%d/fd", jvm->pid);
        if (!patience_pause(&patience, error))
            return false;
    }
    return true;
}

void turn_end(int turn) {
    flock(turn, LOCK_UN);
}

int turn_open_taken(const struct jvm *jvm, struct error *error) {
    int turn = turn_open(jvm, error);
    if (turn < 0)
        return -1;
    if (turn_take(turn, jvm, error))
        return turn;
    close(turn);
    return -1;
}
