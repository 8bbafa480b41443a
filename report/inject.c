/* One pass finds what was sampled, then each process's ELF file is written, and a second pass copies the records with
 * the addresses of generated code replaced by addresses in that file. */
#include "report/inject.h"

#include "base/cleanup.h"
#include "format/perf_writer.h"
#include "profile/source/perf_scan.h"
#include "report/inject_image.h"

/* A record that must be added before the first sample that needs it, and dated no later than the earliest. */
struct announcement {
    uint64_t time;
    bool is_due;
};

struct target {
    struct inject_image *image; /* NULL if the process has no generated code */
    struct announcement mapping;
};

/* The addresses that stand for a location, innermost first. Until the images are written, frame numbers. */
struct replacement {
    uint32_t first, count;
    const struct inject_image *image;
    bool is_final;
};

struct injector {
    struct perf_source *source;
    const struct inject_options *options;
    VECTOR(struct target) targets;           /* by process */
    VECTOR(struct announcement) names;       /* by thread name */
    VECTOR(struct replacement) replacements; /* by location */
    VECTOR(uint64_t) addresses, chain;
    struct perf_writer writer;
};

static void injector_deinit(struct injector *injector) {
    vector_for_each (target, &injector->targets) {
        if (target->image)
            inject_image_deinit(target->image);
        free(target->image);
    }
    free(injector->targets.items);
    free(injector->names.items);
    free(injector->replacements.items);
    free(injector->addresses.items);
    free(injector->chain.items);
}

static void require(struct announcement *announcement, uint64_t time) {
    if (!announcement->is_due || time < announcement->time)
        *announcement = (struct announcement){time, true};
}

static struct inject_image *image_of(struct injector *injector, const struct process *process) {
    struct target *target = vector_at(&injector->targets, process->number);
    if (!target->image)
        target->image = must_create(struct inject_image);
    return target->image;
}

/* The code's own address stands for its outermost frame, unless that is a method which the interpreter runs. */
static size_t frames_with_code(const struct location *location) {
    return location->place.frames.items[0].kind != FRAME_INTERPRETED || !location->place.frames.items[0].file;
}

static void plan_location(struct injector *injector, const struct process *process, const struct location *location) {
    struct replacement *replacement = vector_at(&injector->replacements, location->place.number);
    if (replacement->count)
        return;
    struct inject_image *image = image_of(injector, process);
    *replacement = (struct replacement){.first = (uint32_t)injector->addresses.count, .image = image};
    for (size_t i = injector->options->omits_inlined ? 1 : location->place.frames.count;
         i-- > frames_with_code(location);)
        vector_push(&injector->addresses, inject_image_add_frame(image, &location->place.frames.items[i]));
    if (frames_with_code(location)) {
        inject_image_add_code(image, location->code);
        vector_push(&injector->addresses, 0);
    }
    replacement->count = (uint32_t)injector->addresses.count - replacement->first;
}

static bool has_no_code(const struct location *location) {
    return location->kind == LOCATION_MARK || location->kind == LOCATION_STAND_IN;
}

static void plan_sample(struct injector *injector, const struct traced_sample *sample) {
    bool needs_image = false;
    vector_for_each (location, &sample->stack) {
        if ((*location)->kind == LOCATION_GENERATED) {
            plan_location(injector, sample->process, *location);
            needs_image = true;
        } else if (has_no_code(*location) && sample->process->dumps.count) {
            inject_image_add_frame(image_of(injector, sample->process), (*location)->place.frames.items);
            needs_image = true;
        }
    }
    if (needs_image)
        require(&injector->targets.items[sample->process->number].mapping, sample->raw.time);
    if (sample->thread_name->is_from_jvm)
        require(vector_at(&injector->names, sample->thread_name->number), sample->raw.time);
}

static void plan(struct injector *injector) {
    AUTO(perf_scan) struct perf_scan scan;
    perf_scan_init(&scan, injector->source, "resolving");
    while (perf_scan_next(&scan)) {
        if (scan.is_sample) {
            perf_scan_resolve(&scan);
            plan_sample(injector, &scan.sample);
        }
    }
    perf_gaps_warn(&scan.gaps, injector->source);
}

static bool write_images(struct injector *injector, struct error *error) {
    const struct inject_options *options = injector->options;
    for (size_t i = 0; i < injector->targets.count; i++) {
        struct inject_image *image = injector->targets.items[i].image;
        const struct process *process = injector->source->resolver.processes.list.items[i];
        if (!image)
            continue;
        if (!file_make_folders(options->folder, error))
            return false;
        AUTO_FREE char *folder = realpath(options->folder, NULL);
        if (!folder)
            return error_system(error, "cannot use %s", options->folder);
        size_t namesakes = 0;
        for (const struct process *earlier = process->earlier; earlier; earlier = earlier->earlier)
            namesakes += injector->targets.items[earlier->number].image != NULL;
        image->path = namesakes ? must_format("%s/jitted-%u.%zu.so", folder, process->pid, namesakes)
                                : must_format("%s/jitted-%u.so", folder, process->pid);
        if (!inject_image_write(image, injector->source->resolver.store, options->source_path, error))
            return false;
        image->mapping.pid = process->pid;
    }
    return true;
}

static const struct replacement *replacement_of(struct injector *injector, const struct location *location) {
    struct replacement *replacement = vector_at(&injector->replacements, location->place.number);
    uint64_t *addresses = injector->addresses.items + replacement->first;
    if (!replacement->is_final && replacement->count) {
        size_t made_up = replacement->count - frames_with_code(location);
        for (size_t i = 0; i < made_up; i++)
            addresses[i] = inject_image_frame_address(replacement->image, (uint32_t)addresses[i]);
        if (made_up < replacement->count)
            addresses[made_up] = inject_image_code_address(replacement->image, location->code) + location->offset;
        replacement->is_final = true;
    }
    return replacement;
}

static void append_addresses(struct injector *injector, const struct process *process,
                             const struct location *location) {
    if (has_no_code(location) && process->dumps.count) {
        struct inject_image *image = image_of(injector, process);
        uint32_t number = inject_image_add_frame(image, location->place.frames.items);
        vector_push(&injector->chain, inject_image_frame_address(image, number));
    } else if (location->kind == LOCATION_GENERATED) {
        const struct replacement *replacement = replacement_of(injector, location);
        for (uint32_t i = 0; i < replacement->count; i++)
            vector_push(&injector->chain, injector->addresses.items[replacement->first + i]);
    } else if (location->kind != LOCATION_MARK) {
        vector_push(&injector->chain, location->address);
    }
}

/* Fills `chain`, and returns the sample's own address: that of the real code, so that perf can annotate it. */
static uint64_t build_chain(struct injector *injector, const struct traced_sample *sample) {
    uint64_t ip = sample->raw.ip;
    injector->chain.count = 0;
    for (size_t i = 0; i < sample->stack.count; i++) {
        if (!i || i == sample->kernel_depth)
            vector_push(&injector->chain, i < sample->kernel_depth ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER);
        append_addresses(injector, sample->process, sample->stack.items[i]);
        enum location_kind kind = sample->stack.items[i]->kind;
        if (!i && (kind == LOCATION_GENERATED || kind == LOCATION_STAND_IN))
            ip = injector->chain.items[injector->chain.count - 1];
    }
    return ip;
}

static void write_sample(struct injector *injector, const struct perf_record *record,
                         const struct traced_sample *sample) {
    uint64_t ip = build_chain(injector, sample);
    perf_encode_with_chain(perf_writer_next(&injector->writer), record, &sample->raw, ip, injector->chain.items,
                           injector->chain.count);
}

static void announce(struct injector *injector, const struct traced_sample *sample) {
    struct target *target = vector_at(&injector->targets, sample->process->number);
    const struct perf_event *event = injector->source->file.events.items;
    /* perf sorts in rounds, and a record from a later round would upset them. */
    if (target->mapping.is_due && sample->raw.time >= target->mapping.time) {
        perf_encode_mapping(perf_writer_next(&injector->writer), event, &target->image->mapping, target->mapping.time);
        target->mapping.is_due = false;
    }
    struct announcement *name = vector_at(&injector->names, sample->thread_name->number);
    if (name->is_due) {
        struct perf_task task = {sample->raw.pid, sample->raw.tid, 0, 0,
                                 store_text(injector->source->resolver.store, sample->thread_name->name)};
        perf_encode_name(perf_writer_next(&injector->writer), event, &task, name->time);
        name->is_due = false;
    }
}

/* Markers are dropped, as perf inject --jit drops them: the code is in place now. Deferred chains are too. */
static bool is_marker(const struct perf_record *record) {
    struct perf_mapping mapping;
    return perf_is_mapping(record->header.type) && perf_decode_mapping(record, &mapping) &&
           processes_is_marker(mapping.path);
}

static void write_records(struct injector *injector) {
    AUTO(perf_scan) struct perf_scan scan;
    perf_scan_init(&scan, injector->source, "writing");
    while (perf_scan_next(&scan)) {
        if (scan.is_sample) {
            perf_scan_resolve(&scan);
            announce(injector, &scan.sample);
            write_sample(injector, &scan.record, &scan.sample);
        } else if (!is_marker(&scan.record) && scan.record.header.type != PERF_KERNEL_DEFERRED_CHAIN) {
            perf_writer_copy(&injector->writer, &scan.record);
        }
    }
}

bool inject_write(FILE *out, struct profile *profile, const struct inject_options *options, struct error *error) {
    struct perf_source *source = perf_source_of(profile);
    if (source->has_trace)
        return error_set(error,
                         "%s holds a hardware trace, such as Intel PT, whose addresses cannot be rewritten; use "
                         "\"perf inject --jit\"",
                         perf_source_path(source));
    AUTO(injector) struct injector injector = {.source = source, .options = options};
    vector_for_each (event, &source->file.events) {
        if (event->is_off_cpu)
            profile_warn(profile,
                         "the chains of %s stay as they are, so stock perf names no generated code in them; "
                         "use \"perf inject --jit\", or \"perf-jvm fold\"",
                         event->name);
    }
    plan(&injector);
    if (!write_images(&injector, error))
        return false;
    perf_writer_init(&injector.writer, out, options->is_pipe, &source->file);
    write_records(&injector);
    perf_writer_finish(&injector.writer);
    return true;
}
