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
#include "base/clock.h"
#include "base/descriptor.h"
#include "base/file.h"
#include "base/free_space.h"
#include "format/agent_folder.h"
#include "format/agent_trim.h"
#include "format/records.h"

#define DEFAULT_MAX_SIZE (2ULL << 30)
#define MARKER_SIZE sizeof(struct jitdump_header)

#define LONGEST_WAIT (2 * SECOND) /* for a reader */

enum { LARGEST_ALLOWANCE = 256 << 10, SHORT_SPACE = 2 << 20 };

/* Of the bytes that are not trimmed. The old files of a renewal, the new ones and the library stay under 8 MB together.
 */
enum {
    TRIM_STEP = 512 << 10,
    LITTLE_BACKLOG = 1536 << 10, /* a reader that keeps up stays below this */
    WAITING_BACKLOG = 3 << 20,   /* from here, the threads that may wait do so */
    LARGEST_BACKLOG = 5 << 20,   /* from here, readers are left behind at once */
};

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

uint64_t agent_files_now(const struct agent_files *files) {
    if (files->counts_cycles) {
#ifdef __x86_64__
        return __builtin_ia32_rdtsc();
#endif
    }
    return clock_now() - (uint64_t)files->clock_offset;
}

const char *agent_files_folder(const struct agent_files *files) {
    return files->folder;
}

const char *agent_files_dump_path(const struct agent_files *files) {
    return files->by_id[AGENT_FILE_DUMP].path;
}

uint32_t agent_files_pid(const struct agent_files *files) {
    return files->pid;
}

uint64_t agent_files_max_size(const struct agent_files *files) {
    return files->max_size;
}

uint64_t agent_files_start_time(const struct agent_files *files) {
    return files->start_time;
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

/* Fills in the pattern, and returns the folder's real path or NULL. */
static char *make_unique_folder(char *pattern) {
    if (!mkdtemp(pattern))
        return NULL;
    return realpath(pattern, NULL);
}

static bool make_folder(struct agent_files *files, const char *dir, struct error *error) {
    AUTO(buffer) struct buffer path = {0};
    buffer_printf(&path, "%s%s", dir ? dir : default_base(), dir ? "" : "/.debug/jit");
    if (!file_make_folders(buffer_text(&path), error))
        return false;
    size_t parent_length = path.size;
    struct tm today;
    localtime_r(&(time_t){time(NULL)}, &today);
    buffer_printf(&path, "/java-jit-%04d%02d%02d.XXXXXXXX", today.tm_year + 1900, today.tm_mon + 1, today.tm_mday);
    buffer_append_byte(&path, 0);
    if (!path.failed)
        files->folder = make_unique_folder((char *)path.data);
    if (!files->folder)
        return error_system(error, "cannot create a folder in %.*s", (int)parent_length, buffer_text(&path));
    return true;
}

static size_t header_size(enum agent_file_id id) {
    return sizeof(struct jitdump_header) + (id == AGENT_FILE_DUMP ? 0 : sizeof(struct sidecar_state));
}

static struct jitdump_header make_header(const struct agent_files *files, enum agent_file_id id) {
    static const struct {
        uint32_t magic, version;
    } formats[] = {
        [AGENT_FILE_DUMP] = {JITDUMP_MAGIC, JITDUMP_VERSION},
        [AGENT_FILE_SIDECAR] = {SIDECAR_MAGIC, SIDECAR_VERSION},
    };
    return (struct jitdump_header){
        .magic = formats[id].magic,
        .version = formats[id].version,
        .total_size = (uint32_t)header_size(id),
        .elf_mach = own_elf_header.e_machine,
        .pid = files->pid,
        .timestamp = files->start_time,
        .flags = files->counts_cycles ? JITDUMP_FLAG_ARCH_TIMESTAMP : 0,
    };
}

static bool create_file(struct agent_files *files, enum agent_file_id id, struct error *error) {
    struct agent_file *file = &files->by_id[id];
    bool is_dump = id == AGENT_FILE_DUMP;
    if (asprintf(&file->path, is_dump ? "%s/jit-%u.dump" : "%s/jvm-%u.sidecar", files->folder, files->pid) < 0) {
        file->path = NULL;
        return error_system(error, "cannot create a file in %s", files->folder);
    }
    file->fd = descriptor_open(file->path, O_RDWR | O_CREAT | O_EXCL, 0666);
    if (file->fd < 0)
        return error_system(error, "cannot create %s", file->path);
    struct jitdump_header header = make_header(files, id);
    struct iovec parts[] = {{&header, sizeof header}, {&files->state, sizeof files->state}};
    return agent_files_append(files, id, parts, is_dump ? 1 : 2, error) == APPEND_WRITTEN;
}

static bool create_files(struct agent_files *files, const char *dir, struct error *error) {
    if (!make_folder(files, dir, error))
        return false;
    if (!create_file(files, AGENT_FILE_DUMP, error))
        return false;
    return create_file(files, AGENT_FILE_SIDECAR, error);
}

bool agent_files_init(struct agent_files *files, const char *dir, uint64_t max_size, struct error *error) {
    /* The limit is checked here and not left to the kernel: until HotSpot has set up its handlers, SIGXFSZ kills. */
    struct rlimit file_limit = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_FSIZE, &file_limit);
    *files = (struct agent_files){
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .max_size = max_size ? max_size : DEFAULT_MAX_SIZE,
        .max_file_size = file_limit.rlim_cur,
        .pid = (uint32_t)getpid(),
        .clock_offset = clock_namespace_offset(),
        .counts_cycles = wants_cycles(),
    };
    for (size_t i = 0; i < AGENT_FILE_COUNT; i++)
        files->by_id[i].fd = -1;
    files->start_time = agent_files_now(files);
    if (create_files(files, dir, error))
        return true;
    for (size_t i = 0; i < AGENT_FILE_COUNT; i++)
        if (files->by_id[i].path)
            unlink(files->by_id[i].path);
    if (files->folder)
        rmdir(files->folder);
    agent_files_deinit(files);
    return false;
}

void agent_files_deinit(struct agent_files *files) {
    agent_files_close(files, SIDECAR_DETACHED);
    for (size_t i = 0; i < AGENT_FILE_COUNT; i++)
        free(files->by_id[i].path);
    free(files->folder);
}

/* perf records executable mappings only, and learns of the dump from this one's path. */
static void *map_marker(const struct agent_files *files) {
    return mmap(NULL, MARKER_SIZE, PROT_READ | PROT_EXEC, MAP_PRIVATE, files->by_id[AGENT_FILE_DUMP].fd, 0);
}

bool agent_files_map_marker(struct agent_files *files, struct error *error) {
    void *marker = map_marker(files);
    if (marker == MAP_FAILED)
        return error_system(error, "cannot map the marker %s", files->by_id[AGENT_FILE_DUMP].path);
    files->marker = marker;
    /* perf keeps the anonymous mappings made before the marker, and they would hide code dated before them. */
    files->start_time = agent_files_now(files);
    return true;
}

static bool claim_shared_file(int fd, const char *path, struct error *error) {
    struct stat status;
    if (fd < 0 && errno == ELOOP)
        return error_set(error, "%s is a link", path);
    if (fd < 0)
        return error_system(error, "cannot open %s", path);
    if (fstat(fd, &status))
        return error_system(error, "cannot open %s", path);
    if (!S_ISREG(status.st_mode) || status.st_nlink != 1)
        return error_set(error, "%s is a link or a special file", path);
    if (status.st_uid != geteuid())
        return error_set(error, "%s belongs to another user", path);
    if (ftruncate(fd, 0))
        return error_system(error, "cannot empty %s", path);
    return true;
}

bool agent_files_open_perfmap(struct agent_files *files, struct error *error) {
    char path[32];
    snprintf(path, sizeof path, "/tmp/perf-%" PRIu32 ".map", files->pid);
    /* Private, because it shows the address layout. O_NONBLOCK keeps a FIFO of that name from stopping the JVM. */
    AUTO_CLOSE int fd = descriptor_open(path, O_WRONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK, 0600);
    if (!claim_shared_file(fd, path, error))
        return false;
    SCOPE_LOCK(&files->lock);
    char *copy = strdup(path);
    if (!copy)
        return error_system(error, "cannot open %s", path);
    files->by_id[AGENT_FILE_PERFMAP] = (struct agent_file){.fd = fd, .path = copy};
    fd = -1;
    return true;
}

static bool is_within_limits(const struct agent_files *files, const struct agent_file *file, size_t size,
                             struct error *error) {
    uint64_t total = size;
    for (size_t i = 0; i < AGENT_FILE_COUNT; i++)
        total += files->by_id[i].size;
    if (total <= files->max_size && file->size + size <= files->max_file_size)
        return true;
    if (total > files->max_size)
        error_format(error, 0, "the files in %s have reached maxsize=%" PRIu64, files->folder, files->max_size);
    else
        error_format(error, 0, "%s has reached the file size limit (ulimit -f)", file->path);
    error->system_code = EFBIG;
    return false;
}

static uint64_t pair_size(const struct agent_files *files) {
    return files->by_id[AGENT_FILE_DUMP].size + files->by_id[AGENT_FILE_SIDECAR].size;
}

static uint64_t backlog(const struct agent_files *files) {
    return pair_size(files) - files->by_id[AGENT_FILE_DUMP].trimmed - files->by_id[AGENT_FILE_SIDECAR].trimmed;
}

static bool must_stay_whole(const struct agent_files *files) {
    AUTO_CLOSE int folder = descriptor_open(files->folder, O_PATH | O_DIRECTORY, 0);
    return !faccessat(folder, AGENT_FOLDER_KEEP, F_OK, 0);
}

/* Frees what all readers have copied, but for those that lack more than `largest_lag`, or were left behind before. */
static void trim(struct agent_files *files, uint64_t largest_lag) {
    struct agent_file *dump = &files->by_id[AGENT_FILE_DUMP], *sidecar = &files->by_id[AGENT_FILE_SIDECAR];
    uint64_t dump_end = dump->size, sidecar_end = sidecar->size;
    for (uint64_t seats = files->readers; seats; seats &= seats - 1) {
        unsigned seat = (unsigned)__builtin_ctzll(seats);
        uint64_t in_dump = agent_trim_read_progress(dump->fd, seat);
        uint64_t in_sidecar = agent_trim_read_progress(sidecar->fd, seat);
        if (in_dump < dump->trimmed || in_sidecar < sidecar->trimmed)
            continue;
        if (pair_size(files) > in_dump + in_sidecar + largest_lag)
            continue;
        dump_end = in_dump < dump_end ? in_dump : dump_end;
        sidecar_end = in_sidecar < sidecar_end ? in_sidecar : sidecar_end;
    }
    files->next_trim = pair_size(files) + TRIM_STEP;
    bool goes_on = !must_stay_whole(files);
    if (goes_on)
        goes_on = agent_trim_until(dump->fd, header_size(AGENT_FILE_DUMP), dump_end, &dump->trimmed);
    if (goes_on)
        goes_on = agent_trim_until(sidecar->fd, header_size(AGENT_FILE_SIDECAR), sidecar_end, &sidecar->trimmed);
    if (!goes_on)
        files->readers = 0;
}

static void trim_if_due(struct agent_files *files) {
    if (!files->readers || backlog(files) <= LITTLE_BACKLOG)
        return;
    if (pair_size(files) >= files->next_trim || backlog(files) > LARGEST_BACKLOG)
        trim(files, LARGEST_BACKLOG);
}

bool agent_files_set_readers(struct agent_files *files, uint64_t seats) {
    SCOPE_LOCK(&files->lock);
    const struct agent_file *dump = &files->by_id[AGENT_FILE_DUMP];
    files->readers = seats && agent_trim_is_supported(dump->fd, dump->size) ? seats : 0;
    return backlog(files) != pair_size(files);
}

static bool has_backlog(struct agent_files *files, uint64_t allowed, bool is_last_try) {
    SCOPE_LOCK(&files->lock);
    if (files->is_space_short)
        allowed = LITTLE_BACKLOG;
    if (!files->readers || backlog(files) <= allowed)
        return false;
    trim(files, is_last_try ? allowed : LARGEST_BACKLOG);
    return backlog(files) > allowed;
}

static void await_backlog(struct agent_files *files, uint64_t allowed) {
    if (!has_backlog(files, allowed, false))
        return;
    uint64_t deadline = clock_now() + LONGEST_WAIT;
    for (bool is_late = false; has_backlog(files, allowed, is_late) && !is_late; is_late = clock_now() >= deadline)
        nanosleep(&(struct timespec){.tv_nsec = MILLISECOND}, NULL);
}

void agent_files_await_readers(struct agent_files *files) {
    await_backlog(files, WAITING_BACKLOG);
}

void agent_files_await_renewal(struct agent_files *files) {
    await_backlog(files, LITTLE_BACKLOG);
}

/* Others write to the file system too, and so do our other files. So only a part of the free space is used unchecked.
 */
static bool take_space(struct agent_files *files, struct agent_file *file, size_t size, struct error *error) {
    if (size <= file->allowance) {
        file->allowance -= size;
        return true;
    }
    struct free_space space = free_space_measure(file->fd, backlog(files) + files->by_id[AGENT_FILE_PERFMAP].size);
    files->is_space_short = space.bytes < SHORT_SPACE;
    if (size > space.bytes) {
        file->allowance = 0;
        error_format(error, space.system_code, "cannot write to %s and leave room %s", file->path,
                     space.system_code == ENOMEM ? "under the memory limit" : "on its file system");
        return false;
    }
    uint64_t part = (space.bytes - size) / 4;
    file->allowance = part < LARGEST_ALLOWANCE ? part : LARGEST_ALLOWANCE;
    return true;
}

bool agent_files_have_space(struct agent_files *files) {
    SCOPE_LOCK(&files->lock);
    return free_space_measure(files->by_id[AGENT_FILE_DUMP].fd, backlog(files)).bytes >= SHORT_SPACE;
}

static void store_state(struct agent_files *files) {
    ssize_t ignored =
        pwrite(files->by_id[AGENT_FILE_SIDECAR].fd, &files->state, sizeof files->state, sizeof(struct jitdump_header));
    (void)ignored;
}

/* Recorders read it, to tell the user. */
static void note_write_error(struct agent_files *files, int system_code) {
    if (files->state.write_error == system_code)
        return;
    files->state.write_error = (uint16_t)system_code;
    store_state(files);
}

/* A torn record is harmless only as the last one, so if it cannot be cut off the file is closed, and this is false. */
static bool remove_torn_record(struct agent_file *file) {
    if (!ftruncate(file->fd, (off_t)file->size))
        return true;
    close(file->fd);
    file->fd = -1;
    return false;
}

static enum append_result append(struct agent_files *files, struct agent_file *file, const struct iovec *parts,
                                 int count, struct error *error) {
    if (file->fd < 0)
        return APPEND_CLOSED;
    size_t size = 0;
    for (int i = 0; i < count; i++)
        size += parts[i].iov_len;
    if (!is_within_limits(files, file, size, error))
        return APPEND_LIMIT;
    trim_if_due(files);
    if (!take_space(files, file, size, error))
        return APPEND_FAILED;
    ssize_t written;
    do
        written = pwritev(file->fd, parts, count, (off_t)file->size);
    while (written < 0 && errno == EINTR);
    if (written == (ssize_t)size) {
        file->size += size;
        return APPEND_WRITTEN;
    }
    error_format(error, written < 0 ? errno : ENOSPC, "cannot write to %s", file->path);
    if (written > 0) {
        if (!remove_torn_record(file))
            return APPEND_LIMIT;
    }
    return error->system_code == EFBIG ? APPEND_LIMIT : APPEND_FAILED;
}

enum append_result agent_files_append(struct agent_files *files, enum agent_file_id id, const struct iovec *parts,
                                      int count, struct error *error) {
    SCOPE_LOCK(&files->lock);
    enum append_result result = append(files, &files->by_id[id], parts, count, error);
    if (id != AGENT_FILE_PERFMAP && (result == APPEND_FAILED || result == APPEND_LIMIT))
        note_write_error(files, error->system_code);
    return result;
}

enum append_result agent_files_append_extra(struct agent_files *files, const struct buffer *records,
                                            struct error *error) {
    SCOPE_LOCK(&files->lock);
    uint64_t limit = files->max_size < files->max_file_size ? files->max_size : files->max_file_size;
    if (records->failed) {
        error_format(error, 0, "out of memory");
        return APPEND_FAILED;
    }
    if (files->extra_size + records->size > limit / 2) {
        error_format(error, 0, "events, samples and thread names have reached half of the size limit (maxsize=)");
        note_write_error(files, EFBIG);
        return APPEND_LIMIT;
    }
    struct iovec part = {records->data, records->size};
    enum append_result result = append(files, &files->by_id[AGENT_FILE_SIDECAR], &part, 1, error);
    if (result == APPEND_WRITTEN)
        files->extra_size += records->size;
    if (result == APPEND_FAILED || result == APPEND_LIMIT)
        note_write_error(files, error->system_code);
    else if (files->state.stop_reason == SIDECAR_RUNNING && files->state.write_error != EFBIG)
        note_write_error(files, 0);
    return result;
}

void agent_files_append_fact(struct agent_files *files, const char *name, const char *value) {
    AUTO(buffer) struct buffer record = {0};
    size_t offset = record_begin(&record, SIDECAR_FACT, agent_files_now(files));
    buffer_append_string(&record, name);
    buffer_append_string(&record, value);
    record_end(&record, offset, 0);
    struct error ignored;
    agent_files_append_extra(files, &record, &ignored);
}

static void begin_gap(struct agent_files *files, enum sidecar_stop_reason reason, uint64_t time) {
    if (files->state.stop_reason != SIDECAR_RUNNING)
        return;
    files->state.stop_time = time;
    files->state.stop_reason = reason;
    store_state(files);
}

void agent_files_begin_gap(struct agent_files *files, enum sidecar_stop_reason reason, uint64_t time) {
    SCOPE_LOCK(&files->lock);
    begin_gap(files, reason, time);
}

void agent_files_end_gap(struct agent_files *files) {
    SCOPE_LOCK(&files->lock);
    if (files->state.stop_reason != SIDECAR_WRITE_FAILED)
        return;
    AUTO(buffer) struct buffer record = {0};
    size_t offset = record_begin(&record, SIDECAR_GAP, agent_files_now(files));
    buffer_append_varint(&record, files->state.stop_time);
    record_end(&record, offset, 0);
    if (record.failed)
        return;
    struct iovec part = {record.data, record.size};
    struct error ignored; /* the gap then stays open */
    if (append(files, &files->by_id[AGENT_FILE_SIDECAR], &part, 1, &ignored) != APPEND_WRITTEN)
        return;
    files->state = (struct sidecar_state){.renewals = files->state.renewals};
    store_state(files);
}

bool agent_files_overwrite(struct agent_files *files, enum agent_file_id id, uint64_t offset, const void *data,
                           size_t size) {
    SCOPE_LOCK(&files->lock);
    return pwrite(files->by_id[id].fd, data, size, (off_t)offset) == (ssize_t)size;
}

/* A file with the header of one of the pair, under a name of its own until it takes that one's place. */
struct successor {
    int fd;
    struct buffer path;
};

static void successor_deinit(struct successor *successor) {
    if (successor->fd >= 0)
        unlink(buffer_text(&successor->path));
    cleanup_close(&successor->fd);
    buffer_deinit(&successor->path);
}

static bool successor_init(struct successor *successor, const struct agent_files *files, enum agent_file_id id,
                           struct sidecar_state state) {
    buffer_printf(&successor->path, "%s/next-%d", files->folder, (int)id);
    struct sidecar_header header;
    ssize_t size = (ssize_t)header_size(id);
    if (successor->path.failed || pread(files->by_id[id].fd, &header, (size_t)size, 0) != size)
        return false;
    header.common.reserved = 0; /* it is not trimmed */
    header.state = state;
    successor->fd = descriptor_open(buffer_text(&successor->path), O_RDWR | O_CREAT | O_EXCL, 0666);
    return write(successor->fd, &header, (size_t)size) == size;
}

/* The descriptor keeps its number, by which the tool knows that the agent is still there. */
static void adopt(struct agent_files *files, enum agent_file_id id, const struct successor *successor) {
    dup3(successor->fd, files->by_id[id].fd, O_CLOEXEC);
    files->by_id[id].size = header_size(id);
    files->by_id[id].trimmed = 0;
}

/* The old one would keep the old dump on the disk. */
static void replace_marker(struct agent_files *files) {
    void *marker = files->marker ? map_marker(files) : MAP_FAILED;
    if (marker == MAP_FAILED)
        return;
    munmap(files->marker, MARKER_SIZE);
    files->marker = marker;
}

bool agent_files_renew(struct agent_files *files) {
    SCOPE_LOCK(&files->lock);
    AUTO(successor) struct successor dump = {.fd = -1}, sidecar = {.fd = -1};
    struct sidecar_state state = files->state;
    state.renewals++;
    if (state.stop_reason == SIDECAR_RUNNING)
        state.write_error = 0;
    if (!successor_init(&dump, files, AGENT_FILE_DUMP, state))
        return false;
    if (!successor_init(&sidecar, files, AGENT_FILE_SIDECAR, state))
        return false;
    if (rename(buffer_text(&dump.path), files->by_id[AGENT_FILE_DUMP].path))
        return false;
    if (rename(buffer_text(&sidecar.path), files->by_id[AGENT_FILE_SIDECAR].path))
        return false;
    adopt(files, AGENT_FILE_DUMP, &dump);
    adopt(files, AGENT_FILE_SIDECAR, &sidecar);
    files->state = state;
    files->extra_size = 0;
    files->next_trim = 0;
    replace_marker(files);
    return true;
}

void agent_files_close(struct agent_files *files, enum sidecar_stop_reason reason) {
    SCOPE_LOCK(&files->lock);
    begin_gap(files, reason, agent_files_now(files));
    struct jitdump_prefix last = {JIT_CODE_CLOSE, sizeof last, agent_files_now(files)};
    struct error ignored; /* the close record is optional */
    append(files, &files->by_id[AGENT_FILE_DUMP], &(struct iovec){&last, sizeof last}, 1, &ignored);
    if (files->marker)
        munmap(files->marker, MARKER_SIZE);
    files->marker = NULL;
    files->readers = 0;
    for (size_t i = 0; i < AGENT_FILE_COUNT; i++) {
        cleanup_close(&files->by_id[i].fd);
        files->by_id[i].fd = -1;
    }
}
