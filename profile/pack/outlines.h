/* Joins the outlines of packs in a profile's catalog: their events, processes, spans and warnings. */
#pragma once

#include "profile/catalog.h"
#include "profile/pack/pack_file.h"

/* Those of several packs that differ only in their numbers. */
struct like_warnings {
    uint32_t scope; /* the profile's event plus 1, or 0 for all */
    uint32_t text;  /* of the first */
    const struct pack_file *first_pack;
    size_t more_count;
};

struct pack_warning {
    const struct pack_file *pack;
    uint32_t scope; /* the pack's event plus 1, or 0 for all */
    uint32_t text;
};

/* Set the first two members, and zero the rest. */
struct outlines {
    struct catalog *catalog;
    bool is_merging;               /* there are several packs */
    struct pool events, processes; /* by what tells them apart; numbered as in the profile */
    struct map listed_jvms;        /* by number */
    struct map latest_snapshots;   /* by event and process: the pack */
    VECTOR(struct pack_warning) all_warnings;
    struct pool warning_shapes;
    VECTOR(struct like_warnings) warnings; /* in the same order */
    struct pack_content content;
};

void outlines_deinit(struct outlines *outlines);

/* Fills the file's events and processes. It must stay in its place from now on. After a failure it has no events. */
bool outlines_add(struct outlines *outlines, struct pack_file *file, struct error *error);

/* Call it once, after the last pack was added. */
void outlines_settle(struct outlines *outlines, struct pack_files *files);

/* Whether a later pack's snapshot counts in place of this one's. The numbers are the profile's. */
bool outlines_is_replaced(const struct outlines *outlines, const struct pack_file *file, uint32_t event,
                          uint32_t process);

/* Tells the warnings of this scope. */
void outlines_warn(const struct outlines *outlines, uint32_t scope);
