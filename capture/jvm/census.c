/* A JVM's counters say what it runs, however it was launched. Without them its command line has to do. */
#include "capture/jvm/census.h"

#include <dirent.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/memory.h"
#include "base/procfs.h"
#include "capture/jvm/command_line.h"
#include "capture/jvm/counters_file.h"
#include "format/counters.h"
#include "format/main_name.h"

static bool is_file(void *context, const char *path) {
    const struct jvm *jvm = context;
    AUTO_FREE char *link = must_format("/proc/%d/cwd", jvm->pid);
    char folder[PATH_MAX] = "";
    if (*path != '/' && readlink(link, folder, sizeof folder - 1) < 0)
        return false;
    AUTO_FREE char *whole = must_format("%s/%s", folder, path);
    AUTO_CLOSE int fd = jvm_find_file(jvm, whole);
    struct stat status;
    return fd >= 0 && !fstat(fd, &status) && S_ISREG(status.st_mode);
}

static void append_from_counters(struct buffer *name, struct jvm *jvm) {
    AUTO(buffer) struct buffer file = {0};
    if (!counters_file_read(jvm, &file))
        return;
    struct cursor counters = cursor_over(file.data, file.size);
    const char *command = counters_find_text(counters, "sun.rt.javaCommand");
    const char *class_path = counters_find_text(counters, "java.property.java.class.path");
    if (command)
        main_name_append(name, command, class_path ? class_path : "", is_file, jvm);
}

static void append_from_command_line(struct buffer *name, pid_t pid) {
    AUTO(buffer) struct buffer words = {0};
    struct error ignored;
    if (!procfs_read(pid, "cmdline", &words, &ignored))
        return;
    const char *found = command_line_main_name(cursor_over(words.data, words.size));
    if (found)
        buffer_append_text(name, found);
}

static char *find_name(struct jvm *jvm, const char *process_name) {
    AUTO(buffer) struct buffer name = {0};
    append_from_counters(&name, jvm);
    if (!name.size && !strcmp(process_name, "java"))
        append_from_command_line(&name, jvm->pid);
    return must(strdup(name.size ? must_text(&name) : process_name));
}

static bool is_jvm(pid_t pid, const char *status, const char *process_name) {
    /* A JVM's child has its memory map until it runs another program, but only one thread. */
    if (procfs_number(status, "Threads", 1) < 2)
        return false;
    AUTO(buffer) struct buffer maps = {0};
    struct error error;
    if (!procfs_read(pid, "maps", &maps, &error))
        return error.system_code == EACCES && !strcmp(process_name, "java");
    /* A debugger or a profiler maps the library too, to read it. */
    const char *rest = buffer_text(&maps);
    for (struct procfs_mapping mapping; procfs_next_mapping(&rest, "/libjvm.so", &mapping);)
        if (mapping.is_executable)
            return true;
    return false;
}

bool census_find(struct census_entry *entry, pid_t pid) {
    AUTO(buffer) struct buffer text = {0};
    struct error ignored; /* it has exited, or is hidden */
    if (!procfs_read(pid, "status", &text, &ignored))
        return false;
    const char *status = buffer_text(&text);
    const char *name_field = procfs_field(status, "Name");
    AUTO_FREE char *process_name = must(strndup(name_field, strcspn(name_field, "\n")));
    if (procfs_number(status, "Tgid", 1) != pid || !is_jvm(pid, status, process_name))
        return false;
    entry->jvm = jvm_from_status(pid, status);
    entry->name = find_name(&entry->jvm, process_name);
    return true;
}

bool census_visit_pids(void (*visit)(void *argument, pid_t pid), void *argument, struct error *error) {
    DIR *folder = opendir("/proc");
    if (!folder)
        return error_system(error, "cannot look for JVMs in /proc");
    for (const struct dirent *entry = readdir(folder); entry; entry = readdir(folder)) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (pid > 0)
            visit(argument, pid);
    }
    closedir(folder);
    return true;
}

static void add_if_jvm(void *argument, pid_t pid) {
    struct census *census = argument;
    struct census_entry entry;
    if (census_find(&entry, pid))
        vector_push(census, entry);
}

bool census_init(struct census *census, struct error *error) {
    *census = (struct census){0};
    return census_visit_pids(add_if_jvm, census, error);
}

void census_deinit(struct census *census) {
    vector_for_each (entry, census) {
        free(entry->name);
    }
    free(census->items);
}
