/* What a JVM runs: "pkg.Class", "module/pkg.Class", or the path of a jar or a source file. Never its arguments, which
 * can hold secrets. */
#pragma once

#include "base/buffer.h"

/* Appends it, from the properties sun.java.command and java.class.path. `is_file` says whether a path, as the JVM would
 * open it, leads to a regular file; that is the only way to tell where the name of a source file ends. */
void main_name_append(struct buffer *out, const char *command, const char *class_path,
                      bool (*is_file)(void *context, const char *path), void *context);

/* False for text that is meant as a pid, even a wrong one such as "-1" or "1,2". */
bool main_name_is_plausible(const char *text);

/* Without its folder or module. */
const char *main_name_short(const char *name);

/* Whether the glob fits the whole name, the short one, a class's simple name, or a file's without its extension. */
bool main_name_matches(const char *glob, const char *name);
