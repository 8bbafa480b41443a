/* A recorder has a seat in the agent's folder. Who takes or leaves one has the turn. */
#include "capture/sharing/tenancy.h"

#include "base/cleanup.h"
#include "base/memory.h"
#include "capture/jvm/loader.h"
#include "capture/jvm/patience.h"
#include "capture/jvm/turn.h"
#include "capture/sharing/collection.h"
#include "capture/sharing/eviction.h"
#include "capture/sharing/renewal.h"
#include "format/agent_folder.h"

struct tenancy {
    struct jvm *jvm;
    struct tenancy_options options;
    int turn;
    struct lodging lodging;
    struct collection collection;
    struct renewal renewal;
    uint64_t left_seats; /* the abandoned ones that tenancy_tend has tried to clear */
    unsigned seat;
    int seat_holder; /* -1 without a seat */
};

static bool choose_seat(struct tenancy *tenancy, const struct lodging *before, struct error *error) {
    uint64_t free_seats = ~lodging_count_seats(before).live;
    if (!free_seats)
        return error_set(error, "%d recorders are using JVM %d already", LODGING_SEATS, tenancy->jvm->pid);
    tenancy->seat = (unsigned)__builtin_ctzll(free_seats);
    return true;
}

static bool load_agent(const struct tenancy *tenancy, struct error *error) {
    struct agent_request request = {.sender = AGENT_SENDER_JOINING, .seats = UINT64_C(1) << tenancy->seat};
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
    bool is_loaded = load_agent(tenancy, error);
    lodging_init(&tenancy->lodging, tenancy->jvm);
    struct error later;
    bool is_collecting = collection_init(&tenancy->collection, &tenancy->lodging, is_loaded ? error : &later);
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
    collection_deinit(&tenancy->collection);
    lodging_deinit(&tenancy->lodging);
    close(tenancy->turn);
    free(tenancy);
}

struct tenancy *tenancy_begin(struct jvm *jvm, const struct tenancy_options *options, struct error *error) {
    AUTO_CLOSE int turn = turn_open_taken(jvm, error);
    if (turn < 0)
        return NULL;
    if (!eviction_clean_up(jvm, options->notify, error))
        return NULL;
    AUTO(lodging) struct lodging before;
    lodging_init(&before, jvm);
    if (lodging_is_in_use(&before) && !lodging_check(&before, error))
        return NULL;
    struct tenancy chosen = {.jvm = jvm, .options = *options, .turn = turn, .seat_holder = -1};
    if (!choose_seat(&chosen, &before, error))
        return NULL;
    struct tenancy *tenancy = must_create(struct tenancy);
    *tenancy = chosen;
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

/* The mark is set at once, in case we are killed. */
bool tenancy_copy(struct tenancy *tenancy, const char *destination, struct error *error) {
    struct error cause, ignored; /* without the mark, tenancy_end removes nothing */
    bool is_copied = collection_update(&tenancy->collection, destination, &cause);
    if (!is_copied || collection_is_in_place(&tenancy->collection))
        lodging_set_mark(&tenancy->lodging, AGENT_FOLDER_KEEP, &ignored);
    if (!is_copied)
        return error_set(error, "%s; they stay in %s", cause.text, tenancy->lodging.outside);
    return true;
}

bool tenancy_follow(struct tenancy *tenancy, const char *destination, uint64_t needed_from, struct error *error) {
    return renewal_update(&tenancy->renewal, &tenancy->lodging, &tenancy->collection, destination, needed_from, error);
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
    struct lodging_seats seats = lodging_count_seats(lodging);
    if ((seats.live | seats.abandoned) != UINT64_C(1) << tenancy->seat)
        return TENANCY_WITH_RECORDERS;
    renewal_ask_if_due(&tenancy->renewal, lodging, &tenancy->collection);
    return TENANCY_ALONE;
}

uint64_t tenancy_last_tick(struct tenancy *tenancy) {
    return collection_last_tick(&tenancy->collection);
}

bool tenancy_has_agent(const struct tenancy *tenancy) {
    return lodging_is_in_use(&tenancy->lodging);
}

static bool finish_copy(struct tenancy *tenancy, const char *destination, struct error *error) {
    if (tenancy->options.is_endless)
        return tenancy_follow(tenancy, destination, 0, error);
    if (tenancy_copy(tenancy, destination, error))
        return true;
    collection_discard(&tenancy->collection);
    return false;
}

bool tenancy_end(struct tenancy *tenancy, const char *destination, struct error *error) {
    struct error cause;
    bool has_turn = turn_take(tenancy->turn, tenancy->jvm, &cause);
    if (has_turn)
        release_agent(tenancy);
    else
        warn_of_leftovers(tenancy, &cause);
    /* After the agent was told, at which it writes its buffers, and at a detach the code that it had yet to hear of. */
    bool is_copied = !destination || finish_copy(tenancy, destination, error);
    bool is_only_original =
        (!is_copied && !tenancy->options.is_endless) || collection_is_in_place(&tenancy->collection);
    bool may_remove = !is_only_original || lodging_has_mark(&tenancy->lodging, AGENT_FOLDER_KEEP);
    if (has_turn && may_remove)
        eviction_release_files(&tenancy->lodging);
    give_up_seat(tenancy);
    destroy(tenancy);
    return is_copied;
}
