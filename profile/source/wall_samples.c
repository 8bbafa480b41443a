/* The events `wall` and `lock`. */
#include "base/cleanup.h"
#include "profile/source/wall_running.h"
#include "profile/source/wall_warnings.h"

struct showing {
    struct sampled_jvm *jvm;
    const struct sample_event *event;
    const struct sample_visitor *visitor;
};

static const struct place *end_of(struct sampled_jvm *jvm, const struct wall_entry *entry) {
    static const char *const uses[] = {
        [WALL_RUNNING] = "[running]", [WALL_QUEUED] = "[waiting for a CPU]", [WALL_STOPPED] = "[JVM pause]"};
    static const char *const waits[ACTIVITY_COUNT] = {
        [ACTIVITY_SLEEPING] = "[sleeping]", [ACTIVITY_WAITING] = "[waiting]", [ACTIVITY_IN_NATIVE] = "[in native]"};
    if (entry->use != WALL_WAITING)
        return stored_stacks_mark(&jvm->stacks, uses[entry->use]);
    if (entry->sighting.activity == ACTIVITY_LOCKED_OUT)
        return stored_stacks_class_mark(&jvm->stacks, "lock", entry->sighting.lock_class);
    return stored_stacks_mark(&jvm->stacks, waits[entry->sighting.activity]);
}

static void show_entry(void *argument, const struct wall_entry *entry) {
    const struct showing *showing = argument;
    uint32_t stack = entry->use == WALL_WAITING ? entry->sighting.stack : STACK_EMPTY;
    struct spent_time spent = {entry->tid, entry->period, entry->time, stack, end_of(showing->jvm, entry)};
    sampled_jvm_spread(showing->jvm, showing->event, showing->visitor, &spent);
}

static void visit_wall(struct sampled_jvms *jvms, const struct sample_event *event,
                       const struct sample_visitor *visitor) {
    AUTO_FREE struct wall_ledger *ledgers = must(calloc(jvms->count + 1, sizeof *ledgers));
    for (size_t i = 0; i < jvms->count; i++)
        wall_ledger_init(&ledgers[i], &jvms->items[i]);
    wall_running_visit(ledgers, jvms->count, event, visitor);
    for (size_t i = 0; i < jvms->count; i++) {
        wall_ledger_visit(&ledgers[i], show_entry, &(struct showing){&jvms->items[i], event, visitor});
        wall_ledger_deinit(&ledgers[i]);
        wall_warnings_of_time(&jvms->items[i]);
    }
}

static void show_lock_entry(void *argument, const struct wall_entry *entry) {
    if (entry->sighting.activity == ACTIVITY_LOCKED_OUT)
        show_entry(argument, entry);
}

static void visit_locks(struct sampled_jvms *jvms, const struct sample_event *event,
                        const struct sample_visitor *visitor) {
    vector_for_each (jvm, jvms) {
        AUTO(wall_ledger) struct wall_ledger ledger;
        wall_ledger_init(&ledger, jvm);
        wall_ledger_visit(&ledger, show_lock_entry, &(struct showing){jvm, event, visitor});
        wall_warnings_of_locks(jvm);
    }
}

static bool wishes_wall(const struct sampling_wishes *wishes) {
    return wishes->wall_interval;
}

static bool wishes_locks(const struct sampling_wishes *wishes) {
    return wishes->has_holders;
}

static struct sampled_count count_wall(struct sampled_jvm *jvm) {
    return wall_ledger_count(jvm, false);
}

static struct sampled_count count_locks(struct sampled_jvm *jvm) {
    return wall_ledger_count(jvm, true);
}

const struct sampled_kind wall_kind = {
    {.name = "wall", .quantity = "wall", .unit = "nanoseconds", .counts_weight = true},
    wishes_wall,
    count_wall,
    visit_wall};

const struct sampled_kind lock_kind = {
    {.name = "lock", .quantity = "delay", .unit = "nanoseconds", .counts_weight = true},
    wishes_locks,
    count_locks,
    visit_locks};
