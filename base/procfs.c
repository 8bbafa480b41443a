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
    size_t length = strlen(key);
    bool is_first = !strncmp(status, key, length) && status[length] == ':';
    const char *line = is_first ? status : strstr(status, start);
    if (!line)
        return "";
    const char *found = strchr(line, ':') + 1;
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

/* Steps over that many words, and the blanks after each. */
static const char *skip_words(const char *text, int count) {
    for (int i = 0; i < count; i++) {
        text += strcspn(text, " \n");
        text += strspn(text, " ");
    }
    return text;
}

struct procfs_life procfs_life(pid_t pid) {
    enum { STATE = 1, FLAGS = 7, START_TIME = 20, PF_EXITING = 4 }; /* fields, counted from the name */
    AUTO(buffer) struct buffer text = {0};
    struct error ignored;
    if (!procfs_read(pid, "stat", &text, &ignored))
        return (struct procfs_life){.state = 'Z'};
    const char *name_end = strrchr(buffer_text(&text), ')');
    if (!name_end)
        return (struct procfs_life){.state = 'Z'};
    struct procfs_life life = {*skip_words(name_end, STATE), strtoull(skip_words(name_end, START_TIME), NULL, 10)};
    if (strtoull(skip_words(name_end, FLAGS), NULL, 10) & PF_EXITING)
        life.state = 'Z';
    return life;
}

uint64_t procfs_mask(const char *status, const char *key) {
    return strtoull(procfs_field(status, key), NULL, 16);
}

bool procfs_next_mapping(const char **maps, const char *part, struct procfs_mapping *mapping) {
    enum { PERMISSIONS = 1, OFFSET = 2, INODE = 4, PATH = 5 };
    while (**maps) {
        const char *line = *maps, *end = strchrnul(line, '\n'), *path = skip_words(line, PATH);
        *maps = *end ? end + 1 : end;
        if (!memmem(path, (size_t)(end - path), part, strlen(part)))
            continue;
        char *dash;
        uint64_t start = strtoull(line, &dash, 16);
        const char *permissions = skip_words(line, PERMISSIONS);
        *mapping = (struct procfs_mapping){
            .start = start,
            .end = *dash == '-' ? strtoull(dash + 1, NULL, 16) : start,
            .is_executable = memchr(permissions, 'x', strcspn(permissions, " \n")),
            .offset = strtoull(skip_words(line, OFFSET), NULL, 16),
            .inode = strtoull(skip_words(line, INODE), NULL, 10),
            .path = path,
            .path_length = (size_t)(end - path),
        };
        return true;
    }
    return false;
}
