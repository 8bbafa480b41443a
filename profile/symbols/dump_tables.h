/* A sidecar's classes and methods, indexed only while its JVM is being read.
 *
 * A JVM describes thousands of methods before it runs any, and a build may start thousands of JVMs. So the index is
 * made when it is first needed, and dropped, with the files' pages, when the reading has moved on to other JVMs. What
 * was found through it lasts as long as the store. */
#pragma once

#include "profile/symbols/dump_index.h"

/* The dumps that have an index, the oldest first. A zeroed struct has none. */
struct dump_tables_in_use {
    VECTOR(struct dump_index *) dumps;
};

void dump_tables_in_use_deinit(struct dump_tables_in_use *in_use);

/* Must come before a dump's pages are touched again, or they are never given back. */
void dump_tables_open(struct dump_index *dump);
void dump_tables_close(struct dump_index *dump);

/* False unless the number is defined by a record with this id. */
bool dump_tables_definition(struct dump_index *dump, uint64_t number, uint32_t id, struct sidecar_record *record);

/* The method that HotSpot kept at this address, or whose bytecodes held it, at that time; else NULL. Narrows `valid` to
 * when the answer holds. One entry of the sidecar always gives the same pointer. */
const struct sidecar_method *dump_tables_method(struct store *store, struct dump_index *dump, uint64_t address,
                                                uint64_t time, struct period *valid);
