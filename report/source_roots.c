/* Knows where users, build tools and JDKs keep sources. */
#include <dirent.h>
#include <glob.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "report/sources.h"

enum { DEEPEST_MODULE = 5 };

void sources_deinit(struct sources *sources) {
    vector_for_each (root, &sources->roots) {
        free(root->path);
    }
    free(sources->roots.items);
    pool_deinit(&sources->inputs);
    pool_deinit(&sources->warnings);
}

static void add_root(struct sources *sources, const char *path, bool is_archive, bool is_other_jdk) {
    vector_push(&sources->roots, (struct source_root){must(strdup(path)), is_archive, is_other_jdk});
}

static bool has_entry(const char *folder, const char *name) {
    AUTO_FREE char *path = must_format("%s/%s", folder, name);
    return !access(path, F_OK);
}

/* --- Projects */

static void add_matching_folders(struct sources *sources, const char *folder, const char *pattern) {
    AUTO(buffer) struct buffer whole = {0};
    for (const char *at = folder; *at; at++) {
        if (strchr("\\*?[]{},", *at))
            buffer_append_byte(&whole, '\\');
        buffer_append_byte(&whole, (uint8_t)*at);
    }
    buffer_printf(&whole, "/%s", pattern);
    glob_t found = {0};
    if (!glob(must_text(&whole), GLOB_ONLYDIR, NULL, &found))
        for (size_t i = 0; i < found.gl_pathc; i++)
            add_root(sources, found.gl_pathv[i], false, false);
    globfree(&found);
}

static void add_module(struct sources *sources, const char *folder) {
    static const char *const layouts[] = {"src/*/java",
                                          "src/*/kotlin",
                                          "src/*/scala",
                                          "src/*/groovy",
                                          "src/*/clojure",
                                          "src/*/webapp",
                                          "src",
                                          "target/generated-sources/*",
                                          "target/generated-test-sources/*",
                                          "build/generated/sources/*/*/*",
                                          "build/generated/source/*/*/*",
                                          "build/jmh-generated-sources"};
    for (size_t i = 0; i < ARRAY_LENGTH(layouts); i++)
        add_matching_folders(sources, folder, layouts[i]);
}

static int may_be_module(const struct dirent *entry) {
    static const char *const others[] = {"src", "target", "build", "node_modules"};
    for (size_t i = 0; i < ARRAY_LENGTH(others); i++)
        if (!strcmp(entry->d_name, others[i]))
            return false;
    return *entry->d_name != '.';
}

/* A module of Gradle's needs no build file of its own, so every folder is tried. */
static void add_inner_modules(struct sources *sources, const char *folder, int depth) {
    AUTO_FREE struct dirent **entries = NULL;
    int count = scandir(folder, &entries, may_be_module, alphasort);
    for (int i = 0; i < count; i++) {
        AUTO_FREE char *path = must_format("%s/%s", folder, entries[i]->d_name);
        free(entries[i]);
        struct stat status;
        if (lstat(path, &status) || !S_ISDIR(status.st_mode))
            continue;
        if (has_entry(path, "src"))
            add_module(sources, path);
        if (depth < DEEPEST_MODULE)
            add_inner_modules(sources, path, depth + 1);
    }
}

/* Any other folder may be as large as a home folder, and is not searched. */
static bool is_project(const char *folder) {
    static const char *const names[] = {"pom.xml",      "settings.gradle",  "settings.gradle.kts",
                                        "build.gradle", "build.gradle.kts", "build.sbt"};
    for (size_t i = 0; i < ARRAY_LENGTH(names); i++)
        if (has_entry(folder, names[i]))
            return true;
    return false;
}

void sources_add_project(struct sources *sources, const char *folder) {
    add_root(sources, folder, false, false);
    add_module(sources, folder);
    if (is_project(folder))
        add_inner_modules(sources, folder, 1);
}

bool sources_add_path(struct sources *sources, const char *source_path, struct error *error) {
    AUTO_FREE char *paths = must(strdup(source_path));
    for (char *rest = paths, *path; (path = strsep(&rest, ":"));) {
        if (!*path)
            continue;
        struct stat status;
        if (stat(path, &status))
            return error_system(error, "cannot look for sources in %s", path);
        if (S_ISDIR(status.st_mode))
            sources_add_project(sources, path);
        else
            add_root(sources, path, true, false);
    }
    return true;
}

/* --- JDKs */

static bool add_jdk_archive(struct sources *sources, const char *folder, const char *name, bool is_other_jdk) {
    AUTO_FREE char *path = must_format("%s/%s", folder, name);
    if (access(path, R_OK))
        return false;
    vector_for_each (root, &sources->roots) {
        if (root->is_archive && file_is_same(root->path, path))
            return true;
    }
    add_root(sources, path, true, is_other_jdk);
    return true;
}

static void cut_last_names(char *path, int count) {
    for (char *slash; count && (slash = strrchr(path, '/')); count--)
        *slash = 0;
}

/* Up to JDK 8, what runs is in "jre", beside src.zip. */
static bool add_jdk(struct sources *sources, const char *home, bool is_other_jdk) {
    if (add_jdk_archive(sources, home, "lib/src.zip", is_other_jdk))
        return true;
    AUTO_FREE char *outer = must(strdup(home));
    if (!strcmp(basename(home), "jre"))
        cut_last_names(outer, 1);
    return add_jdk_archive(sources, outer, "src.zip", is_other_jdk);
}

/* It is HOME/lib/server/libjvm.so, and up to JDK 8 HOME/lib/PROCESSOR/server/libjvm.so. */
void sources_add_recorded_jdk(struct sources *sources, const char *jvm_library) {
    AUTO_FREE char *home = must(strdup(jvm_library));
    cut_last_names(home, 2);
    cut_last_names(home, strcmp(basename(home), "lib") ? 2 : 1);
    add_jdk(sources, home, false);
}

void sources_add_local_jdk(struct sources *sources) {
    const char *java_home = getenv("JAVA_HOME");
    if (java_home && *java_home && add_jdk(sources, java_home, true))
        return;
    const char *search_path = getenv("PATH");
    AUTO_FREE char *folders = must(strdup(search_path ? search_path : ""));
    for (char *rest = folders, *folder; (folder = strsep(&rest, ":"));) {
        AUTO_FREE char *launcher = must_format("%s/java", folder);
        AUTO_FREE char *home = realpath(launcher, NULL);
        if (!home)
            continue;
        cut_last_names(home, 2);
        add_jdk(sources, home, true);
        return;
    }
}
