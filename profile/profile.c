/* Opens a profile's sources, and joins their samples into one stream. */
#include "profile/profile.h"

#include "base/cleanup.h"
#include "profile/source/agent_source.h"
#include "profile/source/perf_survey.h"

struct profile {
    struct profile_options options;
    struct catalog catalog;
    VECTOR(struct source *) sources;
};

static struct profile *create(const struct profile_options *options, const struct cursor *bytes, struct error *error) {
    struct profile *profile = must_create(struct profile);
    profile->options = *options;
    catalog_init(&profile->catalog);
    struct source *recording = perf_source_create(&profile->catalog, &profile->options, bytes, error);
    if (!recording) {
        profile_destroy(profile);
        return NULL;
    }
    vector_push(&profile->sources, recording);
    vector_push(&profile->sources, agent_source_create(perf_source_of(profile)));
    perf_survey_warn_if_empty(perf_source_of(profile));
    return profile;
}

struct profile *profile_create(const struct profile_options *options, struct error *error) {
    return create(options, NULL, error);
}

struct profile *profile_create_from_bytes(const struct profile_options *options, struct cursor bytes,
                                          struct error *error) {
    return create(options, &bytes, error);
}

void profile_destroy(struct profile *profile) {
    if (!profile)
        return;
    vector_for_each (source, &profile->sources) {
        (*source)->type->destroy(*source);
    }
    free(profile->sources.items);
    catalog_deinit(&profile->catalog);
    free(profile);
}

struct source *source_find(const struct profile *profile, const struct source_type *type) {
    vector_for_each (source, &profile->sources) {
        if ((*source)->type == type)
            return *source;
    }
    return NULL;
}

const struct profile_outline *profile_outline(const struct profile *profile) {
    return &profile->catalog.outline;
}

void profile_visit(struct profile *profile, const struct sample_visitor *visitor) {
    vector_for_each (source, &profile->sources) {
        (*source)->type->visit(*source, visitor);
    }
}

const char *profile_text(const struct profile *profile, uint32_t name) {
    return store_text(&profile->catalog.store, name);
}

const struct place *profile_add_mark(struct profile *profile, const char *name) {
    struct store *store = &profile->catalog.store;
    struct frame mark = frame_mark(store_string(store, name));
    struct place place = store_new_place(store);
    place.frames = (struct frame_list){pool_copy(&store->memory, &mark, sizeof mark), 1};
    place.is_named = true;
    return pool_copy(&store->memory, &place, sizeof place);
}

bool profile_has_spans(const struct profile *profile, const struct span_type *type) {
    return span_set_has(&profile->catalog.spans, type);
}

bool profile_is_in_span(const struct profile *profile, const struct span_type *type, const struct sample *sample) {
    return span_set_holds(&profile->catalog.spans, type, sample->process.number, sample->thread.id, sample->time);
}

bool profile_next_span(const struct profile *profile, const struct span_type *type, uint32_t process_number,
                       struct period *span) {
    return span_set_next(&profile->catalog.spans, type, process_number, span);
}

bool profile_reads_file(const struct profile *profile, const char *path) {
    const struct pool *inputs = &profile->catalog.inputs;
    for (uint32_t i = 0; i < inputs->entries.count; i++)
        if (file_is_same(path, pool_text(inputs, i)))
            return true;
    return false;
}

const char *profile_jvm_library(const struct profile *profile, uint32_t process_number) {
    const struct processes *processes = &perf_source_of(profile)->resolver.processes;
    return process_number < processes->list.count ? processes->list.items[process_number]->jvm_library : NULL;
}

const char *profile_sidecar(const struct profile *profile, size_t index) {
    const struct pool *sidecars = &profile->catalog.sidecars;
    return index < sidecars->entries.count ? pool_text(sidecars, (uint32_t)index) : NULL;
}

void profile_warn(struct profile *profile, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    store_warn_with(&profile->catalog.store, format, arguments);
    va_end(arguments);
}

size_t profile_warning_count(const struct profile *profile) {
    return profile->catalog.store.warnings.entries.count;
}

const char *profile_warning(const struct profile *profile, size_t index) {
    return pool_text(&profile->catalog.store.warnings, (uint32_t)index);
}
