/* Once a second it copies what the agent has written. A round is packed when both perf and the agent have had time to
 * hand over all of it. */
#include "capture/monitor/follower.h"

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/folder_tree.h"
#include "capture/monitor/entrance.h"
#include "capture/monitor/labels.h"
#include "capture/monitor/packing.h"
#include "capture/monitor/reel.h"
#include "capture/monitor/signals.h"

#define STEP SECOND
#define SETTLING (1500 * MILLISECOND) /* in which perf and the agent write what they have */
#define LONGEST_STALL (30 * SECOND)

enum { USUAL_WAITING_ROUNDS = 16 }; /* so many may wait whatever --keep and --max-size say */

/* What the user is told once. Of the first three they are also told when it is over. */
enum news {
    NEWS_OF_GAP = 1 << 0,
    NEWS_OF_FALLBACK = 1 << 1,
    NEWS_OF_DELAY = 1 << 2,
    NEWS_OF_EXPIRY = 1 << 3,
    NEWS_OF_STOP = 1 << 4,
    NEWS_OF_RECORDERS = 1 << 5,
    NEWS_OF_USER = 1 << 6,
};

struct follower {
    const struct monitor_options *options;
    const char *title;
    struct workspace *workspace;
    struct entrance entrance;
    struct reel reel;
    struct packing packing;
    int signals;
    uint64_t next_turn;    /* by clock_now */
    uint64_t last_gap;     /* on perf's clock */
    uint64_t clock_offset; /* by which clock_now is ahead of that */
    uint64_t delay;        /* from the end of a round to its packing */
    unsigned told;
};

static bool is_news(struct follower *follower, enum news news) {
    bool was_told = follower->told & news;
    follower->told |= news;
    return !was_told;
}

static bool is_over(struct follower *follower, unsigned news) {
    bool was_told = follower->told & news;
    follower->told &= ~news;
    return was_told;
}

static uint64_t perf_now(const struct follower *follower) {
    return clock_now() - follower->clock_offset;
}

/* perf also ends when the JVM exits. */
static void tell_of_gap(struct follower *follower, const struct error *cause) {
    follower->last_gap = perf_now(follower);
    if (!jvm_has_exited(&follower->entrance.jvm) && is_news(follower, NEWS_OF_GAP))
        follower->options->notify("warning: CPU samples of %s are being lost: %s; it is tried again", follower->title,
                                  cause->text);
}

static void tell_of_delay(struct follower *follower, const struct error *cause) {
    if (is_news(follower, NEWS_OF_DELAY))
        follower->options->notify("warning: periods of %s wait to be packed: %s; it is tried again", follower->title,
                                  cause->text);
}

static void collect_pack(struct follower *follower) {
    if (!packing_is_busy(&follower->packing))
        return;
    uint64_t start = follower->workspace->rounds.items[0].period.from;
    struct error error;
    enum packing_news news = packing_collect(&follower->packing, clock_now(), &error);
    if (news == PACKING_FAILED)
        tell_of_delay(follower, &error);
    if (news == PACKING_WRITTEN && start > follower->last_gap && is_over(follower, NEWS_OF_GAP | NEWS_OF_DELAY))
        follower->options->notify("packs of %s are written again", follower->title);
}

static bool update_copy(struct follower *follower, struct error *error) {
    struct workspace *workspace = follower->workspace;
    uint64_t now = perf_now(follower);
    uint64_t needed_from = workspace->rounds.count ? workspace->rounds.items[0].period.from : now;
    if (!tenancy_follow(follower->entrance.tenancy, workspace->folder, needed_from, error))
        return false;
    workspace->named_until = now;
    return workspace_save(workspace, error);
}

/* The time of a long pause is written when that is over, and matters most. But a JVM may also hang for good. */
static bool has_settled(const struct follower *follower, uint64_t end) {
    const struct workspace *workspace = follower->workspace;
    uint64_t age = period_length((struct period){end, workspace->named_until});
    if (age < follower->delay)
        return false;
    bool may_wait = age < follower->delay + LONGEST_STALL && workspace->rounds.count < USUAL_WAITING_ROUNDS / 2;
    return !follower->entrance.has_wall || !may_wait || tenancy_last_tick(follower->entrance.tenancy) >= end;
}

static void apply_limits(struct follower *follower) {
    const struct monitor_options *options = follower->options;
    struct workspace *workspace = follower->workspace;
    if (workspace->rounds.count <= USUAL_WAITING_ROUNDS)
        return;
    tell_of_delay(follower, &(struct error){.text = "packing takes longer than a period; lower -F, or raise --every"});
    struct workspace_limits limits = {options->keep, options->max_size,
                                      folder_tree_size(workspace->archive->own_folder)};
    if (workspace_expire(workspace, USUAL_WAITING_ROUNDS, &limits) && is_news(follower, NEWS_OF_EXPIRY))
        options->notify("warning: --keep or --max-size is deleting periods of %s that have not been packed",
                        follower->title);
}

/* While the copy of the agent's files is behind, the rounds wait: code would get the names of what was there before. */
static void keep_up(struct follower *follower) {
    struct workspace *workspace = follower->workspace;
    collect_pack(follower);
    if (packing_is_busy(&follower->packing))
        return;
    apply_limits(follower);
    struct error error;
    if (!update_copy(follower, &error)) {
        if (!jvm_has_exited(&follower->entrance.jvm))
            tell_of_delay(follower, &error);
        return;
    }
    if (!workspace->rounds.count || !packing_is_due(&follower->packing, clock_now()) ||
        !has_settled(follower, workspace->rounds.items[0].period.until))
        return;
    reel_settle(&follower->reel, workspace->rounds.items);
    if (!packing_start(&follower->packing, clock_now(), &error))
        tell_of_delay(follower, &error);
}

static void look_after_agent(struct follower *follower) {
    perf_plan_notify *notify = follower->options->notify;
    const struct jvm *jvm = &follower->entrance.jvm;
    bool is_stopped = !jvm_check_running(jvm, &(struct error){0}) && !jvm_has_exited(jvm);
    if (is_stopped && is_news(follower, NEWS_OF_STOP))
        notify("warning: %s is stopped or frozen; its packs have no samples until it runs", follower->title);
    enum tenancy_company company = tenancy_tend(follower->entrance.tenancy);
    if (company == TENANCY_WITH_RECORDERS && is_news(follower, NEWS_OF_RECORDERS))
        notify("%s is being recorded by someone else too; both go on", follower->title);
    if (company == TENANCY_WITH_USER && is_news(follower, NEWS_OF_USER))
        notify("the agent in %s is someone else's, so its files are left to grow, up to its maxsize=", follower->title);
}

/* Rounds begin at whole multiples of their length in UTC, so that those of all JVMs and hosts line up. */
static uint64_t find_next_turn(uint64_t every) {
    uint64_t left = every - clock_wall() % every;
    return clock_now() + (left < STEP / 2 ? left + every : left);
}

static void turn(struct follower *follower) {
    const struct cpu_sampling *cpu = &follower->entrance.cpu;
    perf_plan_notify *notify = follower->options->notify;
    struct error error;
    if (!reel_turn(&follower->reel, &error)) {
        tell_of_gap(follower, &error);
    } else if (!cpu_sampling_has_fallen_back(cpu)) {
        if (is_over(follower, NEWS_OF_FALLBACK))
            notify("packs of %s have CPU samples again", follower->title);
    } else if (!jvm_has_exited(&follower->entrance.jvm) && is_news(follower, NEWS_OF_FALLBACK)) {
        notify("warning: packs of %s have no CPU samples: %s; it is tried again for each period", follower->title,
               cpu->why_no_perf.text);
    }
}

/* Steps end at the turns, so that the time to the next is whole steps. */
static uint64_t find_end_of_step(const struct follower *follower) {
    uint64_t left = clock_left(follower->next_turn);
    return follower->next_turn - left / STEP * STEP;
}

static void follow(struct follower *follower) {
    keep_up(follower);
    while (!signals_take(follower->signals) && tenancy_has_agent(follower->entrance.tenancy)) {
        bool is_due = clock_now() >= follower->next_turn;
        if (is_due || reel_needs_restart(&follower->reel, clock_now()))
            turn(follower);
        keep_up(follower);
        if (is_due) {
            follower->next_turn = find_next_turn(follower->options->every);
            look_after_agent(follower);
        }
        struct error error;
        if (!reel_run(&follower->reel, find_end_of_step(follower), follower->signals, &error))
            tell_of_gap(follower, &error);
    }
}

/* The agent closes its files a moment before its process is gone. */
static void tell_why_it_ends(const struct follower *follower) {
    const struct jvm *jvm = &follower->entrance.jvm;
    uint64_t deadline = clock_now() + SECOND;
    while (!jvm_has_exited(jvm) && clock_now() < deadline)
        signals_await(follower->signals, clock_now() + 10 * MILLISECOND);
    if (jvm_has_exited(jvm))
        follower->options->notify("%s has exited", follower->title);
    else
        follower->options->notify("%s is monitored no more: it is exiting, or its agent was detached", follower->title);
}

/* The agent writes all that it has when we leave, so the last rounds need not settle. */
static void leave(struct follower *follower) {
    struct workspace *workspace = follower->workspace;
    struct error error;
    if (!reel_stop(&follower->reel, &error))
        tell_of_gap(follower, &error);
    packing_cancel(&follower->packing); /* one that hangs must not keep the agent in the JVM */
    uint64_t now = perf_now(follower);
    if (tenancy_end(follower->entrance.tenancy, workspace->folder, &error))
        workspace->named_until = now;
    else
        follower->options->notify("warning: the last samples of %s are lost, for lack of their names: %s",
                                  follower->title, error.text);
    workspace_save(workspace, &(struct error){0});
    if (!packing_finish(&follower->packing, &error))
        tell_of_delay(follower, &error);
}

/* All JVMs' rounds end together. They are packed a step apart, or their memory and CPU time would come all at once. */
static uint64_t choose_delay(const struct follower *follower, unsigned place) {
    uint64_t places = 1 + follower->options->every / 2 / STEP;
    return SETTLING + place % places * STEP;
}

static enum follower_outcome record(struct follower *follower, const struct follower_shared *shared,
                                    const struct census_entry *entry) {
    struct entrance *entrance = &follower->entrance;
    follower->options->notify("monitoring %s%s", follower->title,
                              cpu_sampling_uses_perf(&entrance->cpu) ? "" : ", without CPU samples");
    labels_append_notes(&follower->workspace->notes, entry, follower->options);
    reel_init(&follower->reel, follower->workspace, &entrance->cpu, entrance->plan);
    packing_init(&follower->packing, follower->workspace,
                 (struct workspace_packing){cpu_sampling_files(&entrance->cpu), shared->kernel_image,
                                            follower->options->endpoint});
    follow(follower);
    signals_ignore();
    bool has_agent = tenancy_has_agent(entrance->tenancy);
    leave(follower);
    reel_deinit(&follower->reel);
    if (has_agent)
        return FOLLOWER_SIGNALLED;
    tell_why_it_ends(follower);
    return FOLLOWER_DONE;
}

static enum follower_outcome judge_failure(const struct jvm *jvm, const struct error *error) {
    if (jvm_has_exited(jvm))
        return FOLLOWER_DONE;
    if (error->system_code == EINTR)
        return FOLLOWER_SIGNALLED;
    return jvm_error_is_permanent(error) ? FOLLOWER_REFUSED : FOLLOWER_NOT_ATTACHED;
}

void follower_run(const struct follower_shared *shared, const struct census_entry *entry, unsigned place,
                  struct errand_result *result) {
    AUTO(workspace) struct workspace workspace;
    if (!workspace_init(&workspace, shared->archive, &result->error)) {
        result->outcome = FOLLOWER_NOT_ATTACHED;
        return;
    }
    AUTO_FREE char *title = must_format("JVM %d (%s)", entry->jvm.pid, entry->name);
    struct follower follower = {.options = shared->options,
                                .title = title,
                                .workspace = &workspace,
                                .signals = shared->signals,
                                .clock_offset = (uint64_t)clock_namespace_offset()};
    follower.delay = choose_delay(&follower, place);
    entrance_init(&follower.entrance, shared->options, &entry->jvm);
    if (entrance_attach(&follower.entrance, shared->options, title, shared->signals, &result->error)) {
        result->number = clock_now();
        result->outcome = (int)record(&follower, shared, entry);
    } else {
        result->outcome = (int)judge_failure(&entry->jvm, &result->error);
    }
    entrance_deinit(&follower.entrance);
    if (!workspace.rounds.count)
        workspace_remove(&workspace);
}
