/* The formats are those of proc(5). */
#include "base/procfs.h"

#include <ctype.h>
#include <dirent.h>
#include <limits.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/memory.h"

bool procfs_read(pid_t pid, const char *name, struct buffer *out, struct error *error) {
    AUTO_FREE char *path = must_format("/proc/%d/%s", pid, name);
    return file_read(path, out, error);
}

const char *procfs_field(const char *status, const char *key) {
    AUTO_FREE char *start = must_format("\n%s:", key);
    const char *found = strstr(status, start);
    if (!found)
        return "";
    found += strlen(start);
    return found + strspn(found, " \t");
}

long procfs_number(const char *status, const char *key, int n) {
    const char *text = procfs_field(status, key);
    long number = 0;
    for (int i = 0; i < n && isdigit((unsigned char)*text); i++) {
        char *end;
        number = strtol(text, &end, 10);
        text = end + strspn(end, " \t");
    }
    return number;
}

uint32_t procfs_own_id(pid_t id) {
    AUTO(buffer) struct buffer status = {0};
    struct error ignored;
    if (!procfs_read(id, "status", &status, &ignored))
        return 0;
    return (uint32_t)procfs_number(buffer_text(&status), "NSpid", INT_MAX);
}

void procfs_append_thread_ids(pid_t pid, struct buffer *pairs) {
    AUTO_FREE char *folder = must_format("/proc/%d/task", pid);
    DIR *tasks = opendir(folder);
    if (!tasks)
        return;
    for (const struct dirent *task; (task = readdir(tasks));) {
        pid_t tid = (pid_t)strtol(task->d_name, NULL, 10);
        uint32_t own = tid ? procfs_own_id(tid) : 0;
        if (own)
            buffer_printf(pairs, "%d %u\n", tid, own);
    }
    closedir(tasks);
}
