/* The agent's output files. */
#include "jvmti_agent.h"

#include <elf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "format/records.h"

#define DEFAULT_MAX_SIZE (2ULL << 30)
#define MARKER_SIZE sizeof(struct jitdump_header)

/* The linker's name for this library's own ELF header, which tells the processor. */
extern const Elf64_Ehdr own_elf_header __asm__("__ehdr_start") __attribute__((visibility("hidden")));

static bool wants_cycles(void) {
#ifdef __x86_64__
    const char *setting = getenv("JITDUMP_USE_ARCH_TIMESTAMP");
    return setting && *setting && strcmp(setting, "0") != 0;
#else
    return false; /* jitdump defines no such clock here */
#endif
}

uint64_t jvmti_agent_now(const struct jvmti_agent *output) {
    if (output->counts_cycles) {
#ifdef __x86_64__
        return __builtin_ia32_rdtsc();
#endif
    }
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static const char *default_base(void) {
    static const char *const variables[] = {"JITDUMPDIR", "HOME"};
    for (size_t i = 0; i < ARRAY_LENGTH(variables); i++) {
        const char *value = getenv(variables[i]);
        if (value && *value)
            return value;
    }
    return ".";
}

static bool make_folder(struct jvmti_agent *output, const char *dir, struct error *error) {
    AUTO(buffer) struct buffer path = {0};
    buffer_printf(&path, "%s%s", dir ? dir : default_base(), dir ? "" : "/.debug/jit");
    if (!file_make_folders(buffer_text(&path), error))
        return false;
    size_t parent_length = path.size;
    struct tm today;
    localtime_r(&(time_t){time(NULL)}, &today);
    buffer_printf(&path, "/java-jit-%04d%02d%02d.XXXXXXXX", today.tm_year + 1900, today.tm_mon + 1, today.tm_mday);
    char *pattern = (char *)buffer_text(&path);
    if (path.failed || !mkdtemp(pattern) || !(output->folder = realpath(pattern, NULL)))
        return error_system(error, "cannot create a folder in %.*s", (int)parent_length, pattern);
    return true;
}

static bool create_file(struct jvmti_agent *output, enum output_id id, struct error *error) {
    struct output_file *file = &output->files[id];
    static const uint32_t versions[] = {[OUTPUT_DUMP] = JITDUMP_VERSION, [OUTPUT_SIDECAR] = SIDECAR_VERSION};
    bool is_dump = id == OUTPUT_DUMP;
    if (asprintf(&file->path, is_dump ? "%s/jit-%u.dump" : "%s/jvm-%u.sidecar", output->folder, output->pid) < 0) {
        file->path = NULL;
        return error_system(error, "cannot create a file in %s", output->folder);
    }
    file->fd = open(file->path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file->fd < 0)
        return error_system(error, "cannot create %s", file->path);
    struct jitdump_header header = {
        .magic = is_dump ? JITDUMP_MAGIC : SIDECAR_MAGIC,
        .version = versions[id],
        .total_size = (uint32_t)(sizeof header + (is_dump ? 0 : sizeof output->state)),
        .elf_mach = own_elf_header.e_machine,
        .pid = output->pid,
        .timestamp = output->start_time,
        .flags = output->counts_cycles ? JITDUMP_FLAG_ARCH_TIMESTAMP : 0,
    };
    struct iovec parts[] = {{&header, sizeof header}, {&output->state, sizeof output->state}};
    return jvmti_agent_append(output, id, parts, is_dump ? 1 : 2, error) == OUTPUT_WRITTEN;
}

bool jvmti_agent_init(struct jvmti_agent *output, const char *dir, uint64_t max_size, struct error *error) {
    /* The limit is checked here and not left to the kernel: until HotSpot has set up its handlers, SIGXFSZ kills. */
    struct rlimit file_limit = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_FSIZE, &file_limit);
    *output = (struct jvmti_agent){
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .max_size = max_size ? max_size : DEFAULT_MAX_SIZE,
        .max_file_size = file_limit.rlim_cur,
        .pid = (uint32_t)getpid(),
        .counts_cycles = wants_cycles(),
    };
    for (size_t i = 0; i < OUTPUT_COUNT; i++)
        output->files[i].fd = -1;
    output->start_time = jvmti_agent_now(output);
    if (make_folder(output, dir, error) && create_file(output, OUTPUT_DUMP, error) &&
        create_file(output, OUTPUT_SIDECAR, error))
        return true;
    for (size_t i = 0; i < OUTPUT_COUNT; i++)
        if (output->files[i].path)
            unlink(output->files[i].path);
    if (output->folder)
        rmdir(output->folder);
    jvmti_agent_deinit(output);
    return false;
}

void jvmti_agent_deinit(struct jvmti_agent *output) {
    jvmti_agent_close(output, SIDECAR_DETACHED);
    for (size_t i = 0; i < OUTPUT_COUNT; i++)
        free(output->files[i].path);
    free(output->folder);
}

bool jvmti_agent_map_marker(struct jvmti_agent *output, struct error *error) {
    /* perf records executable mappings only, and learns of the dump from this one's path. */
    void *marker = mmap(NULL, MARKER_SIZE, PROT_READ | PROT_EXEC, MAP_PRIVATE, output->files[OUTPUT_DUMP].fd, 0);
    if (marker == MAP_FAILED)
        return error_system(error, "cannot map the marker %s", output->files[OUTPUT_DUMP].path);
    output->marker = marker;
    /* perf keeps the anonymous mappings made before the marker, and they would hide code dated before them. */
    output->start_time = jvmti_agent_now(output);
    return true;
}

static bool claim_shared_file(int fd, const char *path, struct error *error) {
    struct stat status;
    if (fd < 0 && errno == ELOOP)
        return error_set(error, "%s is a link", path);
    if (fd < 0 || fstat(fd, &status))
        return error_system(error, "cannot open %s", path);
    if (!S_ISREG(status.st_mode) || status.st_nlink != 1)
        return error_set(error, "%s is a link or a special file", path);
    if (status.st_uid != geteuid())
        return error_set(error, "%s belongs to another user", path);
    return !ftruncate(fd, 0) || error_system(error, "cannot empty %s", path);
}

bool jvmti_agent_open_perfmap(struct jvmti_agent *output, struct error *error) {
    char path[32];
    snprintf(path, sizeof path, "/tmp/perf-%" PRIu32 ".map", output->pid);
    /* Private, because it shows the address layout. O_NONBLOCK keeps a FIFO of that name from stopping the JVM. */
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
    if (!claim_shared_file(fd, path, error))
        return false;
    SCOPE_LOCK(&output->lock);
    char *copy = strdup(path);
    if (!copy)
        return error_system(error, "cannot open %s", path);
    output->files[OUTPUT_PERFMAP] = (struct output_file){fd, 0, copy};
    fd = -1;
    return true;
}

static bool is_within_limits(const struct jvmti_agent *output, const struct output_file *file, size_t size,
                             struct error *error) {
    uint64_t total = size;
    for (size_t i = 0; i < OUTPUT_COUNT; i++)
        total += output->files[i].size;
    if (total <= output->max_size && file->size + size <= output->max_file_size)
        return true;
    if (total > output->max_size)
        error_format(error, 0, "the files in %s have reached maxsize=%" PRIu64, output->folder, output->max_size);
    else
        error_format(error, 0, "%s has reached the file size limit (ulimit -f)", file->path);
    error->system_code = EFBIG;
    return false;
}

static enum output_result append(struct jvmti_agent *output, struct output_file *file, const struct iovec *parts,
                                 int count, struct error *error) {
    if (file->fd < 0)
        return OUTPUT_CLOSED;
    size_t size = 0;
    for (int i = 0; i < count; i++)
        size += parts[i].iov_len;
    if (!is_within_limits(output, file, size, error))
        return OUTPUT_LIMIT;
    ssize_t written;
    do
        written = pwritev(file->fd, parts, count, (off_t)file->size);
    while (written < 0 && errno == EINTR);
    if (written == (ssize_t)size) {
        file->size += size;
        return OUTPUT_WRITTEN;
    }
    error_format(error, written < 0 ? errno : ENOSPC, "cannot write to %s", file->path);
    if (written > 0 && ftruncate(file->fd, (off_t)file->size)) {
        /* A torn record is harmless only as the last one. */
        close(file->fd);
        file->fd = -1;
        return OUTPUT_LIMIT;
    }
    return error->system_code == EFBIG ? OUTPUT_LIMIT : OUTPUT_FAILED;
}

enum output_result jvmti_agent_append(struct jvmti_agent *output, enum output_id id, const struct iovec *parts,
                                      int count, struct error *error) {
    SCOPE_LOCK(&output->lock);
    return append(output, &output->files[id], parts, count, error);
}

enum output_result jvmti_agent_append_extra(struct jvmti_agent *output, const struct buffer *records,
                                            struct error *error) {
    SCOPE_LOCK(&output->lock);
    uint64_t limit = output->max_size < output->max_file_size ? output->max_size : output->max_file_size;
    if (records->failed) {
        error_format(error, 0, "out of memory");
        return OUTPUT_FAILED;
    }
    if (output->extra_size + records->size > limit / 2) {
        error_format(error, 0, "events and thread names have reached half of the size limit (maxsize=)");
        return OUTPUT_LIMIT;
    }
    struct iovec part = {records->data, records->size};
    enum output_result result = append(output, &output->files[OUTPUT_SIDECAR], &part, 1, error);
    output->extra_size += result == OUTPUT_WRITTEN ? records->size : 0;
    return result;
}

void jvmti_agent_append_fact(struct jvmti_agent *output, const char *name, const char *value) {
    AUTO(buffer) struct buffer record = {0};
    size_t offset = record_begin(&record, SIDECAR_FACT, jvmti_agent_now(output));
    buffer_append_string(&record, name);
    buffer_append_string(&record, value);
    record_end(&record, offset, 0);
    struct error ignored;
    jvmti_agent_append_extra(output, &record, &ignored);
}

static bool store_state(struct jvmti_agent *output, struct sidecar_state state) {
    output->state = state;
    return pwrite(output->files[OUTPUT_SIDECAR].fd, &state, sizeof state, sizeof(struct jitdump_header)) ==
           sizeof state;
}

static void begin_gap(struct jvmti_agent *output, enum sidecar_stop_reason reason, uint64_t time) {
    if (output->state.stop_reason == SIDECAR_RUNNING)
        store_state(output, (struct sidecar_state){time, reason, 0});
}

void jvmti_agent_begin_gap(struct jvmti_agent *output, enum sidecar_stop_reason reason, uint64_t time) {
    SCOPE_LOCK(&output->lock);
    begin_gap(output, reason, time);
}

void jvmti_agent_end_gap(struct jvmti_agent *output) {
    SCOPE_LOCK(&output->lock);
    if (output->state.stop_reason != SIDECAR_WRITE_FAILED)
        return;
    AUTO(buffer) struct buffer record = {0};
    size_t offset = record_begin(&record, SIDECAR_GAP, jvmti_agent_now(output));
    buffer_append_varint(&record, output->state.stop_time);
    record_end(&record, offset, 0);
    struct iovec part = {record.data, record.size};
    struct error ignored; /* the gap then stays open */
    if (!record.failed && append(output, &output->files[OUTPUT_SIDECAR], &part, 1, &ignored) == OUTPUT_WRITTEN)
        store_state(output, (struct sidecar_state){0});
}

bool jvmti_agent_overwrite(struct jvmti_agent *output, enum output_id id, uint64_t offset, const void *data,
                           size_t size) {
    SCOPE_LOCK(&output->lock);
    return pwrite(output->files[id].fd, data, size, (off_t)offset) == (ssize_t)size;
}

void jvmti_agent_close(struct jvmti_agent *output, enum sidecar_stop_reason reason) {
    SCOPE_LOCK(&output->lock);
    begin_gap(output, reason, jvmti_agent_now(output));
    struct jitdump_prefix last = {JIT_CODE_CLOSE, sizeof last, jvmti_agent_now(output)};
    struct error ignored; /* the close record is optional */
    append(output, &output->files[OUTPUT_DUMP], &(struct iovec){&last, sizeof last}, 1, &ignored);
    if (output->marker)
        munmap(output->marker, MARKER_SIZE);
    output->marker = NULL;
    for (size_t i = 0; i < OUTPUT_COUNT; i++) {
        cleanup_close(&output->files[i].fd);
        output->files[i].fd = -1;
    }
}
