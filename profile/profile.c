/* Opens a profile's sources, and joins their samples into one stream. */
#include "profile/profile.h"

#include "base/cleanup.h"
#include "profile/inputs.h"
#include "profile/pack/packer.h"
#include "profile/source/agent_source.h"
#include "profile/source/pack_source.h"
#include "profile/source/perf_survey.h"

struct profile {
    struct profile_options options;
    struct catalog catalog;
    VECTOR(struct source *) sources;
};

static bool add_recording(struct profile *profile, const struct cursor *bytes, struct input *input,
                          struct error *error) {
    struct source *recording = perf_source_create(&profile->catalog, &profile->options, bytes, input, error);
    if (!recording)
        return false;
    vector_push(&profile->sources, recording);
    vector_push(&profile->sources, agent_source_create(perf_source_of(profile)));
    perf_survey_warn_if_empty(perf_source_of(profile));
    return true;
}

static const char *name_of_packs(struct profile *profile) {
    const struct profile_options *options = &profile->options;
    struct store *store = &profile->catalog.store;
    const char *first = strcmp(options->input, "-") ? options->input : "standard input";
    AUTO_FREE char *name = options->more_input_count ? must_format("%s and %zu more", first, options->more_input_count)
                                                     : must(strdup(first));
    return store_text(store, store_string(store, name));
}

static bool add_packs(struct profile *profile, struct pack_files files, struct error *error) {
    profile->catalog.outline.name = name_of_packs(profile);
    struct source *packs = pack_source_create(&profile->catalog, &profile->options, files, error);
    if (packs)
        vector_push(&profile->sources, packs);
    return packs;
}

static bool add_bytes(struct profile *profile, struct cursor bytes, struct error *error) {
    if (!pack_is_in(bytes))
        return add_recording(profile, &bytes, NULL, error);
    struct pack_files files = {0};
    vector_push(&files, (struct pack_file){.name = must(strdup(profile->options.input))});
    buffer_append(&files.items->held, bytes.at, cursor_left(&bytes));
    return add_packs(profile, files, error);
}

static bool add_inputs(struct profile *profile, struct error *error) {
    AUTO(inputs) struct inputs inputs;
    if (!inputs_init(&inputs, &profile->options, error))
        return false;
    if (!inputs.packs.count)
        return add_recording(profile, NULL, &inputs.recording, error);
    for (uint32_t i = 0; i < inputs.other_files.entries.count; i++)
        pool_add_text(&profile->catalog.inputs, pool_text(&inputs.other_files, i));
    struct pack_files files = inputs.packs;
    inputs.packs = (struct pack_files){0};
    return add_packs(profile, files, error);
}

static struct profile *create(const struct profile_options *options, const struct cursor *bytes, struct error *error) {
    struct profile *profile = must_create(struct profile);
    profile->options = *options;
    catalog_init(&profile->catalog);
    if (bytes ? add_bytes(profile, *bytes, error) : add_inputs(profile, error))
        return profile;
    profile_destroy(profile);
    return NULL;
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

const struct profile_outline *profile_all_times(const struct profile *profile) {
    return profile->catalog.all_times.name ? &profile->catalog.all_times : &profile->catalog.outline;
}

void profile_join_cpu(struct profile *profile) {
    profile->catalog.outline.joins_cpu = true;
}

void profile_pack(struct profile *profile, const struct profile_packing *packing, struct buffer *out) {
    packer_append(out, profile, &profile->catalog, packing);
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

const char *profile_file(const struct profile *profile, size_t index) {
    const struct pool *inputs = &profile->catalog.inputs;
    return index < inputs->entries.count ? pool_text(inputs, (uint32_t)index) : NULL;
}

bool profile_reads_file(const struct profile *profile, const char *path) {
    for (size_t i = 0; profile_file(profile, i); i++)
        if (file_is_same(path, profile_file(profile, i)))
            return true;
    return false;
}

const char *profile_jvm_library(const struct profile *profile, uint32_t process_number) {
    return catalog_process_facts(&profile->catalog, process_number).jvm_library;
}

const char *profile_process_label(const struct profile *profile, uint32_t process_number, size_t index) {
    struct process_facts facts = catalog_process_facts(&profile->catalog, process_number);
    return index < facts.label_count ? facts.labels[index] : NULL;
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
