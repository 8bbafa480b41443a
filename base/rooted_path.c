/* Splits the path into a root and the path inside that. */
#include "base/rooted_path.h"

#include <ctype.h>

#include "base/cleanup.h"
#include "base/memory.h"

/* The process whose root the path leads through, or 0. Leaves in `path` what follows that root. */
static pid_t take_root(const char **path) {
    static const char before[] = "/proc/", after[] = "/root/";
    if (strncmp(*path, before, strlen(before)) != 0 || !isdigit((unsigned char)(*path)[strlen(before)]))
        return 0;
    char *end;
    long pid = strtol(*path + strlen(before), &end, 10);
    if (!pid || pid > INT32_MAX || strncmp(end, after, strlen(after)) != 0)
        return 0;
    *path = end + strlen(after) - 1;
    return (pid_t)pid;
}

static int open_without_link(const struct root *root, const char *inside, const char *shown, struct root_limits limits,
                             struct error *error) {
    const char *slash = strrchr(inside, '/');
    const char *name = slash ? slash + 1 : inside;
    AUTO_FREE char *folder_path = must_format("%.*s.", (int)(name - inside), inside);
    AUTO_CLOSE int folder = root_find(root, folder_path);
    if (folder >= 0)
        return root_open_in(folder, name, shown, limits, error);
    error_format(error, errno, "cannot open %s", shown);
    return -1;
}

static int open_path(const char *path, struct rooted_rules rules, struct error *error) {
    const char *inside = path;
    AUTO(root) struct root root;
    if (!root_init(&root, take_root(&inside), error)) {
        error->system_code = ENOENT;
        return -1;
    }
    if (rules.may_be_link)
        return root_open(&root, inside, rules.limits, error);
    return open_without_link(&root, inside, path, rules.limits, error);
}

bool rooted_path_view(struct file_view *view, const char *path, struct rooted_rules rules, struct error *error) {
    *view = (struct file_view){0};
    AUTO_CLOSE int fd = open_path(path, rules, error);
    if (fd >= 0)
        return file_view_init_open(view, fd, path, error);
    if (error->system_code == ENOTDIR)
        error->system_code = ENOENT;
    return false;
}
