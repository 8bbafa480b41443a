/* Asks the JVM about a compiled method, and holds the answer for the writer. For one thread at a time, which must hold
 * no lock: it can be suspended in any call to the JVM. */
#pragma once

#include "agent/code/lines.h"

/* It must not be moved. */
struct describer {
    struct method_cache methods;
    struct definitions definitions; /* those that `lines` uses */
    struct lines_writer lines;
    struct buffer symbol;
};

void describer_init(struct describer *describer, const struct method_source *source, atomic_uint *last_number);

/* Every set of its cache must have been released. */
void describer_deinit(struct describer *describer);

/* Replaces the symbol and the lines. The methods that are looked up join the cache's current batch. False if the method
 * has no name. */
bool describer_ask(struct describer *describer, jmethodID id, const struct compiled_code *code, bool jvm_names);

/* For code that takes no more calls, after describer_ask. It may be from before a redefinition, while the JVM gives the
 * lines of today, so the methods of redefined classes lose theirs. */
void describer_drop_doubtful(struct describer *describer, jmethodID id, const struct compiled_code *code,
                             bool jvm_names);
