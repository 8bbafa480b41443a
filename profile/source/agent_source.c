/* Each kind of sample is an event of the profile if any agent was asked for it while the recording was on. */
#include "profile/source/agent_source.h"

#include "base/cleanup.h"
#include "profile/source/heap_samples.h"
#include "profile/source/sampled_kinds.h"

static const struct sampled_kind *const kinds[] = {&wall_kind, &lock_kind, &lock_holder_kind, &alloc_kind, &live_kind};

struct agent_source {
    struct source source;
    struct catalog *catalog;
    struct coverage coverage;
    struct sampled_jvms jvms;
    size_t events[ARRAY_LENGTH(kinds)]; /* of each kind, its index plus 1; or 0 */
};

/* Without the fact, as in a recording of stock perf, it is the time that perf's records span. */
static void find_coverage(struct coverage *coverage, const struct perf_source *recording) {
    if (recording->options->round) {
        vector_push(coverage, recording->options->round->period);
        return;
    }
    const char *fact = saved_names_fact(&recording->resolver.saved, NAMES_FACT_SAMPLED);
    if (!fact) {
        vector_push(coverage, recording->file.has_feature[PERF_FEATURE_SPOOL]
                                  ? (struct period){recording->extent.from, UINT64_MAX}
                                  : recording->extent);
        return;
    }
    uint64_t end = 0;
    for (char *at = (char *)fact;;) {
        uint64_t from = strtoull(at, &at, 10);
        uint64_t until = strtoull(at, &at, 10);
        if (!until || from < end || until < from)
            return;
        vector_push(coverage, (struct period){from, until});
        end = until;
    }
}

static void find_jvms(struct agent_source *source, struct perf_source *recording) {
    vector_for_each (process, &recording->resolver.processes.list) {
        vector_for_each (dump, &(*process)->dumps) {
            if (!(*dump)->has_samples)
                continue;
            if (!(*dump)->is_timed) {
                store_warn(&source->catalog->store, "the agent's own samples are not used, because the recording has "
                                                    "another clock; record with \"perf record -k1\"");
                continue;
            }
            struct sampled_jvm *jvm = vector_at(&source->jvms, source->jvms.count);
            sampled_jvm_init(jvm, recording, &source->coverage, *process, *dump);
        }
    }
}

static void enter_kind(struct agent_source *source, size_t index) {
    const struct sampled_kind *kind = kinds[index];
    vector_for_each (jvm, &source->jvms) {
        if (!kind->is_wished(&jvm->settings.wishes))
            continue;
        if (!source->events[index])
            source->events[index] = catalog_add_event(source->catalog, kind->event) + 1;
        struct sampled_count count = kind->count(jvm);
        if (count.samples)
            catalog_count_samples(source->catalog, source->events[index] - 1, count.samples, count.first_time,
                                  count.last_time);
    }
}

static void warn_of_losses(const struct sampled_jvm *jvm) {
    uint32_t pid = jvm->process->pid;
    if (jvm->settings.lacks & LACKS_SAMPLER)
        store_warn(jvm->store,
                   "JVM %u could not start the sampler's thread, so it took no samples of its own; it may have reached "
                   "its limit on threads",
                   pid);
    if (jvm->settings.lacks & LACKS_HEAP_ROOM)
        store_warn(jvm->store,
                   "the heap of JVM %u was nearly full, so the agent did not start its sampler's thread; there are no "
                   "wall, lock, alloc or live samples from before the heap had room again",
                   pid);
    if (jvm->notices[NOTICE_LOST])
        store_warn(
            jvm->store,
            "some of the samples of JVM %u are missing, because the agent could not write them; its disk may be full",
            pid);
    if (jvm->notices[NOTICE_FULL])
        store_warn(
            jvm->store,
            "the samples of JVM %u end early, at half of the agent's size limit; raise that with --agent maxsize=SIZE",
            pid);
}

static void visit(struct source *common, const struct sample_visitor *visitor) {
    struct agent_source *source = (struct agent_source *)common;
    for (size_t i = 0; i < ARRAY_LENGTH(kinds); i++) {
        if (!source->events[i])
            continue;
        const struct sample_event *event = &source->catalog->events.items[source->events[i] - 1];
        if (visitor->event && visitor->event != event)
            continue;
        kinds[i]->visit(&source->jvms, event, visitor);
        vector_for_each (jvm, &source->jvms) {
            warn_of_losses(jvm);
        }
    }
}

static void destroy(struct source *common) {
    struct agent_source *source = (struct agent_source *)common;
    vector_for_each (jvm, &source->jvms) {
        sampled_jvm_deinit(jvm);
    }
    free(source->jvms.items);
    free(source->coverage.items);
    free(source);
}

static const struct source_type agent_source_type = {visit, destroy};

static void enter_preferred_event(struct catalog *catalog, const struct perf_source *recording) {
    const struct profile_round *round = recording->options->round;
    const char *names =
        round ? round->preferred_event : saved_names_fact(&recording->resolver.saved, NAMES_FACT_EVENTS);
    if (names && *names)
        catalog->outline.preferred_event =
            store_text(&catalog->store, store_substring(&catalog->store, names, strcspn(names, ",")));
}

struct source *agent_source_create(struct perf_source *recording) {
    struct agent_source *source = must_create(struct agent_source);
    *source = (struct agent_source){.source = {&agent_source_type}, .catalog = recording->catalog};
    enter_preferred_event(source->catalog, recording);
    find_coverage(&source->coverage, recording);
    find_jvms(source, recording);
    for (size_t i = 0; i < ARRAY_LENGTH(kinds); i++)
        enter_kind(source, i);
    return &source->source;
}
