/* Opens a recording, and makes the first pass over it. */
#include "profile/source/perf_source.h"

#include <time.h>

#include "base/cleanup.h"
#include "profile/source/perf_hybrid.h"
#include "profile/source/perf_scan.h"
#include "profile/source/perf_survey.h"
#include "profile/symbols/generated.h"

struct change {
    uint64_t time;
    size_t order;
    struct perf_record record; /* with a copy of its body */
};

struct first_pass {
    VECTOR(struct change) changes;
    struct pool bodies;
    struct perf_time_conversion from_cycles;
    struct perf_counts counts;
    struct perf_survey survey;
};

static void first_pass_deinit(struct first_pass *pass) {
    free(pass->changes.items);
    pool_deinit(&pass->bodies);
    perf_counts_deinit(&pass->counts);
}

static void note_depth(struct perf_source *source, const struct perf_sample *sample) {
    bool may_be_deepest = cursor_left(&sample->chain) / sizeof(uint64_t) > source->deepest_chain;
    if (sample->event->attr.sample_max_stack || !may_be_deepest)
        return;
    uint64_t depth = perf_chain_depth(sample->chain);
    if (depth > source->deepest_chain)
        source->deepest_chain = depth;
}

/* perf dates what it finds at its start to 0. */
static void note_time(struct perf_source *source, uint64_t time) {
    if (!time || time == UINT64_MAX)
        return;
    if (!source->extent.from || time < source->extent.from)
        source->extent.from = time;
    if (time >= source->extent.until)
        source->extent.until = time + 1;
}

static void count_sample(struct perf_source *source, struct first_pass *pass, const struct perf_record *record) {
    struct perf_sample sample;
    if (!perf_decode_sample(&source->file, record, &sample)) {
        pass->survey.malformed++;
        return;
    }
    pass->survey.samples++;
    perf_counts_take(&pass->counts, &source->file, &sample);
    vector_for_each (share, &pass->counts.shares) {
        catalog_count_sample(source->catalog, source->first_event + share->event, sample.time);
    }
    note_depth(source, &sample);
    note_time(source, sample.time);
}

static void keep_change(struct perf_source *source, struct first_pass *pass, struct perf_record record) {
    uint64_t time = perf_record_time(&source->file, &record);
    note_time(source, time);
    size_t size = cursor_left(&record.body);
    record.body = cursor_over(pool_copy(&pass->bodies, record.body.at, size), size);
    vector_push(&pass->changes, (struct change){time, pass->changes.count, record});
}

static void keep_deferred_chain(struct perf_source *source, const struct perf_record *record) {
    struct perf_deferred_chain chain;
    if (perf_decode_deferred_chain(&source->file, record, &chain))
        perf_deferred_add(&source->deferred, &chain);
}

static void take_record(struct perf_source *source, struct first_pass *pass, struct perf_record *record) {
    uint32_t type = record->header.type;
    if (type == PERF_RECORD_SAMPLE) {
        count_sample(source, pass, record);
    } else if (resolver_takes(type)) {
        keep_change(source, pass, *record);
    } else if (type == PERF_RECORD_EXIT) {
        note_time(source, perf_record_time(&source->file, record));
    } else if (type == PERF_KERNEL_DEFERRED_CHAIN) {
        keep_deferred_chain(source, record);
    } else if (type == PERF_USER_TIME_CONVERSION) {
        cursor_read(&record->body, &pass->from_cycles, sizeof pass->from_cycles);
    } else if (type == PERF_USER_AUXTRACE_INFO || type == PERF_USER_AUXTRACE) {
        source->has_trace = true;
    } else {
        perf_survey_take(&pass->survey, record);
    }
}

static void read_changes(struct perf_source *source, struct first_pass *pass) {
    AUTO(perf_reader) struct perf_reader reader;
    perf_reader_init(&reader, &source->file, "reading");
    struct perf_record record;
    while (perf_reader_next(&reader, &record))
        take_record(source, pass, &record);
    pass->survey.has_fault = reader.has_fault;
    pass->survey.fault = reader.fault;
}

static int compare_changes(const void *left, const void *right) {
    const struct change *a = left, *b = right;
    return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->order, b->order);
}

static struct dump_clock find_clock(const struct perf_source *source, const struct first_pass *pass) {
    const struct perf_event_attr *attr = &source->file.events.items[0].attr;
    if (!(attr->sample_type & PERF_SAMPLE_TIME))
        return (struct dump_clock){0};
    if (attr->use_clockid)
        return (struct dump_clock){.is_monotonic = attr->clockid == CLOCK_MONOTONIC};
    return (struct dump_clock){.from_cycles = pass->from_cycles};
}

static void mark_link_registers(struct perf_file *file, const struct processor *processor) {
    if (!processor || !processor_has_link(processor))
        return;
    vector_for_each (event, &file->events) {
        bool has_both =
            event->attr.sample_type & PERF_SAMPLE_CALLCHAIN && event->attr.sample_type & PERF_SAMPLE_REGS_USER;
        event->has_link_register = has_both && event->attr.sample_regs_user >> processor->perf.link & 1;
    }
}

static void init_resolver(struct perf_source *source) {
    const struct profile_options *options = source->options;
    struct store *store = &source->catalog->store;
    /* A folder's name may have been completed with a slash. */
    const char *input = strcmp(options->input, "-") ? options->input : "perf.data";
    size_t length = strlen(input);
    while (length > 1 && input[length - 1] == '/')
        length--;
    source->own_folder = must_format("%.*s.jvm", (int)length, input);
    resolver_init(&source->resolver, store,
                  &(struct resolver_options){.own_folder = source->own_folder,
                                             .jit_dir = options->jit_dir,
                                             .symfs = options->symfs,
                                             .mapped_files = options->mapped_files,
                                             .kallsyms = options->kallsyms,
                                             .kernel_image = options->round ? options->round->kernel_image : NULL,
                                             .skips_symbols = options->skips_symbols,
                                             .build_ids = source->file.features[PERF_FEATURE_BUILD_ID],
                                             .kernel_release = perf_file_text(&source->file, PERF_FEATURE_OS_RELEASE)});
    struct locations *locations = &source->resolver.locations;
    source->unwinder.processor = processor_named(perf_file_text(&source->file, PERF_FEATURE_ARCHITECTURE));
    source->unwinder.locations = locations;
    mark_link_registers(&source->file, source->unwinder.processor);
    source->truncated = locations_mark(locations, store_string(store, "[truncated]"));
    source->virtual_thread = locations_mark(locations, store_string(store, "[virtual thread]"));
    source->missing_caller = locations_mark(locations, store_string(store, "[missing caller]"));
    source->guest = locations_mark(locations, store_string(store, "[guest]"));
}

static bool measures_cpu(const struct perf_event *event) {
    bool is_cycles = event->attr.type == PERF_TYPE_HARDWARE && (uint32_t)event->attr.config == PERF_COUNT_HW_CPU_CYCLES;
    return is_cycles || perf_event_is_clock(event);
}

/* The first, with its parts for other kinds of core. */
static void mark_cpu_event(struct perf_source *source) {
    struct sample_event *events = source->catalog->events.items;
    size_t first = 0;
    while (first < source->file.events.count && !measures_cpu(&source->file.events.items[first]))
        first++;
    if (first == source->file.events.count)
        return;
    source->cpu_event = &source->file.events.items[first];
    size_t whole = events[source->first_event + first].whole;
    vector_for_each (event, &source->catalog->events) {
        event->is_cpu = event->whole == whole;
    }
}

static void enter_header(struct perf_source *source) {
    struct catalog *catalog = source->catalog;
    catalog->outline.name = perf_source_path(source);
    catalog->outline.has_wall_clock = perf_file_wall_clock(&source->file, &catalog->outline.wall_clock_offset);
    const struct profile_round *round = source->options->round;
    if (round) {
        catalog->outline.has_wall_clock = true;
        catalog->outline.wall_clock_offset = round->wall_clock_offset;
    }
    source->has_trace = source->file.has_feature[PERF_FEATURE_AUXTRACE];
    source->first_event = catalog->events.count;
    vector_for_each (event, &source->file.events) {
        bool is_clock = perf_event_is_clock(event);
        catalog_add_event(catalog, (struct sample_event){.name = event->name,
                                                         .quantity = is_clock ? "cpu" : event->name,
                                                         .unit = is_clock ? "nanoseconds" : "count"});
    }
    perf_hybrid_join(catalog, &source->file, source->first_event);
    mark_cpu_event(source);
    vector_for_each (part, &source->file.parts) {
        pool_add_text(&catalog->inputs, part->path);
    }
    if (source->options->kallsyms)
        pool_add_text(&catalog->inputs, source->options->kallsyms);
}

static void enter_process(struct perf_source *source, const struct process *process) {
    struct catalog *catalog = source->catalog;
    const char *host = perf_file_text(&source->file, PERF_FEATURE_HOST_NAME);
    AUTO_FREE char *text = must_format("host.name=%s", host);
    const char *label = store_text(&catalog->store, store_string(&catalog->store, text));
    const struct profile_round *round = source->options->round;
    catalog_describe_process(catalog, process->number,
                             round ? (struct process_facts){process->jvm_library, round->labels, round->label_count}
                                   : (struct process_facts){process->jvm_library, &label, *host != 0});
    catalog->outline.has_jvm |= process->is_jvm;
    vector_for_each (dump, &process->dumps) {
        pool_add_text(&catalog->inputs, (*dump)->path);
        pool_add_text(&catalog->inputs, (*dump)->sidecar_path);
        if ((*dump)->has_sidecar)
            pool_add_text(&catalog->sidecars, (*dump)->sidecar_path);
    }
}

/* Threads can be asked for their names only when all dumps are loaded. */
static void enter_jvms(struct perf_source *source) {
    vector_for_each (entry, &source->resolver.processes.list) {
        struct process *process = *entry;
        if (!process->is_jvm && !process->dumps.count)
            continue;
        struct sample_process described = resolver_describe_process(&source->resolver, process, process->start_time);
        if (described.is_jvm)
            catalog_add_jvm(source->catalog, described);
    }
}

static void load(struct perf_source *source) {
    struct resolver *resolver = &source->resolver;
    enter_header(source);
    init_resolver(source);
    AUTO(first_pass) struct first_pass pass = {0};
    read_changes(source, &pass);
    vector_sort(&pass.changes, compare_changes);
    vector_for_each (change, &pass.changes) {
        resolver_apply(resolver, &change->record, change->time);
    }
    perf_survey_warn(&pass.survey, source);
    source->has_marks = perf_stacks_have_marks(resolver);
    if (resolver->saved.path)
        pool_add_text(&source->catalog->inputs, resolver->saved.path);
    const struct profile_round *round = source->options->round;
    struct generated_search search = {source->options->jit_dir, source->own_folder, find_clock(source, &pass),
                                      round ? round->period : PERIOD_ALWAYS};
    vector_for_each (process, &resolver->processes.list) {
        generated_load_dumps(resolver->store, *process, &search, &resolver->threads, &source->catalog->spans);
        enter_process(source, *process);
    }
    enter_jvms(source);
}

static void visit(struct source *source, const struct sample_visitor *visitor) {
    if (!visitor->event || !visitor->event->counts_weight) /* which none of perf's does */
        perf_scan_visit((struct perf_source *)source, visitor);
}

static void destroy(struct source *common) {
    struct perf_source *source = (struct perf_source *)common;
    perf_deferred_deinit(&source->deferred);
    unwinder_deinit(&source->unwinder);
    resolver_deinit(&source->resolver);
    perf_file_deinit(&source->file);
    free(source->own_folder);
    free(source);
}

static const struct source_type perf_source_type = {visit, destroy};

static bool open_file(struct perf_source *source, const struct cursor *bytes, struct input *input,
                      struct error *error) {
    if (bytes)
        return perf_file_init_bytes(&source->file, source->options->input, *bytes, error);
    if (input->name)
        return perf_file_init_input(&source->file, input, source->options->progress, error);
    return perf_file_init(&source->file, source->options->input, source->options->progress, error);
}

struct source *perf_source_create(struct catalog *catalog, const struct profile_options *options,
                                  const struct cursor *bytes, struct input *input, struct error *error) {
    struct perf_source *source = must_create(struct perf_source);
    *source = (struct perf_source){.source = {&perf_source_type}, .catalog = catalog, .options = options};
    if (!open_file(source, bytes, input, error)) {
        destroy(&source->source);
        return NULL;
    }
    load(source);
    return &source->source;
}

struct perf_source *perf_source_of(const struct profile *profile) {
    return (struct perf_source *)source_find(profile, &perf_source_type);
}
