/* Opens a file by a path that may lead through /proc/PID/root, without leaving that root. For the tool alone. */
#pragma once

#include "base/root.h"

struct rooted_rules {
    struct root_limits limits;
    bool may_be_link; /* for a place that the user chose; what leads to the file's folder always may */
};

/* The error's code is ENOENT if nothing is there, which is also so if the process has gone or is closed to us. */
bool rooted_path_view(struct file_view *view, const char *path, struct rooted_rules rules, struct error *error);
