/* Every runtime names a container's control group after its id, so none of them has to be asked. */
#include "capture/jvm/identity.h"

#include <pwd.h>
#include <stdio.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/procfs.h"
#include "base/root.h"
#include "capture/jvm/counters_file.h"
#include "format/counters.h"

#define HEX_DIGITS "0123456789abcdef"

/* getpwuid would load libraries, which a static program cannot count on. */
static void find_user(struct identity *identity, uid_t uid) {
    snprintf(identity->user, sizeof identity->user, "%u", uid);
    FILE *users = fopen("/etc/passwd", "re");
    if (!users)
        return;
    const struct passwd *user = fgetpwent(users);
    while (user && user->pw_uid != uid)
        user = fgetpwent(users);
    if (user)
        snprintf(identity->user, sizeof identity->user, "%s", user->pw_name);
    fclose(users);
}

/* The last is the innermost. */
static void find_container(struct identity *identity, const char *groups) {
    for (const char *at = groups + strcspn(groups, HEX_DIGITS); *at; at += strcspn(at, HEX_DIGITS)) {
        size_t length = strspn(at, HEX_DIGITS);
        if (length == sizeof identity->container - 1)
            memcpy(identity->container, at, length);
        at += length;
    }
}

/* systemd's names have underscores for the dashes. */
static void find_pod(struct identity *identity, const char *groups) {
    for (const char *at = strstr(groups, "pod"); at; at = strstr(at, "pod")) {
        at += strlen("pod");
        size_t length = strspn(at, HEX_DIGITS "-_");
        if (length == sizeof identity->pod - 1)
            memcpy(identity->pod, at, length);
    }
    for (char *at = strchr(identity->pod, '_'); at; at = strchr(at, '_'))
        *at = '-';
}

void identity_read_groups(struct identity *identity, const char *groups) {
    find_container(identity, groups);
    find_pod(identity, groups);
}

static void find_version_in_counters(struct identity *identity, const struct jvm *jvm) {
    AUTO(buffer) struct buffer file = {0};
    if (!counters_file_read(jvm, &file))
        return;
    const char *version = counters_find_text(cursor_over(file.data, file.size), "java.property.java.version");
    snprintf(identity->version, sizeof identity->version, "%s", version ? version : "");
}

static void read_release(struct identity *identity, const struct jvm *jvm, const char *folder) {
    enum { LARGEST_RELEASE = 1 << 16 };
    AUTO_FREE char *path = must_format("%s/release", folder);
    AUTO(root) struct root root;
    struct error ignored;
    root_init(&root, jvm->pid, &ignored);
    AUTO_CLOSE int fd = root_open(&root, path, (struct root_limits){ROOT_ANY_OWNER, LARGEST_RELEASE}, &ignored);
    AUTO(buffer) struct buffer text = {0};
    file_read_all(fd, path, &text, &ignored);
    const char *line = strstr(buffer_text(&text), "JAVA_VERSION=");
    if (line)
        sscanf(line, "JAVA_VERSION=\"%31[^\"\n]", identity->version);
}

/* The file is in the JDK's top folder, which is at most five steps up from jre/lib/amd64/server/libjvm.so. */
static void find_version_in_release(struct identity *identity, const struct jvm *jvm) {
    enum { MOST_STEPS = 5 };
    AUTO(buffer) struct buffer maps = {0};
    struct error ignored;
    procfs_read(jvm->pid, "maps", &maps, &ignored);
    struct procfs_mapping library;
    if (!procfs_next_mapping(&(const char *){buffer_text(&maps)}, "/libjvm.so", &library))
        return;
    AUTO_FREE char *folder = must(strndup(library.path, library.path_length));
    for (int step = 0; step < MOST_STEPS && !*identity->version && strchr(folder, '/'); step++) {
        *strrchr(folder, '/') = 0;
        read_release(identity, jvm, folder);
    }
}

static void find_service(struct identity *identity, pid_t pid) {
    static const char lead[] = "OTEL_SERVICE_NAME=";
    AUTO(buffer) struct buffer variables = {0};
    struct error ignored;
    procfs_read(pid, "environ", &variables, &ignored);
    for (struct cursor rest = cursor_over(variables.data, variables.size); cursor_left(&rest);) {
        const char *variable = cursor_string(&rest);
        if (!strncmp(variable, lead, strlen(lead)))
            snprintf(identity->service, sizeof identity->service, "%s", variable + strlen(lead));
    }
}

static uint64_t since_boot(const struct jvm *jvm) {
    return jvm->start_time * (SECOND / (uint64_t)sysconf(_SC_CLK_TCK));
}

/* The kernel's own figure, unlike a difference of two clocks, is the same each time that it is read. */
static time_t find_boot_time(void) {
    AUTO(buffer) struct buffer text = {0};
    struct error ignored;
    file_read("/proc/stat", &text, &ignored);
    const char *line = strstr(buffer_text(&text), "\nbtime ");
    return line ? strtol(line + strlen("\nbtime "), NULL, 10) : 0;
}

void identity_init(struct identity *identity, const struct jvm *jvm) {
    *identity = (struct identity){.start = find_boot_time() + (time_t)(since_boot(jvm) / SECOND)};
    find_user(identity, jvm->uid);
    AUTO(buffer) struct buffer groups = {0};
    struct error ignored;
    procfs_read(jvm->pid, "cgroup", &groups, &ignored);
    identity_read_groups(identity, buffer_text(&groups));
    find_version_in_counters(identity, jvm);
    if (!*identity->version)
        find_version_in_release(identity, jvm);
    find_service(identity, jvm->pid);
}

uint64_t identity_age(const struct jvm *jvm) {
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    return clock_nanoseconds(now) - since_boot(jvm);
}
