/* The event `lock-holder`. A holding counts once for each waiter until the next holders record. Those of one class of
 * lock are then scaled to the time in `lock`, which is known more exactly. */
#include "base/cleanup.h"
#include "profile/source/wall_ledger.h"
#include "profile/source/wall_warnings.h"

struct lock_times {
    double waited, held;
};

struct holders {
    struct sampled_jvm *jvm;
    VECTOR(struct lock_times) times; /* by the number of the class's mark */
    const struct sample_event *event;
    const struct sample_visitor *visitor;
    struct sampled_count count;
};

typedef void holding_visitor(struct holders *holders, const struct holding *holding, struct period period);

static void visit_record(struct holders *holders, struct cursor entries, struct period period, holding_visitor *visit) {
    if (!coverage_overlap(holders->jvm->coverage, period))
        return;
    for (struct holding holding; sampling_next_holding(&entries, &holding);)
        visit(holders, &holding, period);
}

/* A record holds until the next, or until the last tick of its run. */
static void walk(struct holders *holders, holding_visitor *visit) {
    struct cursor entries = {0};
    struct period period = {0};
    for (struct sampled_records records = sampled_jvm_records(holders->jvm); sampled_records_next(&records);) {
        const struct sidecar_record *record = &records.record;
        bool is_holders = record->common.id == SIDECAR_HOLDERS;
        bool begins_run = record->common.id == SIDECAR_TICK && record->numbers[0];
        if (is_holders || (record->common.id == SIDECAR_TICK && !begins_run))
            period.until = records.time;
        if (!is_holders && !begins_run)
            continue;
        visit_record(holders, entries, period, visit);
        entries = is_holders ? record->rest : (struct cursor){0};
        period = (struct period){records.time, records.time};
    }
    visit_record(holders, entries, period, visit);
}

static const struct place *mark_of(const struct holders *holders, uint32_t lock_class) {
    return stored_stacks_class_mark(&holders->jvm->stacks, "lock", lock_class);
}

static void add_waiting(void *argument, const struct wall_entry *entry) {
    struct holders *holders = argument;
    if (entry->sighting.activity != ACTIVITY_LOCKED_OUT)
        return;
    double covered =
        (double)coverage_overlap(holders->jvm->coverage, entry->period) / (double)period_length(entry->period);
    vector_at(&holders->times, mark_of(holders, entry->sighting.lock_class)->number)->waited += covered * entry->time;
}

static void add_holding(struct holders *holders, const struct holding *holding, struct period period) {
    double time = (double)coverage_overlap(holders->jvm->coverage, period) * holding->waiter_count;
    vector_at(&holders->times, mark_of(holders, holding->lock_class)->number)->held += time;
}

static void show_holding(struct holders *holders, const struct holding *holding, struct period period) {
    const struct place *mark = mark_of(holders, holding->lock_class);
    const struct lock_times *times = &holders->times.items[mark->number];
    if (times->held <= 0)
        return;
    double time = (double)period_length(period) * holding->waiter_count * times->waited / times->held;
    struct spent_time spent = {holding->tid, period, time, holding->stack, mark};
    sampled_jvm_spread(holders->jvm, holders->event, holders->visitor, &spent);
}

static void visit_holders(struct sampled_jvms *jvms, const struct sample_event *event,
                          const struct sample_visitor *visitor) {
    vector_for_each (jvm, jvms) {
        struct holders holders = {.jvm = jvm, .event = event, .visitor = visitor};
        AUTO(wall_ledger) struct wall_ledger ledger;
        wall_ledger_init(&ledger, jvm);
        wall_ledger_visit(&ledger, add_waiting, &holders);
        walk(&holders, add_holding);
        walk(&holders, show_holding);
        free(holders.times.items);
        wall_warnings_of_locks(jvm);
    }
}

static void count_holding(struct holders *holders, UNUSED const struct holding *holding, struct period period) {
    sampled_count_add_period(&holders->count, period_common(period, coverage_extent(holders->jvm->coverage)));
}

static struct sampled_count count_holders(struct sampled_jvm *jvm) {
    struct holders holders = {.jvm = jvm};
    walk(&holders, count_holding);
    return holders.count;
}

static bool wishes_holders(const struct sampling_wishes *wishes) {
    return wishes->has_holders;
}

const struct sampled_kind lock_holder_kind = {
    {.name = "lock-holder", .quantity = "delay", .unit = "nanoseconds", .counts_weight = true},
    wishes_holders,
    count_holders,
    visit_holders};
