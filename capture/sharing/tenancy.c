/* A recorder has a seat in the agent's folder. Who takes or leaves one has the turn. */
#include "capture/sharing/tenancy.h"

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/memory.h"
#include "capture/jvm/flags.h"
#include "capture/jvm/loader.h"
#include "capture/jvm/patience.h"
#include "capture/jvm/turn.h"
#include "capture/sharing/collection.h"
#include "capture/sharing/copy_thread.h"
#include "capture/sharing/eviction.h"
#include "capture/sharing/renewal.h"
#include "format/agent_folder.h"

#define BUSY_PAUSE (2 * MILLISECOND)  /* of the copying thread, while the agent writes much */
#define BUSY_TIME (200 * MILLISECOND) /* for which that is assumed after it did */
#define IDLE_PAUSE (50 * MILLISECOND)
#define SEARCH_PAUSE (10 * MILLISECOND)
#define FIRST_REJOIN_PAUSE (2 * SECOND)
#define RECOVERY_TIME (2 * SECOND) /* for which the agent must write before the user is told that it does */

struct tenancy {
    struct jvm *jvm;
    struct tenancy_options options; /* with texts of its own */
    int turn;
    struct renewal renewal;
    uint64_t left_seats; /* the abandoned ones that tenancy_tend has tried to clear */
    unsigned seat;
    int seat_holder; /* -1 without a seat */
    bool allows_trim;
    int told_error;                     /* with which the agent does not write, as the user knows */
    uint64_t last_error_time;           /* by clock_now */
    uint64_t next_rejoin, rejoin_pause; /* the same; 0 unless the copy is behind */

    struct copy_thread thread;
    uint64_t busy_until;  /* the thread's own */
    pthread_mutex_t lock; /* for the rest, while the thread runs */
    bool has_files;       /* the next two are set up; the lodging does not change once the agent is loaded */
    struct lodging lodging;
    struct collection collection;
};

static bool choose_seat(struct tenancy *tenancy, const struct lodging *before, struct error *error) {
    uint64_t free_seats = ~lodging_count_seats(before).live;
    if (!free_seats)
        return error_set(error, "%d recorders are using JVM %d already", LODGING_SEATS, tenancy->jvm->pid);
    tenancy->seat = (unsigned)__builtin_ctzll(free_seats);
    return true;
}

static void close_files(struct tenancy *tenancy) {
    if (tenancy->has_files) {
        collection_deinit(&tenancy->collection);
        lodging_deinit(&tenancy->lodging);
    }
    tenancy->has_files = false;
}

/* Sets up the lodging and the collection, also if it fails. */
static bool open_files(struct tenancy *tenancy, struct error *error) {
    close_files(tenancy);
    tenancy->has_files = true;
    lodging_init(&tenancy->lodging, tenancy->jvm);
    return collection_init(&tenancy->collection, &tenancy->lodging, tenancy->seat, error);
}

/* The agent writes all existing code before the attach ends, and waits for us meanwhile. So this looks for its files
 * itself. That reads all the JVM's descriptors, which may be many. */
static uint64_t copy_in_background(void *context) {
    struct tenancy *tenancy = context;
    SCOPE_LOCK(&tenancy->lock);
    uint64_t start = clock_now();
    if (!tenancy->has_files) {
        if (!open_files(tenancy, &(struct error){0})) {
            close_files(tenancy);
            return SEARCH_PAUSE + (clock_now() - start);
        }
        tenancy->busy_until = start + BUSY_TIME;
    }
    if (collection_drain(&tenancy->collection, tenancy->options.scratch_folder))
        tenancy->busy_until = clock_now() + BUSY_TIME;
    return clock_now() < tenancy->busy_until ? BUSY_PAUSE : IDLE_PAUSE;
}

static bool ensure_files(struct tenancy *tenancy, struct error *error) {
    SCOPE_LOCK(&tenancy->lock);
    if (tenancy->has_files && lodging_is_in_use(&tenancy->lodging))
        return true;
    return open_files(tenancy, error);
}

static bool load_agent(const struct tenancy *tenancy, struct error *error) {
    struct agent_request request = {.sender = AGENT_SENDER_JOINING,
                                    .ticket = tenancy->allows_trim ? AGENT_TICKET_ALLOWS_TRIM : 0,
                                    .seats = UINT64_C(1) << tenancy->seat};
    bool has_stopped;
    if (!loader_attach(tenancy->jvm, request, tenancy->options.agent_options, &has_stopped, error))
        return false;
    if (has_stopped)
        tenancy->options.notify("warning: the agent in JVM %d has reached its size limit, so generated code will not "
                                "be named; run \"perf-jvm detach %d\" first",
                                tenancy->jvm->pid, tenancy->jvm->pid);
    return true;
}

/* An agent of release 0.1.0 does not mark itself. */
static bool mark_new_agent(const struct tenancy *tenancy, bool keeps_files, struct error *error) {
    if (keeps_files) {
        if (!lodging_set_mark(&tenancy->lodging, AGENT_FOLDER_KEEP, error))
            return false;
    }
    return lodging_set_mark(&tenancy->lodging, AGENT_FOLDER_TEMPORARY, error);
}

/* Sets up the lodging and the collection, also if it fails. */
static bool move_in(struct tenancy *tenancy, const struct lodging *before, struct error *error) {
    bool names_folder = tenancy->options.keeps_files && !lodging_is_in_use(before);
    if (tenancy->options.scratch_folder && !names_folder)
        tenancy->allows_trim = copy_thread_start(&tenancy->thread, copy_in_background, tenancy);
    bool is_loaded = load_agent(tenancy, error);
    struct error later;
    bool is_collecting = ensure_files(tenancy, is_loaded ? error : &later);
    /* The one from before may have obeyed an old request to detach just now. */
    bool is_new = tenancy->lodging.folder >= 0 && !lodging_is_in_use(before);
    bool is_ready = is_loaded && is_collecting;
    if (is_new && is_loaded) {
        if (!mark_new_agent(tenancy, is_ready && tenancy->options.keeps_files, is_ready ? error : &later))
            return false;
    }
    if (!is_ready)
        return false;
    tenancy->seat_holder = lodging_take_seat(&tenancy->lodging, tenancy->seat, error);
    if (tenancy->seat_holder < 0)
        return false;
    if (patience_is_interrupted())
        return error_set(error, "interrupted while attaching to JVM %d", tenancy->jvm->pid);
    return true;
}

/* The seat is left abandoned, which makes whoever has the turn tell the agent. That then writes the pauses and samples
 * that it has buffered, and ends what only this recorder had asked for. */
static void give_up_seat(struct tenancy *tenancy) {
    cleanup_close(&tenancy->seat_holder);
    tenancy->seat_holder = -1;
}

static void warn_of_leftovers(const struct tenancy *tenancy, const struct error *cause) {
    tenancy->options.notify(
        "warning: the agent is still running: %s; its files stay in %s, and the next record, attach "
        "or detach cleans up",
        cause->text, tenancy->lodging.outside);
}

static void release_agent(struct tenancy *tenancy) {
    if (lodging_count_seats(&tenancy->lodging).abandoned)
        tenancy->options.notify(
            "another \"perf-jvm record\" on JVM %d was killed, or could not leave; cleaning up after it",
            tenancy->jvm->pid);
    give_up_seat(tenancy);
    struct error cause;
    if (!eviction_release_agent(&tenancy->lodging, &cause))
        warn_of_leftovers(tenancy, &cause);
}

static void destroy(struct tenancy *tenancy) {
    copy_thread_stop(&tenancy->thread);
    close_files(tenancy);
    close(tenancy->turn);
    free((char *)tenancy->options.agent_options);
    free((char *)tenancy->options.scratch_folder);
    free(tenancy);
}

/* "monitor" cannot know when the checkpoint will come. A recording ends, and leaves nothing open. */
static bool check_for_checkpoint(const struct jvm *jvm, const struct tenancy_options *options, struct error *error) {
    if (!flags_allow_checkpoint(jvm))
        return true;
    if (options->is_endless)
        return jvm_error_permanent(error, "it runs with -XX:CRaCCheckpointTo, and the agent's open files would make "
                                          "its checkpoint fail");
    options->notify("warning: JVM %d runs with -XX:CRaCCheckpointTo; a checkpoint fails until the recording has ended",
                    jvm->pid);
    return true;
}

struct tenancy *tenancy_begin(struct jvm *jvm, const struct tenancy_options *options, struct error *error) {
    if (!check_for_checkpoint(jvm, options, error))
        return NULL;
    AUTO_CLOSE int turn = turn_open_taken(jvm, error);
    if (turn < 0)
        return NULL;
    if (!eviction_clean_up(jvm, options->notify, error))
        return NULL;
    AUTO(lodging) struct lodging before;
    lodging_init(&before, jvm);
    if (lodging_is_in_use(&before) && !lodging_check(&before, error))
        return NULL;
    struct tenancy chosen = {
        .jvm = jvm, .options = *options, .turn = turn, .seat_holder = -1, .lock = PTHREAD_MUTEX_INITIALIZER};
    if (!choose_seat(&chosen, &before, error))
        return NULL;
    struct tenancy *tenancy = must_create(struct tenancy);
    *tenancy = chosen;
    tenancy->options.agent_options = must(strdup(options->agent_options));
    if (options->scratch_folder)
        tenancy->options.scratch_folder = must(strdup(options->scratch_folder));
    turn = -1;
    if (move_in(tenancy, &before, error)) {
        turn_end(tenancy->turn);
        return tenancy;
    }
    release_agent(tenancy);
    eviction_release_files(&tenancy->lodging);
    destroy(tenancy);
    return NULL;
}

static void tell_of_write_error(const struct tenancy *tenancy, int system_code) {
    const char *cause = system_code == EFBIG    ? "its files have reached maxsize= or ulimit -f"
                        : system_code == ENOSPC ? "its file system is nearly full"
                        : system_code == ENOMEM ? "the JVM is near its memory limit"
                                                : strerror(system_code);
    const char *cure =
        system_code == EFBIG ? "raise that limit" : "make room, or name another folder with --agent dir=PATH";
    tenancy->options.notify("warning: the agent in JVM %d has stopped writing to %s: %s; names and samples are lost "
                            "meanwhile; %s",
                            tenancy->jvm->pid, tenancy->lodging.outside, cause, cure);
}

/* With the lock held. */
static void report_state(struct tenancy *tenancy) {
    int system_code = dump_copy_write_error(collection_records(&tenancy->collection));
    if (system_code) {
        if (!tenancy->told_error)
            tell_of_write_error(tenancy, system_code);
        tenancy->told_error = system_code;
        tenancy->last_error_time = clock_now();
    } else if (tenancy->told_error && clock_now() >= tenancy->last_error_time + RECOVERY_TIME) {
        tenancy->told_error = 0;
        tenancy->options.notify("the agent in JVM %d is writing again", tenancy->jvm->pid);
    }
}

static bool is_behind(struct tenancy *tenancy) {
    SCOPE_LOCK(&tenancy->lock);
    return dump_copy_is_behind(collection_records(&tenancy->collection));
}

/* The agent renews trimmed files for a recorder that joins. */
static void rejoin_if_behind(struct tenancy *tenancy) {
    if (!is_behind(tenancy)) {
        tenancy->next_rejoin = tenancy->rejoin_pause = 0;
        return;
    }
    if (!tenancy->rejoin_pause)
        tenancy->options.notify("warning: the agent in JVM %d could not wait for its files to be copied, as when "
                                "perf-jvm is stopped or its disk is full; that time's names and samples are lost",
                                tenancy->jvm->pid);
    if (clock_now() < tenancy->next_rejoin)
        return;
    struct error ignored; /* it is tried again */
    if (turn_take(tenancy->turn, tenancy->jvm, &ignored)) {
        if (lodging_is_in_use(&tenancy->lodging))
            load_agent(tenancy, &ignored);
        turn_end(tenancy->turn);
    }
    tenancy->rejoin_pause = tenancy->rejoin_pause ? 2 * tenancy->rejoin_pause : FIRST_REJOIN_PAUSE;
    tenancy->next_rejoin = clock_now() + tenancy->rejoin_pause;
}

/* The mark is set at once, in case we are killed. */
static bool update_copy(struct tenancy *tenancy, const char *destination, struct error *error) {
    SCOPE_LOCK(&tenancy->lock);
    struct error cause, ignored; /* without the mark, tenancy_end removes nothing */
    bool is_copied = collection_update(&tenancy->collection, destination, &cause);
    report_state(tenancy);
    if (!is_copied && dump_copy_has_trimmed_originals(collection_records(&tenancy->collection)))
        return error_set(error, "%s", cause.text);
    if (!is_copied || collection_is_in_place(&tenancy->collection))
        lodging_set_mark(&tenancy->lodging, AGENT_FOLDER_KEEP, &ignored);
    if (!is_copied)
        return error_set(error, "%s; they stay in %s", cause.text, tenancy->lodging.outside);
    return true;
}

bool tenancy_copy(struct tenancy *tenancy, const char *destination, struct error *error) {
    if (!update_copy(tenancy, destination, error))
        return false;
    rejoin_if_behind(tenancy);
    return true;
}

static bool update_endless_copy(struct tenancy *tenancy, const char *destination, uint64_t needed_from,
                                struct error *error) {
    SCOPE_LOCK(&tenancy->lock);
    bool is_copied = renewal_update(&tenancy->renewal, &tenancy->collection, destination, needed_from, error);
    report_state(tenancy);
    return is_copied;
}

bool tenancy_follow(struct tenancy *tenancy, const char *destination, uint64_t needed_from, struct error *error) {
    if (!update_endless_copy(tenancy, destination, needed_from, error))
        return false;
    rejoin_if_behind(tenancy);
    return true;
}

static void clear_left_seats(struct tenancy *tenancy) {
    uint64_t abandoned = lodging_count_seats(&tenancy->lodging).abandoned;
    struct error ignored; /* the agent then counts as shared */
    if (abandoned == tenancy->left_seats || !jvm_check_running(tenancy->jvm, &ignored))
        return;
    tenancy->left_seats = abandoned;
    if (!abandoned || !turn_take(tenancy->turn, tenancy->jvm, &ignored))
        return;
    if (eviction_release_agent(&tenancy->lodging, &ignored))
        tenancy->left_seats = 0;
    turn_end(tenancy->turn);
}

enum tenancy_company tenancy_tend(struct tenancy *tenancy) {
    const struct lodging *lodging = &tenancy->lodging;
    clear_left_seats(tenancy);
    if (!lodging_has_mark(lodging, AGENT_FOLDER_TEMPORARY) || lodging_has_mark(lodging, AGENT_FOLDER_KEEP))
        return TENANCY_WITH_USER;
    SCOPE_LOCK(&tenancy->lock);
    renewal_ask_if_due(&tenancy->renewal, lodging, &tenancy->collection);
    struct lodging_seats seats = lodging_count_seats(lodging);
    bool is_alone = (seats.live | seats.abandoned) == UINT64_C(1) << tenancy->seat;
    return is_alone ? TENANCY_ALONE : TENANCY_WITH_RECORDERS;
}

uint64_t tenancy_last_tick(struct tenancy *tenancy) {
    SCOPE_LOCK(&tenancy->lock);
    return collection_last_tick(&tenancy->collection);
}

bool tenancy_has_agent(const struct tenancy *tenancy) {
    return lodging_is_in_use(&tenancy->lodging);
}

static bool finish_copy(struct tenancy *tenancy, const char *destination, struct error *error) {
    bool is_endless = tenancy->options.is_endless;
    bool is_copied =
        is_endless ? update_endless_copy(tenancy, destination, 0, error) : update_copy(tenancy, destination, error);
    if (is_copied)
        return collection_sync(&tenancy->collection, error);
    if (!is_endless)
        collection_abandon(&tenancy->collection);
    return false;
}

bool tenancy_end(struct tenancy *tenancy, const char *destination, struct error *error) {
    struct error cause;
    bool has_turn = turn_take(tenancy->turn, tenancy->jvm, &cause);
    if (has_turn)
        release_agent(tenancy);
    else
        warn_of_leftovers(tenancy, &cause);
    copy_thread_stop(&tenancy->thread);
    /* After the agent was told, at which it writes its buffers, and at a detach the code that it had yet to hear of. */
    bool is_copied = !destination || finish_copy(tenancy, destination, error);
    bool is_trimmed = dump_copy_has_trimmed_originals(collection_records(&tenancy->collection));
    bool is_only_original =
        (!is_copied && !tenancy->options.is_endless && !is_trimmed) || collection_is_in_place(&tenancy->collection);
    bool may_remove = !is_only_original || lodging_has_mark(&tenancy->lodging, AGENT_FOLDER_KEEP);
    if (has_turn && may_remove)
        eviction_release_files(&tenancy->lodging);
    give_up_seat(tenancy);
    destroy(tenancy);
    return is_copied;
}
