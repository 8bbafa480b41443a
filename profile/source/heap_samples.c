/* A sample is dated when its object was allocated, and weighs the bytes that it stands for. */
#include "profile/source/heap_samples.h"

#include <inttypes.h>

#include "base/cleanup.h"
#include "profile/source/survivor_set.h"

/* The agent learns of a collection up to this much later. */
#define SURVIVORS_DELAY SECOND

/* Is given each object, with its time on the recording's clock. */
struct object_visitor {
    void (*visit)(void *argument, const struct allocation *allocation, uint64_t weight);
    void *argument;
};

static uint64_t whole_bytes(double weight) {
    return weight < 0x1p62 ? (uint64_t)(weight + 0.5) : UINT64_C(1) << 62;
}

static void walk_allocations(const struct sampled_jvm *jvm, struct object_visitor visitor) {
    for (struct sampled_records records = sampled_jvm_records(jvm); sampled_records_next(&records);) {
        if (records.record.common.id != SIDECAR_ALLOCATIONS)
            continue;
        uint64_t time = records.record.common.timestamp;
        for (struct allocation allocation; allocations_next(&records.record.rest, &time, &allocation);) {
            allocation.time = dump_index_time(jvm->dump, allocation.time);
            if (coverage_holds(jvm->coverage, allocation.time))
                visitor.visit(visitor.argument, &allocation, whole_bytes(allocation_weight(&allocation)));
        }
    }
}

static void find_survivors(const struct sampled_jvm *jvm, uint64_t end, struct survivor_set *set) {
    for (struct sampled_records records = sampled_jvm_records(jvm); sampled_records_next(&records);) {
        if (records.record.common.id != SIDECAR_SURVIVORS)
            continue;
        bool is_late = records.time >= end;
        if (is_late && records.time - end > SURVIVORS_DELAY)
            return;
        uint64_t time = records.record.common.timestamp;
        for (struct survivor_entry entry; allocations_next_survivor(&records.record.rest, time, &entry);) {
            if (is_late && entry.news == SURVIVORS_RESET) /* for the next recorder */
                return;
            survivor_set_apply(set, &entry);
        }
    }
}

/* Objects that an agent has followed since before the recording are dated at its start. False if no collection was
 * seen. */
static bool walk_survivors(const struct sampled_jvm *jvm, struct object_visitor visitor) {
    struct period extent = coverage_extent(jvm->coverage);
    AUTO(survivor_set) struct survivor_set set = {0};
    find_survivors(jvm, extent.until, &set);
    vector_for_each (survivor, &set.living) {
        struct allocation allocation = survivor->allocation;
        allocation.time = dump_index_time(jvm->dump, allocation.time);
        if (allocation.time < extent.from)
            allocation.time = extent.from;
        double weight = allocation_weight(&allocation) * (double)(UINT64_C(1) << survivor->halvings);
        if (allocation.time < extent.until)
            visitor.visit(visitor.argument, &allocation, whole_bytes(weight));
    }
    return set.has_seen_collection;
}

static void count_object(void *count, const struct allocation *allocation, UNUSED uint64_t weight) {
    sampled_count_add(count, allocation->time);
}

static struct sampled_count count_allocations(struct sampled_jvm *jvm) {
    struct sampled_count count = {0};
    walk_allocations(jvm, (struct object_visitor){count_object, &count});
    return count;
}

static struct sampled_count count_survivors(struct sampled_jvm *jvm) {
    struct sampled_count count = {0};
    walk_survivors(jvm, (struct object_visitor){count_object, &count});
    return count;
}

struct showing {
    struct sampled_jvm *jvm;
    const struct sample_event *event;
    const struct sample_visitor *visitor;
};

static void show_object(void *argument, const struct allocation *allocation, uint64_t weight) {
    const struct showing *showing = argument;
    struct sampled_jvm *jvm = showing->jvm;
    struct sample sample = sampled_jvm_sample(jvm, showing->event, allocation->tid, allocation->time, weight);
    const struct place *end = stored_stacks_class_mark(&jvm->stacks, "new", allocation->class);
    sampled_jvm_show(jvm, showing->visitor, sample, allocation->stack, end);
}

static void warn_of_lacks(const struct sampled_jvm *jvm) {
    uint32_t pid = jvm->process->pid;
    if (jvm->settings.lacks & LACKS_ALLOC_EVENT)
        store_warn(jvm->store, "JVM %u cannot sample allocations; that needs JDK 11 or later", pid);
    if (jvm->settings.lacks & LACKS_ALLOC_CAPABILITY)
        store_warn(jvm->store,
                   "allocations in JVM %u were not sampled, because another agent was doing that, and only one can; "
                   "stop the other and record again",
                   pid);
    if (jvm->notices[NOTICE_SLOWED_ALLOC])
        store_warn(jvm->store,
                   "JVM %u allocated so fast that the agent took a sample only every %" PRIu64
                   " bytes at times, to spare it; the bytes allow for that",
                   pid, jvm->notices[NOTICE_SLOWED_ALLOC] - 1);
}

static bool wishes_allocations(const struct sampling_wishes *wishes) {
    return wishes->alloc_interval;
}

static bool wishes_survivors(const struct sampling_wishes *wishes) {
    return wishes->has_survivors;
}

static void visit_allocations(struct sampled_jvms *jvms, const struct sample_event *event,
                              const struct sample_visitor *visitor) {
    vector_for_each (jvm, jvms) {
        if (!wishes_allocations(&jvm->settings.wishes))
            continue;
        walk_allocations(jvm, (struct object_visitor){show_object, &(struct showing){jvm, event, visitor}});
        warn_of_lacks(jvm);
    }
}

static void explain_no_survivors(const struct sampled_jvm *jvm) {
    uint32_t pid = jvm->process->pid;
    if (jvm->settings.lacks & LACKS_WEAK_REFERENCES)
        store_warn(jvm->store,
                   "live was off in JVM %u, because it uses generational ZGC, which would keep garbage and stall the "
                   "program if objects were followed; to find a leak, compare two runs of \"jcmd %u "
                   "GC.class_histogram\", and look for those classes with --event alloc",
                   pid, pid);
    if (jvm->settings.lacks & LACKS_G1_REGIONS)
        store_warn(jvm->store,
                   "live was off in JVM %u, because the agent cannot read the regions of its G1 heap, and any other "
                   "way to follow large arrays would keep them alive",
                   pid);
    if (jvm->settings.lacks & (LACKS_ALLOC_EVENT | LACKS_ALLOC_CAPABILITY | LACKS_SAMPLER | LACKS_HEAP_ROOM |
                               LACKS_WEAK_REFERENCES | LACKS_G1_REGIONS))
        return;
    store_warn(jvm->store,
               "no garbage collection in JVM %u has looked at the sampled objects, so none is known to be live; "
               "record for longer, or run \"jcmd %u GC.run\" near the end of the recording",
               pid, pid);
}

static void visit_survivors(struct sampled_jvms *jvms, const struct sample_event *event,
                            const struct sample_visitor *visitor) {
    vector_for_each (jvm, jvms) {
        if (!wishes_survivors(&jvm->settings.wishes))
            continue;
        if (!walk_survivors(jvm, (struct object_visitor){show_object, &(struct showing){jvm, event, visitor}}))
            explain_no_survivors(jvm);
        warn_of_lacks(jvm);
    }
}

const struct sampled_kind alloc_kind = {
    .event = {.name = "alloc", .quantity = "alloc_space", .unit = "bytes", .counts_weight = true},
    .is_wished = wishes_allocations,
    .count = count_allocations,
    .visit = visit_allocations,
};

const struct sampled_kind live_kind = {
    .event = {.name = "live", .quantity = "inuse_space", .unit = "bytes", .counts_weight = true, .is_snapshot = true},
    .is_wished = wishes_survivors,
    .count = count_survivors,
    .visit = visit_survivors,
};
