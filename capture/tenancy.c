/* Attaches, detaches and collects. */
#include "capture/tenancy.h"

#include "base/cleanup.h"
#include "base/memory.h"
#include "capture/collection.h"
#include "capture/loader.h"

struct tenancy {
    struct jvm *jvm;
    struct tenancy_options options;
    struct collection collection;
    bool was_running;
};

struct tenancy *tenancy_begin(struct jvm *jvm, const struct tenancy_options *options, struct error *error) {
    struct jvm_folder folder;
    bool was_running = jvm_find_agent(jvm, &folder);
    if (!loader_attach(jvm, options->agent_options, &folder, error))
        return NULL;
    struct tenancy *tenancy = must_create(struct tenancy);
    *tenancy = (struct tenancy){.jvm = jvm, .options = *options, .was_running = was_running};
    if (collection_init(&tenancy->collection, jvm, &folder, error))
        return tenancy;
    tenancy_end(tenancy, NULL, &(struct error){0});
    return NULL;
}

bool tenancy_copy(struct tenancy *tenancy, UNUSED const char *destination, UNUSED struct error *error) {
    collection_note_threads(&tenancy->collection);
    return true;
}

static void detach(const struct tenancy *tenancy) {
    struct jvm_folder folder;
    if (!jvm_find_agent(tenancy->jvm, &folder))
        return;
    struct error error;
    bool is_detached = jvm_inspect(tenancy->jvm, tenancy->jvm->pid, &error);
    if (is_detached)
        is_detached = loader_send(tenancy->jvm, "detach", &error);
    if (!is_detached)
        tenancy->options.notify("warning: the agent is still running: %s", error.text);
}

bool tenancy_end(struct tenancy *tenancy, const char *destination, struct error *error) {
    if (!tenancy->was_running)
        detach(tenancy);
    bool removes = !tenancy->was_running && !tenancy->options.keeps_files;
    bool is_copied = true;
    if (destination)
        is_copied = collection_save(&tenancy->collection, destination, removes, error);
    collection_deinit(&tenancy->collection);
    free(tenancy);
    return is_copied;
}
