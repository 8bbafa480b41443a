/* Once a second it copies what the agent has written. A round is packed when both perf and the agent have had time to
 * hand over all of it. */
#include "capture/monitor/follower.h"

#include "base/cleanup.h"
#include "base/clock.h"
#include "capture/monitor/entrance.h"
#include "capture/monitor/labels.h"
#include "capture/monitor/packing.h"
#include "capture/monitor/reel.h"
#include "capture/monitor/signals.h"

#define STEP SECOND
#define SETTLING (1500 * MILLISECOND) /* in which perf and the agent write what they have */
#define LONGEST_STALL (30 * SECOND)

enum { MOST_WAITING_ROUNDS = 16 };

/* What the user is told once. */
enum news {
    NEWS_OF_LOSS = 1 << 0, /* until a pack is written again */
    NEWS_OF_STOP = 1 << 1,
    NEWS_OF_RECORDERS = 1 << 2,
    NEWS_OF_USER = 1 << 3,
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
    uint64_t last_loss;    /* on perf's clock */
    uint64_t clock_offset; /* by which clock_now is ahead of that */
    uint64_t delay;        /* from the end of a round to its packing */
    unsigned told;
};

static bool is_news(struct follower *follower, enum news news) {
    bool was_told = follower->told & news;
    follower->told |= news;
    return !was_told;
}

static uint64_t perf_now(const struct follower *follower) {
    return clock_now() - follower->clock_offset;
}

static void tell_of_loss(struct follower *follower, const struct error *cause) {
    follower->last_loss = perf_now(follower);
    if (is_news(follower, NEWS_OF_LOSS))
        follower->options->notify("warning: packs of %s are being lost: %s; it is tried again for each period",
                                  follower->title, cause->text);
}

/* perf also ends, and files cannot be found, when the JVM exits. */
static void tell_of_fault(struct follower *follower, const struct error *cause) {
    if (!jvm_has_exited(&follower->entrance.jvm))
        tell_of_loss(follower, cause);
}

static void collect_pack(struct follower *follower, bool waits) {
    if (!packing_is_busy(&follower->packing))
        return;
    uint64_t start = follower->workspace->rounds.items[0].period.from;
    struct error error;
    enum packing_news news = packing_collect(&follower->packing, waits, &error);
    if (news == PACKING_LOST)
        tell_of_loss(follower, &error);
    if (news == PACKING_WRITTEN && follower->told & NEWS_OF_LOSS && start > follower->last_loss) {
        follower->told &= ~(unsigned)NEWS_OF_LOSS;
        follower->options->notify("packs of %s are written again", follower->title);
    }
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

/* Without the agent's files, code would get the names of what was there before. */
static void abandon_rounds(struct follower *follower, const struct error *cause) {
    tell_of_fault(follower, cause);
    reel_stop(&follower->reel, &(struct error){0});
    while (follower->workspace->rounds.count)
        workspace_drop_oldest(follower->workspace);
}

/* The time of a long pause is written when that is over, and matters most. But a JVM may also hang for good. */
static bool has_settled(const struct follower *follower, uint64_t end) {
    const struct workspace *workspace = follower->workspace;
    uint64_t age = period_length((struct period){end, workspace->named_until});
    if (age < follower->delay)
        return false;
    bool may_wait = age < follower->delay + LONGEST_STALL && workspace->rounds.count < MOST_WAITING_ROUNDS / 2;
    return !follower->entrance.has_wall || !may_wait || tenancy_last_tick(follower->entrance.tenancy) >= end;
}

static void start_pack(struct follower *follower) {
    struct workspace *workspace = follower->workspace;
    while (workspace->rounds.count > MOST_WAITING_ROUNDS) {
        tell_of_loss(follower,
                     &(struct error){.text = "packing takes longer than a period; lower -F, or raise --every"});
        workspace_drop_oldest(workspace);
    }
    if (!workspace->rounds.count || !has_settled(follower, workspace->rounds.items[0].period.until))
        return;
    reel_settle(&follower->reel, workspace->rounds.items);
    struct error error;
    if (!packing_start(&follower->packing, &error))
        tell_of_loss(follower, &error);
}

/* False if the copy of the agent's files has fallen behind. */
static bool keep_up(struct follower *follower) {
    collect_pack(follower, false);
    if (packing_is_busy(&follower->packing))
        return true;
    struct error error;
    if (!update_copy(follower, &error)) {
        abandon_rounds(follower, &error);
        return false;
    }
    start_pack(follower);
    return true;
}

static void look_after_agent(struct follower *follower) {
    perf_plan_notify *notify = follower->options->notify;
    const struct jvm *jvm = &follower->entrance.jvm;
    bool is_stopped = !jvm_check_running(jvm, &(struct error){0}) && !jvm_has_exited(jvm);
    if (is_stopped && is_news(follower, NEWS_OF_STOP))
        notify("warning: %s is stopped or frozen; its packs have no samples until it runs", follower->title);
    enum tenancy_company company = tenancy_tend(follower->entrance.tenancy);
    if (company == TENANCY_WITH_RECORDERS && is_news(follower, NEWS_OF_RECORDERS))
        notify("%s is being recorded by someone else too; both go on, but the agent's files grow meanwhile",
               follower->title);
    if (company == TENANCY_WITH_USER && is_news(follower, NEWS_OF_USER))
        notify("the agent in %s is someone else's, so its files are left to grow, up to its maxsize=", follower->title);
}

/* Rounds begin at whole multiples of their length in UTC, so that those of all JVMs and hosts line up. */
static uint64_t find_next_turn(uint64_t every) {
    uint64_t left = every - clock_wall() % every;
    return clock_now() + (left < STEP / 2 ? left + every : left);
}

static void turn(struct follower *follower) {
    struct error error;
    if (!reel_turn(&follower->reel, follower->options->notify, &error))
        tell_of_fault(follower, &error);
}

/* Steps end at the turns, so that the time to the next is whole steps. */
static uint64_t find_end_of_step(const struct follower *follower) {
    uint64_t left = clock_left(follower->next_turn);
    return follower->next_turn - left / STEP * STEP;
}

static void follow(struct follower *follower) {
    while (!signals_take(follower->signals) && tenancy_has_agent(follower->entrance.tenancy)) {
        bool is_due = clock_now() >= follower->next_turn;
        if (is_due && follower->reel.is_on)
            turn(follower);
        bool has_copy = keep_up(follower);
        if (is_due && has_copy && !follower->reel.is_on)
            turn(follower);
        if (is_due) {
            follower->next_turn = find_next_turn(follower->options->every);
            look_after_agent(follower);
        }
        struct error error;
        if (!reel_run(&follower->reel, find_end_of_step(follower), follower->signals, &error))
            tell_of_fault(follower, &error);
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
    bool has_agent = tenancy_has_agent(follower->entrance.tenancy);
    struct error error;
    if (!reel_stop(&follower->reel, &error))
        tell_of_fault(follower, &error);
    collect_pack(follower, true);
    uint64_t now = perf_now(follower);
    if (tenancy_end(follower->entrance.tenancy, workspace->folder, &error))
        workspace->named_until = now;
    else
        tell_of_loss(follower, &error);
    workspace_save(workspace, &(struct error){0});
    if (!packing_finish(&follower->packing, &error))
        tell_of_loss(follower, &error);
    if (!has_agent)
        tell_why_it_ends(follower);
}

/* All JVMs' rounds end together. They are packed a step apart, or their memory and CPU time would come all at once. */
static uint64_t choose_delay(const struct follower *follower, unsigned place) {
    uint64_t places = 1 + follower->options->every / 2 / STEP;
    return SETTLING + place % places * STEP;
}

bool follower_run(const struct monitor_options *options, const struct census_entry *entry, struct workspace *workspace,
                  const struct kernel_image *kernel_image, unsigned place, int signals) {
    AUTO_FREE char *title = must_format("JVM %d (%s)", entry->jvm.pid, entry->name);
    struct follower follower = {.options = options,
                                .title = title,
                                .workspace = workspace,
                                .signals = signals,
                                .clock_offset = (uint64_t)clock_namespace_offset()};
    bool is_attached = entrance_init(&follower.entrance, options, &entry->jvm, title, signals);
    if (is_attached) {
        options->notify("monitoring %s%s", title, follower.entrance.plan.request ? "" : ", without CPU samples");
        follower.delay = choose_delay(&follower, place);
        labels_append_notes(&workspace->notes, entry, options);
        reel_init(&follower.reel, workspace, follower.entrance.plan);
        follower.packing = (struct packing){.workspace = workspace,
                                            .files = reel_files(&follower.reel),
                                            .kernel_image = kernel_image,
                                            .is_to_send = options->endpoint};
        follow(&follower);
        signals_ignore();
        leave(&follower);
        reel_deinit(&follower.reel);
    }
    entrance_deinit(&follower.entrance);
    workspace_remove(workspace);
    return is_attached;
}
