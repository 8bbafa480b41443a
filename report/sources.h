/* Finds source files by the names that frames give them, in folders, jars and the JDK's src.zip. */
#pragma once

#include "base/error.h"
#include "base/pool.h"
#include "profile/profile.h"

struct source_root {
    char *path;
    bool is_archive;
    bool is_other_jdk;
};

/* The places to look in; an earlier one wins. A zeroed struct has none. */
struct sources {
    VECTOR(struct source_root) roots;
    struct pool inputs;   /* the paths of the files that were read */
    struct pool warnings; /* sentences, about archives that could not be read */
};

struct source_file {
    const char *name;     /* "pkg/File.java"; the caller sets it, and zeroes the rest */
    char *origin;         /* "PATH" or "ARCHIVE!/ENTRY", cleaned for printing; NULL while it is not found */
    bool is_of_other_jdk; /* not the recorded one, so its lines may have moved */
    struct buffer text;   /* see source_file_set_text */
    VECTOR(size_t) line_starts;
};

void sources_deinit(struct sources *sources);

/* Adds folders and archives, joined with ':'. Fails if one is not there. */
bool sources_add_path(struct sources *sources, const char *source_path, struct error *error);

/* Adds the folder, and those under it where Maven and Gradle keep sources, in every module. */
void sources_add_project(struct sources *sources, const char *folder);

/* Adds the src.zip of the JDK to which this libjvm.so belongs, if it has one. */
void sources_add_recorded_jdk(struct sources *sources, const char *jvm_library);

/* Adds that of JAVA_HOME, or else of the java on PATH. */
void sources_add_local_jdk(struct sources *sources);

/* Fills the files that it finds. Ask for all at once: each call goes through whole archives. */
void sources_find(struct sources *sources, struct source_file *files, size_t count);

/* After the last sources_find: gives the profile its warnings, and fails if the output, which may be NULL, is a file or
 * an archive that was read. */
bool sources_finish(const struct sources *sources, struct profile *profile, const char *output, struct error *error);

void source_file_deinit(struct source_file *file);

/* Splits the bytes into lines as javac does. Each becomes a string of printable UTF-8, with spaces for tabs. */
void source_file_set_text(struct source_file *file, const char *bytes, size_t size);

/* The first is number 1. NULL if the file has no such line. */
static inline const char *source_file_line(const struct source_file *file, size_t number) {
    if (!number || number > file->line_starts.count)
        return NULL;
    return (const char *)file->text.data + file->line_starts.items[number - 1];
}
