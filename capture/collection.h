/* Brings a running agent's files to a recording's folder. They are held open from the start, so that this works
 * after a container has gone. */
#pragma once

#include "capture/jvm.h"

struct collection {
    const struct jvm *jvm;
    struct jvm_folder folder;
    int parent, own; /* the folder above the agent's, and that itself */
    struct buffer thread_ids;
};

/* Borrows the JVM. Call deinit after a failure too. */
bool collection_init(struct collection *collection, const struct jvm *jvm, const struct jvm_folder *folder,
                     struct error *error);
void collection_deinit(struct collection *collection);

/* For a JVM in another pid namespace: notes which of perf's thread ids are which of its own. */
void collection_note_threads(struct collection *collection);

/* Copies the files to a folder in `parent`, and if asked to, removes them where they were. */
bool collection_save(const struct collection *collection, const char *parent, bool removes, struct error *error);
