/* A thread's samples are scaled to the CPU time that the kernel counted for it, so that cycles become nanoseconds and
 * no time counts twice. A stack keeps all that its last Java method called. Below that it is as JVMTI would give it:
 * Java frames only, with nothing to tell how each ran. */
#include "profile/source/wall_running.h"

#include "base/cleanup.h"
#include "profile/source/perf_scan.h"
#include "profile/symbols/generated.h"

#define LARGEST_SCALE 4.0 /* past this, samples are too few to speak for the time */

struct runner {
    struct wall_account *account;
    size_t earlier; /* the runner that had this thread id before, plus 1; or 0 */
    double weight;  /* of its samples together */
    double scale;
};

/* Leaf first. */
struct java_places {
    const struct place **items;
    size_t count;
};

struct running {
    struct perf_source *recording;
    const struct coverage *coverage;
    const struct sample_event *event;
    const struct sample_visitor *visitor;
    uint32_t unknown; /* the name */
    VECTOR(struct runner) runners;
    struct map by_thread;                   /* to the latest runner, plus 1 */
    VECTOR(struct java_places) java_places; /* by the number of the place that they stand for */
    VECTOR(const struct place *) places;
    struct sample sample; /* the one that was last wanted */
};

static void running_deinit(struct running *running) {
    free(running->runners.items);
    map_deinit(&running->by_thread);
    free(running->java_places.items);
    free(running->places.items);
}

static uint64_t thread_key(uint32_t process, uint32_t tid) {
    return (uint64_t)process << 32 | tid;
}

static void add_runners(struct running *running, struct wall_ledger *ledger) {
    const struct sampled_jvm *jvm = ledger->jvm;
    vector_for_each (account, &ledger->accounts) {
        uint32_t tid = generated_thread_id(jvm->process, jvm->dump, account->tid);
        union map_value *latest = must_insert(&running->by_thread, thread_key(jvm->process->number, tid));
        vector_push(&running->runners, (struct runner){.account = account, .earlier = latest->number});
        latest->number = running->runners.count;
    }
}

/* NULL if the sample is no part of `wall`. */
static struct runner *find_runner(struct running *running, const struct sample *sample) {
    if (!sample->event->is_cpu || !coverage_holds(running->coverage, sample->time))
        return NULL;
    size_t next = map_get(&running->by_thread, thread_key(sample->process.number, sample->thread.id)).number;
    while (next) {
        struct runner *runner = &running->runners.items[next - 1];
        if (period_holds(runner->account->life, sample->time))
            return runner;
        next = runner->earlier;
    }
    return NULL;
}

static bool add_weight(void *argument, const struct sample *sample) {
    struct runner *runner = find_runner(argument, sample);
    if (runner)
        runner->weight += (double)sample->weight;
    return false;
}

/* Where perf may not look into the kernel, a clock's samples say nothing of the time there. */
static void set_scale(struct runner *runner, const struct perf_event *event) {
    if (runner->weight <= 0)
        return;
    runner->scale = runner->account->running / runner->weight;
    double largest = event->attr.exclude_kernel ? 1 : LARGEST_SCALE;
    if (perf_event_is_clock(event) && runner->scale > largest)
        runner->scale = largest;
    runner->account->sampled_by_perf = runner->scale * runner->weight;
}

static bool wants_sample(void *argument, const struct sample *sample) {
    struct running *running = argument;
    const struct runner *runner = find_runner(running, sample);
    if (!runner)
        return false;
    double weight = runner->scale * (double)sample->weight + 0.5;
    if (!(weight >= 1 && weight < (double)INT64_MAX))
        return false;
    running->sample = *sample;
    running->sample.event = running->event;
    running->sample.weight = (uint64_t)weight;
    const struct sample_visitor *visitor = running->visitor;
    return !visitor->wants || visitor->wants(visitor->argument, &running->sample);
}

static struct java_places split_place(struct running *running, const struct place *place) {
    struct locations *locations = &running->recording->resolver.locations;
    struct java_places split = {.count = place->frames.count};
    split.items = pool_allocate(&locations->store->memory, split.count * sizeof(const struct place *));
    for (size_t i = 0; i < split.count; i++) {
        struct frame frame = place->frames.items[split.count - 1 - i];
        frame.kind = FRAME_JAVA;
        frame.maker = MADE_BY_UNKNOWN;
        split.items[i] = &locations_add(locations, LOCATION_STAND_IN, &frame)->place;
    }
    return split;
}

static void add_java_places(struct running *running, const struct place *place) {
    struct java_places *known = vector_at(&running->java_places, place->number);
    if (!known->count)
        *known = split_place(running, place);
    for (size_t i = 0; i < known->count; i++)
        vector_push(&running->places, known->items[i]);
}

static bool is_named_method(const struct place *place) {
    return place->is_named && frame_is_method(place->frames.items) &&
           !frame_is_unnamed_interpreted(place->frames.items);
}

/* Code of which nothing is known may be a method's. */
static bool is_between_methods(const struct running *running, const struct place *place) {
    const struct frame *frame = place->frames.items;
    return frame->kind == FRAME_JVM || (frame->kind == FRAME_NATIVE && frame->name != running->unknown);
}

static void show_sample(void *argument, const struct sample *sample) {
    struct running *running = argument;
    running->places.count = 0;
    bool has_method = false;
    for (size_t i = 0; i < sample->stack.depth; i++) {
        const struct place *place = sample->stack.places[i];
        has_method |= is_named_method(place);
        if (is_named_method(place))
            add_java_places(running, place);
        else if (!has_method || !is_between_methods(running, place))
            vector_push(&running->places, place);
    }
    running->sample.stack = (struct stack){running->places.items, running->places.count, sample->stack.is_whole};
    running->visitor->visit(running->visitor->argument, &running->sample);
}

void wall_running_visit(struct wall_ledger *ledgers, size_t count, const struct sample_event *event,
                        const struct sample_visitor *visitor) {
    if (!count || !ledgers->jvm->recording->cpu_event)
        return;
    struct perf_source *recording = ledgers->jvm->recording;
    AUTO(running)
    struct running running = {
        .recording = recording, .coverage = ledgers->jvm->coverage, .event = event, .visitor = visitor};
    running.unknown = store_string(recording->resolver.store, "[unknown]");
    for (size_t i = 0; i < count; i++)
        add_runners(&running, &ledgers[i]);
    perf_scan_visit(recording, &(struct sample_visitor){.wants = add_weight, .argument = &running});
    vector_for_each (runner, &running.runners) {
        set_scale(runner, recording->cpu_event);
    }
    perf_scan_visit(recording,
                    &(struct sample_visitor){.wants = wants_sample, .visit = show_sample, .argument = &running});
}
