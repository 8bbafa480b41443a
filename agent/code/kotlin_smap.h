/* A Kotlin class's SMAP, for an attached agent. HotSpot keeps none unless an agent asked for them at start-up, and
 * without it the lines that Kotlin makes up for inlined code cannot be told from real ones. */
#pragma once

#include <jvmti.h>

#include "agent/code/smap.h"
#include "base/cursor.h"

bool kotlin_smap_applies(const char *source_file);

/* Appends, with no terminator: the class's SMAP, SMAP_WITHHELD, or nothing if it has none. */
void kotlin_smap_ask(struct buffer *out, jvmtiEnv *jvmti, jclass class);

/* The same from a constant pool, as a class file has it. */
void kotlin_smap_search(struct buffer *out, struct cursor pool);
