/* What the sources of a profile have in common: all of it but the samples themselves. */
#pragma once

#include "profile/profile.h"
#include "profile/span_set.h"
#include "profile/store.h"

struct process_facts {
    const char *jvm_library; /* may be NULL */
    const char *const *labels;
    size_t label_count;
};

struct catalog {
    struct store store;
    struct profile_outline outline;
    struct profile_outline all_times;       /* see profile_all_times; zeroed if it is the same */
    VECTOR(struct process_facts) processes; /* by number */
    VECTOR(struct sample_event) events;
    VECTOR(struct sample_process) jvms;
    struct span_set spans;
    struct pool inputs;   /* the paths of the files that are read */
    struct pool sidecars; /* those among them that are sidecars */
};

void catalog_init(struct catalog *catalog);
void catalog_deinit(struct catalog *catalog);

/* Returns the event's index. Its strings are borrowed. All events must be added before samples are visited. */
size_t catalog_add_event(struct catalog *catalog, struct sample_event event);

void catalog_add_jvm(struct catalog *catalog, struct sample_process jvm);

/* It copies the list of labels, and borrows the texts. */
void catalog_describe_process(struct catalog *catalog, uint32_t number, struct process_facts facts);

static inline struct process_facts catalog_process_facts(const struct catalog *catalog, uint32_t number) {
    return number < catalog->processes.count ? catalog->processes.items[number] : (struct process_facts){0};
}

/* From now on the part's samples count for the whole too. */
void catalog_join_event(struct catalog *catalog, size_t part, size_t whole);

/* For samples that lie between these times. */
void catalog_count_samples(struct catalog *catalog, size_t event, uint64_t count, uint64_t first_time,
                           uint64_t last_time);

static inline void catalog_count_sample(struct catalog *catalog, size_t event, uint64_t time) {
    catalog_count_samples(catalog, event, 1, time, time);
}
