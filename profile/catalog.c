/* Keeps the outline in step with what the sources add. */
#include "profile/catalog.h"

void catalog_init(struct catalog *catalog) {
    *catalog = (struct catalog){0};
    store_init(&catalog->store);
    catalog->outline.all_cpu = (struct sample_event){
        .name = "cpu", .quantity = "cpu", .unit = "nanoseconds", .is_cpu = true, .whole = SAMPLE_ALL_CPU};
}

void catalog_deinit(struct catalog *catalog) {
    store_deinit(&catalog->store);
    free(catalog->events.items);
    free(catalog->jvms.items);
    free(catalog->processes.items);
    span_set_deinit(&catalog->spans);
    pool_deinit(&catalog->inputs);
    pool_deinit(&catalog->sidecars);
}

size_t catalog_add_event(struct catalog *catalog, struct sample_event event) {
    event.whole = catalog->events.count;
    vector_push(&catalog->events, event);
    catalog->outline.events = catalog->events.items;
    catalog->outline.event_count = catalog->events.count;
    return catalog->events.count - 1;
}

void catalog_add_jvm(struct catalog *catalog, struct sample_process jvm) {
    vector_push(&catalog->jvms, jvm);
    catalog->outline.jvms = catalog->jvms.items;
    catalog->outline.jvm_count = catalog->jvms.count;
}

void catalog_describe_process(struct catalog *catalog, uint32_t number, struct process_facts facts) {
    facts.labels = pool_copy(&catalog->store.memory, facts.labels, facts.label_count * sizeof *facts.labels);
    *vector_at(&catalog->processes, number) = facts;
}

void catalog_join_event(struct catalog *catalog, size_t part, size_t whole) {
    catalog->events.items[part].whole = whole;
}

void catalog_count_samples(struct catalog *catalog, size_t event, uint64_t count, uint64_t first_time,
                           uint64_t last_time) {
    struct profile_outline *outline = &catalog->outline;
    if (!outline->sample_count || first_time < outline->first_time)
        outline->first_time = first_time;
    if (last_time > outline->last_time)
        outline->last_time = last_time;
    outline->sample_count += count;
    struct sample_event *events = catalog->events.items;
    events[event].sample_count += count;
    if (events[event].is_cpu)
        outline->all_cpu.sample_count += count;
    if (events[event].whole != event)
        events[events[event].whole].sample_count += count;
}
