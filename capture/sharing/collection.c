/* The agent's folder keeps its name, by which a reader finds it. */
#include "capture/sharing/collection.h"

#include <fcntl.h>
#include <stdio.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/folder_tree.h"
#include "base/memory.h"
#include "base/root.h"
#include "capture/sharing/inheritance.h"
#include "capture/sharing/thread_ids.h"
#include "format/agent_folder.h"
#include "format/sidecar_reader.h"

#define NEW_FILE "copy.new"

enum { LEAST_DRAINED = 256 << 10 };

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
    return root_open_in(lodging->folder, name, shown,
                        (struct root_limits){lodging->sidecar.st_uid, DUMP_COPY_LARGEST_FILE}, error);
}

/* It starts with all the threads that are there. */
static void watch_thread_ids(struct collection *collection) {
    const struct jvm *jvm = collection->lodging->jvm;
    if (collection->thread_ids)
        thread_ids_take(collection->thread_ids, &collection->unwritten_ids);
    thread_ids_destroy(collection->thread_ids);
    if (jvm->own_pid != jvm->pid)
        collection->thread_ids = thread_ids_create(jvm->pid, collection->records.sidecar.original);
}

bool collection_init(struct collection *collection, const struct lodging *lodging, unsigned seat, struct error *error) {
    *collection = (struct collection){.lodging = lodging, .folder = -1, .ids_file = -1};
    struct dump_copy *records = &collection->records;
    dump_copy_init(records, -1, -1, seat);
    if (!lodging_check(lodging, error))
        return false;
    /* In this order, a renewal that comes between the two is noticed. */
    records->sidecar.original = open_original(collection, PART_SIDECAR, error);
    if (records->sidecar.original < 0)
        return false;
    records->dump.original = open_original(collection, PART_DUMP, error);
    if (records->dump.original < 0)
        return false;
    if (!lodging->has_marker)
        return jvm_error_permanent(
            error,
            "%s is mounted noexec, so perf cannot see the agent's marker; name another folder with "
            "--agent dir=PATH",
            lodging->outside);
    watch_thread_ids(collection);
    return true;
}

void collection_deinit(struct collection *collection) {
    thread_ids_destroy(collection->thread_ids);
    dump_copy_deinit(&collection->records);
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
static bool move_copy(const struct collection *collection, struct mirror *mirror, enum part part,
                      const struct buffer *inserted, uint64_t from) {
    AUTO_FREE char *name = name_of(collection, part);
    int file = create(collection, NEW_FILE);
    if (file < 0)
        return false;
    if (mirror_fill(mirror, file, inserted, from) &&
        !renameat(collection->folder, NEW_FILE, collection->folder, name)) {
        mirror_adopt(mirror, file, inserted, from);
        return true;
    }
    int reason = errno;
    close(file);
    unlinkat(collection->folder, NEW_FILE, 0);
    errno = reason;
    return false;
}

static bool place_copy(const struct collection *collection, struct mirror *mirror, enum part part) {
    if (mirror->copy >= 0)
        return move_copy(collection, mirror, part, &(struct buffer){0}, mirror->first);
    AUTO_FREE char *name = name_of(collection, part);
    mirror->copy = create(collection, name);
    return mirror->copy >= 0;
}

static bool place_copies(struct collection *collection) {
    if (collection->is_placed)
        return true;
    if (!place_copy(collection, &collection->records.sidecar, PART_SIDECAR))
        return false;
    collection->is_placed = place_copy(collection, &collection->records.dump, PART_DUMP);
    return collection->is_placed;
}

static bool is_another_file(int fd, const struct mirror *mirror) {
    struct stat found, held;
    return !fstat(fd, &found) && !fstat(mirror->original, &held) && found.st_ino != held.st_ino;
}

/* The sidecar is replaced last, and nothing is written to the old pair after that. */
static bool follow_renewal(struct collection *collection) {
    struct error error;
    AUTO_CLOSE int sidecar = open_original(collection, PART_SIDECAR, &error);
    if (!is_another_file(sidecar, &collection->records.sidecar))
        return true;
    if (!dump_copy_update(&collection->records))
        return false;
    AUTO_CLOSE int dump = open_original(collection, PART_DUMP, &error);
    if (dump < 0) {
        errno = error.system_code;
        return false;
    }
    if (!dump_copy_follow(&collection->records, dump, sidecar))
        return false;
    dump = sidecar = -1;
    collection->is_filling = collection->has_earlier_files = true;
    collection->renewal_time = 0;
    collection->scanned = 0; /* the copy may have been emptied */
    watch_thread_ids(collection);
    return true;
}

static bool update_records(struct collection *collection) {
    if (!follow_renewal(collection))
        return false;
    bool is_filled = collection->is_filling && !lodging_has_mark(collection->lodging, AGENT_FOLDER_RENEW);
    if (!dump_copy_update(&collection->records))
        return false;
    if (!is_filled || dump_copy_is_behind(&collection->records))
        return true;
    if (!dump_copy_end_gap(&collection->records))
        return false;
    collection->is_filling = false;
    collection->renewal_time = clock_kernel_now();
    return true;
}

/* The agent replaces this file whole, if it writes one at all. */
static bool update_counts(struct collection *collection) {
    struct error ignored;
    AUTO(mirror) struct mirror counts = MIRROR_OF(open_original(collection, PART_COUNTS, &ignored), 0);
    struct stat file;
    if (fstat(counts.original, &file))
        return true;
    if (file.st_mtim.tv_sec == collection->counts_time.tv_sec &&
        file.st_mtim.tv_nsec == collection->counts_time.tv_nsec)
        return true;
    counts.copy = create(collection, NEW_FILE);
    if (counts.copy < 0)
        return false;
    if (!mirror_update(&counts, (uint64_t)file.st_size))
        return false;
    AUTO_FREE char *name = name_of(collection, PART_COUNTS);
    if (renameat(collection->folder, NEW_FILE, collection->folder, name))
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
    if (!place_copies(collection))
        return false;
    if (!update_records(collection))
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

static int create_unnamed(const char *folder) {
    AUTO_FREE char *path = must_format("%s/.perf-jvm.XXXXXX", folder);
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd >= 0)
        unlink(path);
    return fd;
}

/* With the header, so that it can be moved even if no update works. */
static bool ensure_copy(struct mirror *mirror, const char *scratch_folder) {
    if (mirror->copy >= 0)
        return true;
    mirror->copy = create_unnamed(scratch_folder);
    return !ftruncate(mirror->copy, (off_t)mirror->first);
}

bool collection_drain(struct collection *collection, const char *scratch_folder) {
    struct dump_copy *records = &collection->records;
    bool has_much = dump_copy_backlog(records) >= LEAST_DRAINED;
    bool may_be_renewed = dump_copy_may_be_renewed(records);
    if (collection->is_in_place || (!has_much && !may_be_renewed && !collection->is_filling))
        return false;
    const struct lodging *lodging = collection->lodging;
    if (!collection->is_placed && !lodging_has_mark(lodging, AGENT_FOLDER_TEMPORARY))
        return false; /* the user's agent, which trims nothing */
    if (!ensure_copy(&records->sidecar, scratch_folder))
        return false;
    if (!ensure_copy(&records->dump, scratch_folder))
        return false;
    return update_records(collection) && (has_much || collection->is_filling);
}

static bool forget_earlier_sidecars(struct collection *collection) {
    struct mirror *sidecar = &collection->records.sidecar;
    AUTO(buffer) struct buffer inheritance = {0};
    AUTO(file_view) struct file_view old = {0};
    struct error ignored; /* older objects then have no stacks */
    if (file_view_init_open(&old, sidecar->copy, "", &ignored))
        inheritance_append(&inheritance, cursor_over(old.data, old.size), mirror_present_start(sidecar));
    return move_copy(collection, sidecar, PART_SIDECAR, &inheritance, mirror_present_start(sidecar));
}

/* The dump comes first: earlier code without its unloads would keep its names. */
void collection_forget_earlier_files(struct collection *collection) {
    struct mirror *dump = &collection->records.dump;
    if (!move_copy(collection, dump, PART_DUMP, &(struct buffer){0}, mirror_present_start(dump)))
        return;
    if (!forget_earlier_sidecars(collection))
        return;
    collection->has_earlier_files = false;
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
    if (!file_view_init_open(&copy, collection->records.sidecar.copy, "", &ignored) || collection->scanned > copy.size)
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
    return collection->records.dump.size + collection->records.sidecar.size;
}

bool collection_is_in_place(const struct collection *collection) {
    return collection->is_in_place;
}

bool collection_sync(const struct collection *collection, struct error *error) {
    return collection->is_in_place || folder_tree_sync(collection->target, error);
}

void collection_abandon(struct collection *collection) {
    if (!collection->target || collection->is_in_place)
        return;
    if (collection->is_placed && dump_copy_has_trimmed_originals(&collection->records)) {
        dump_copy_abandon(&collection->records);
        return;
    }
    remove_copies(collection);
    unlinkat(collection->folder, NEW_FILE, 0);
    rmdir(collection->target);
}
