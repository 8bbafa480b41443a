/* A look lists the JVM's threads, and reads the status of the new ones alone. */
#include "capture/sharing/thread_ids.h"

#include <dirent.h>
#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/procfs.h"

enum { PAUSE_PER_LOOK = 20 }; /* times its duration, so that a busy JVM costs us 5% of a processor at most */

struct thread_ids {
    pid_t pid;
    int writes, quit; /* inotify, and an eventfd */
    bool has_watcher;
    pthread_t watcher;
    pthread_mutex_t lock; /* for the rest */
    struct map alive;     /* at the last look */
    struct buffer lines;
};

static void look(struct thread_ids *ids) {
    AUTO_FREE char *folder = must_format("/proc/%d/task", ids->pid);
    DIR *tasks = opendir(folder);
    if (!tasks)
        return;
    SCOPE_LOCK(&ids->lock);
    struct map alive = {0};
    for (const struct dirent *task; (task = readdir(tasks));) {
        uint32_t tid = (uint32_t)strtoul(task->d_name, NULL, 10);
        uint32_t own = (uint32_t)map_get(&ids->alive, tid).number;
        if (tid && !own) {
            own = procfs_own_id((pid_t)tid);
            if (own)
                buffer_printf(&ids->lines, "%u %u\n", tid, own);
        }
        must_insert(&alive, tid)->number = own;
    }
    closedir(tasks);
    map_deinit(&ids->alive);
    ids->alive = alive;
}

static void *watch(void *context) {
    struct thread_ids *ids = context;
    struct pollfd sources[] = {{.fd = ids->quit, .events = POLLIN}, {.fd = ids->writes, .events = POLLIN}};
    while (poll(sources, ARRAY_LENGTH(sources), -1) > 0 && !sources[0].revents) {
        char events[4096];
        if (read(ids->writes, events, sizeof events) < 0)
            break;
        uint64_t before = clock_own_cpu();
        look(ids);
        struct timespec pause = clock_timespec(PAUSE_PER_LOOK * (clock_own_cpu() - before));
        ppoll(sources, 1, &pause, NULL);
    }
    return NULL;
}

/* Without it, as when inotify's limits are reached, threads that live between two takes are missed. */
static void start_watcher(struct thread_ids *ids, int sidecar) {
    AUTO_FREE char *path = must_format("/proc/self/fd/%d", sidecar);
    if (ids->quit < 0 || inotify_add_watch(ids->writes, path, IN_MODIFY) < 0)
        return;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    ids->has_watcher = !pthread_create(&ids->watcher, NULL, watch, ids);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

struct thread_ids *thread_ids_create(pid_t pid, int sidecar) {
    struct thread_ids *ids = must_create(struct thread_ids);
    *ids = (struct thread_ids){
        .pid = pid,
        .writes = inotify_init1(IN_CLOEXEC),
        .quit = eventfd(0, EFD_CLOEXEC),
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    start_watcher(ids, sidecar);
    look(ids);
    return ids;
}

void thread_ids_destroy(struct thread_ids *ids) {
    if (!ids)
        return;
    if (ids->has_watcher) {
        eventfd_write(ids->quit, 1);
        pthread_join(ids->watcher, NULL);
    }
    cleanup_close(&ids->writes);
    cleanup_close(&ids->quit);
    map_deinit(&ids->alive);
    buffer_deinit(&ids->lines);
    free(ids);
}

void thread_ids_take(struct thread_ids *ids, struct buffer *lines) {
    look(ids);
    SCOPE_LOCK(&ids->lock);
    buffer_append(lines, ids->lines.data, ids->lines.size);
    buffer_clear(&ids->lines);
}
