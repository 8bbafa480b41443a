/* Writes small packs of three hosts with different events, as seeds for the fuzzers. Usage: hosts FOLDER */
#include "base/cleanup.h"
#include "base/clock.h"
#include "base/output.h"
#include "profile/pack/packer.h"

struct host {
    const char *label;
    struct sample_event events[3];
    size_t part_count; /* of the first event; they follow it */
    uint32_t interval;
    struct catalog *catalog;
};

#define CYCLES(name)                                                                                                   \
    { name, name, "count", .is_cpu = true }
#define FAULTS(name)                                                                                                   \
    { name, name, "count", .is_cpu = false }
#define LIVE                                                                                                           \
    { "live", "inuse_space", "bytes", .counts_weight = true, .is_snapshot = true }

static void make_samples(void *argument, UNUSED struct profile *profile, const struct sample_visitor *visitor) {
    const struct host *host = argument;
    struct store *store = &host->catalog->store;
    uint32_t name = store_string(store, "p.A.run");
    struct frame frames[] = {{name, name, store_string(store, "p/A.java"), 3, FRAME_COMPILED, MADE_BY_C2, 0},
                             frame_mark(store_string(store, "[new int[]]"))};
    const struct place *places[] = {&(struct place){{frames + 1, 1}, 0, true}, &(struct place){{frames, 1}, 1, true}};
    for (uint32_t i = 0; i < (visitor->event->is_cpu ? 11 : 2); i++) {
        struct sample sample = {.time = SECOND + i * MILLISECOND, .event = visitor->event, .weight = MILLISECOND};
        if (visitor->event->is_cpu && host->part_count)
            sample.event += 1 + i % host->part_count;
        sample.process = host->catalog->jvms.items[0];
        sample.interval = host->interval;
        sample.stack = (struct stack){places + i % 2, 2 - i % 2, true};
        visitor->visit(visitor->argument, &sample);
    }
    store_warn(store, "1%% of it is made up");
}

static bool save_host(struct host host, const char *path) {
    AUTO(catalog) struct catalog catalog;
    catalog_init(&catalog);
    host.catalog = &catalog;
    catalog.outline.has_wall_clock = true;
    for (size_t i = 0; i < ARRAY_LENGTH(host.events); i++)
        catalog_add_event(&catalog, host.events[i]);
    for (size_t i = 1; i <= host.part_count; i++)
        catalog_join_event(&catalog, i, 0);
    catalog_add_jvm(&catalog, (struct sample_process){.id = 7, .is_jvm = true});
    catalog_describe_process(&catalog, 0, (struct process_facts){NULL, &host.label, 1});
    span_set_add(&catalog.spans, 0, &(struct span){span_type_named("gc"), 0, {SECOND, SECOND + MILLISECOND}});
    AUTO(buffer) struct buffer pack = {0};
    packer_append(&pack, NULL, &catalog,
                  &(struct profile_packing){.is_selection = true, .visit = make_samples, .argument = &host});
    return output_save(path, pack.data, pack.size, &(struct error){0});
}

int main(int argc, char **argv) {
    static const struct host hosts[] = {
        {"host.name=a", .events = {{"cpu-clock", "cpu", "nanoseconds", .is_cpu = true}, FAULTS("faults:u"), LIVE}},
        {"host.name=a", .events = {CYCLES("cycles:P"), FAULTS("faults"), LIVE}},
        {"host.name=b",
         {CYCLES("cycles"), CYCLES("cpu_core/cycles/"), CYCLES("cpu_atom/cycles/")},
         .part_count = 2,
         .interval = 500000},
    };
    if (argc != 2)
        return 2;
    for (size_t i = 0; i < ARRAY_LENGTH(hosts); i++) {
        AUTO_FREE char *path = must_format("%s/host-%zu", argv[1], i);
        if (!save_host(hosts[i], path))
            return 1;
    }
    return 0;
}
