/* The agent's folder keeps its name, by which a reader finds it. */
#include "capture/sharing/collection.h"

#include <fcntl.h>
#include <stdio.h>

#include "base/cleanup.h"
#include "base/memory.h"
#include "base/root.h"
#include "capture/sharing/inheritance.h"
#include "capture/sharing/thread_ids.h"
#include "format/agent_folder.h"
#include "format/sidecar_reader.h"

/* The JVM's user could fill our disk with a file that is one large hole. The agent stops at 2 GB by default. */
#define LARGEST_FILE (UINT64_C(32) << 30)
#define NEW_COUNTS "counts.new"
#define DUMP_HEADER_SIZE sizeof(struct jitdump_header)
#define SIDECAR_HEADER_SIZE (DUMP_HEADER_SIZE + sizeof(struct sidecar_state))

enum part { PART_DUMP, PART_SIDECAR, PART_COUNTS, PART_THREAD_IDS, PART_COUNT };

/* The caller frees it. */
static char *name_of(const struct collection *collection, enum part part) {
    unsigned pid = (unsigned)collection->lodging->jvm->own_pid;
    switch (part) {
    case PART_DUMP:
        return must_format(AGENT_FOLDER_DUMP, pid);
    case PART_SIDECAR:
        return must_format(AGENT_FOLDER_SIDECAR, pid);
    case PART_COUNTS:
        return must_format(AGENT_FOLDER_COUNTS, pid);
    default:
        return must_format(AGENT_FOLDER_THREAD_IDS);
    }
}

/* The owner is that of the open sidecar, as some file systems give all files to one user. */
static int open_original(const struct collection *collection, enum part part, struct error *error) {
    const struct lodging *lodging = collection->lodging;
    AUTO_FREE char *name = name_of(collection, part);
    AUTO_FREE char *shown = must_format("%s/%s", lodging->outside, name);
    ROOT_ACT_AS(lodging->jvm->uid, lodging->jvm->gid);
    return root_open_in(lodging->folder, name, shown, (struct root_limits){lodging->sidecar.st_uid, LARGEST_FILE},
                        error);
}

/* It starts with all the threads that are there. */
static void watch_thread_ids(struct collection *collection) {
    const struct jvm *jvm = collection->lodging->jvm;
    if (collection->thread_ids)
        thread_ids_take(collection->thread_ids, &collection->unwritten_ids);
    thread_ids_destroy(collection->thread_ids);
    if (jvm->own_pid != jvm->pid)
        collection->thread_ids = thread_ids_create(jvm->pid, collection->sidecar.original);
}

bool collection_init(struct collection *collection, const struct lodging *lodging, struct error *error) {
    *collection = (struct collection){
        .lodging = lodging, .dump = MIRROR_OF(-1), .sidecar = MIRROR_OF(-1), .folder = -1, .ids_file = -1};
    if (!lodging_check(lodging, error))
        return false;
    collection->dump.original = open_original(collection, PART_DUMP, error);
    if (collection->dump.original < 0)
        return false;
    collection->sidecar.original = open_original(collection, PART_SIDECAR, error);
    if (collection->sidecar.original < 0)
        return false;
    if (!lodging->has_marker)
        return error_set(error,
                         "%s is mounted noexec, so perf cannot see the agent's marker; name another folder with "
                         "--agent dir=PATH",
                         lodging->outside);
    watch_thread_ids(collection);
    return true;
}

void collection_deinit(struct collection *collection) {
    thread_ids_destroy(collection->thread_ids);
    mirror_deinit(&collection->dump);
    mirror_deinit(&collection->sidecar);
    cleanup_close(&collection->folder);
    cleanup_close(&collection->ids_file);
    buffer_deinit(&collection->unwritten_ids);
    free(collection->target);
}

static void remove_copies(const struct collection *collection) {
    for (enum part part = 0; part < PART_COUNT; part++) {
        AUTO_FREE char *name = name_of(collection, part);
        unlinkat(collection->folder, name, 0);
    }
}

static bool is_agents_own(const struct collection *collection) {
    struct stat target, own;
    if (fstat(collection->folder, &target) || fstat(collection->lodging->folder, &own))
        return false;
    return target.st_dev == own.st_dev && target.st_ino == own.st_ino;
}

/* Through an overlay or a network mount, one folder has two identities. Only the agent's has recorders' seats. */
static bool has_seats(const struct collection *collection) {
    struct lodging target = {.folder = collection->folder};
    struct lodging_seats seats = lodging_count_seats(&target);
    return seats.live || seats.abandoned;
}

static bool set_up_target(struct collection *collection, const char *parent, struct error *error) {
    AUTO_FREE char *target = must_format("%s/%s", parent, lodging_name(collection->lodging));
    if (!file_make_folders(parent, error))
        return false;
    if (mkdir(target, 0700) && errno != EEXIST)
        return error_system(error, "cannot create %s", target);
    collection->folder = open(target, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (collection->folder < 0)
        return error_system(error, "cannot open %s", target);
    collection->target = must(strdup(target));
    collection->is_in_place = is_agents_own(collection) || has_seats(collection);
    if (!collection->is_in_place)
        remove_copies(collection);
    return true;
}

/* Never through a name that is there, which might be a link. */
static int create(const struct collection *collection, const char *name) {
    unlinkat(collection->folder, name, 0);
    return openat(collection->folder, name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
}

/* This and those that follow set errno on a failure. */
static bool measure(const struct mirror *mirror, uint64_t *size) {
    struct stat file;
    if (fstat(mirror->original, &file))
        return false;
    *size = (uint64_t)file.st_size;
    errno = EFBIG;
    return *size <= LARGEST_FILE;
}

static bool update_file(const struct collection *collection, struct mirror *mirror, enum part part, uint64_t size) {
    if (mirror->copy < 0) {
        AUTO_FREE char *name = name_of(collection, part);
        mirror->copy = create(collection, name);
    }
    if (mirror->copy < 0)
        return false;
    return mirror_update(mirror, size);
}

/* The agent writes to the sidecar first. So the dump is measured first and copied last, and at no moment does the copy
 * hold code without its inlined frames. */
static bool update_pair(struct collection *collection) {
    uint64_t dump_size, sidecar_size;
    if (!measure(&collection->dump, &dump_size))
        return false;
    if (!measure(&collection->sidecar, &sidecar_size))
        return false;
    if (!update_file(collection, &collection->sidecar, PART_SIDECAR, sidecar_size))
        return false;
    if (!mirror_update_start(&collection->sidecar, SIDECAR_HEADER_SIZE))
        return false;
    return update_file(collection, &collection->dump, PART_DUMP, dump_size);
}

/* The agent replaces this file whole, if it writes one at all. */
static bool update_counts(struct collection *collection) {
    struct error ignored;
    AUTO(mirror) struct mirror counts = MIRROR_OF(open_original(collection, PART_COUNTS, &ignored));
    struct stat file;
    if (fstat(counts.original, &file))
        return true;
    if (file.st_mtim.tv_sec == collection->counts_time.tv_sec &&
        file.st_mtim.tv_nsec == collection->counts_time.tv_nsec)
        return true;
    counts.copy = create(collection, NEW_COUNTS);
    if (counts.copy < 0)
        return false;
    if (!mirror_update(&counts, (uint64_t)file.st_size))
        return false;
    AUTO_FREE char *name = name_of(collection, PART_COUNTS);
    if (renameat(collection->folder, NEW_COUNTS, collection->folder, name))
        return false;
    collection->counts_time = file.st_mtim;
    return true;
}

static bool update_thread_ids(struct collection *collection) {
    if (!collection->thread_ids)
        return true;
    struct buffer *lines = &collection->unwritten_ids;
    thread_ids_take(collection->thread_ids, lines);
    if (!lines->size)
        return true;
    if (collection->ids_file < 0)
        collection->ids_file = create(collection, AGENT_FOLDER_THREAD_IDS);
    if (collection->ids_file < 0)
        return false;
    errno = ENOSPC; /* the cause of a short write */
    if (pwrite(collection->ids_file, lines->data, lines->size, collection->ids_size) != (ssize_t)lines->size)
        return false;
    collection->ids_size += (off_t)lines->size;
    buffer_clear(lines);
    return true;
}

static bool update_all(struct collection *collection) {
    if (!update_thread_ids(collection))
        return false;
    if (collection->is_in_place)
        return true;
    if (!update_pair(collection))
        return false;
    return update_counts(collection);
}

bool collection_update(struct collection *collection, const char *parent, struct error *error) {
    if (!collection->target) {
        if (!set_up_target(collection, parent, error))
            return false;
    }
    if (!update_all(collection))
        return error_system(error, "cannot copy the agent's files to %s", collection->target);
    return true;
}

static bool is_another_file(int fd, const struct mirror *mirror) {
    struct stat found, held;
    return !fstat(fd, &found) && !fstat(mirror->original, &held) && found.st_ino != held.st_ino;
}

/* The sidecar is replaced last, and nothing is written to the old pair after that. */
enum collection_news collection_follow(struct collection *collection, const char *parent, struct error *error) {
    struct error ignored;
    AUTO_CLOSE int sidecar = open_original(collection, PART_SIDECAR, &ignored);
    bool is_renewed = is_another_file(sidecar, &collection->sidecar);
    if (!collection_update(collection, parent, error))
        return COLLECTION_FAILED;
    if (!is_renewed)
        return COLLECTION_AS_BEFORE;
    int dump = open_original(collection, PART_DUMP, error);
    if (dump < 0)
        return COLLECTION_FAILED;
    mirror_follow(&collection->dump, dump, DUMP_HEADER_SIZE);
    mirror_follow(&collection->sidecar, sidecar, SIDECAR_HEADER_SIZE);
    sidecar = -1;
    watch_thread_ids(collection);
    return COLLECTION_RENEWED;
}

static void begin_sidecar_anew(struct collection *collection) {
    struct mirror *sidecar = &collection->sidecar;
    AUTO_FREE char *name = name_of(collection, PART_SIDECAR);
    AUTO(buffer) struct buffer inheritance = {0};
    AUTO(file_view) struct file_view old = {0};
    struct error ignored; /* older objects then have no stacks */
    if (file_view_init_open(&old, sidecar->copy, name, &ignored))
        inheritance_append(&inheritance, cursor_over(old.data, old.size), mirror_present_start(sidecar));
    mirror_begin_copy(sidecar, create(collection, name), SIDECAR_HEADER_SIZE, &inheritance);
}

void collection_forget_earlier_files(struct collection *collection) {
    mirror_forget_copy(&collection->dump);
    begin_sidecar_anew(collection);
    collection->scanned = 0;
    watch_thread_ids(collection);
    cleanup_close(&collection->ids_file);
    collection->ids_file = -1;
    collection->ids_size = 0;
}

uint64_t collection_last_tick(struct collection *collection) {
    AUTO(file_view) struct file_view copy = {0};
    struct record_reader reader;
    struct error ignored; /* the packs warn of damage */
    if (!file_view_init_open(&copy, collection->sidecar.copy, "", &ignored) || collection->scanned > copy.size)
        return collection->last_tick;
    if (!record_reader_init(&reader, &sidecar_format, "", cursor_over(copy.data, copy.size), &ignored))
        return collection->last_tick;
    if (collection->scanned)
        reader.rest.at = copy.data + collection->scanned;
    for (struct record record; record_next(&reader, &record, &ignored) == RECORD_FOUND;) {
        collection->scanned = (uint64_t)(reader.rest.at - copy.data);
        if (record.id == SIDECAR_TICK)
            collection->last_tick = record.timestamp;
    }
    return collection->last_tick;
}

uint64_t collection_size(const struct collection *collection) {
    return collection->dump.size + collection->sidecar.size;
}

bool collection_is_in_place(const struct collection *collection) {
    return collection->is_in_place;
}

void collection_discard(const struct collection *collection) {
    if (!collection->target || collection->is_in_place)
        return;
    remove_copies(collection);
    unlinkat(collection->folder, NEW_COUNTS, 0);
    rmdir(collection->target);
}
