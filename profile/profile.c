/* The first pass collects what changes address spaces and names, and applies it in the order of time across all
 * processors. Later passes resolve each sample against that history. */
#include "profile/profile.h"

#include <time.h>

#include "base/cleanup.h"
#include "profile/generated.h"
#include "profile/stacks.h"

struct change {
    uint64_t time;
    size_t order;
    struct perf_record record; /* with a copy of its body */
};

struct first_pass {
    VECTOR(struct change) changes;
    struct pool bodies;
    struct perf_time_conversion from_cycles;
    uint64_t malformed;
};

static void first_pass_deinit(struct first_pass *pass) {
    free(pass->changes.items);
    pool_deinit(&pass->bodies);
}

static void report_progress(const struct profile *profile, const char *stage, const struct perf_reader *reader,
                            uint64_t records) {
    if (profile->options.progress && (records % 256 == 0 || reader->done == reader->total))
        profile->options.progress(stage, reader->done, reader->total);
}

static void count_sample(struct profile *profile, struct first_pass *pass, const struct perf_record *record) {
    struct perf_sample sample;
    if (!perf_decode_sample(&profile->file, record, &sample)) {
        pass->malformed++;
        return;
    }
    profile->event_samples.items[sample.event - profile->file.events.items]++;
    if (!profile->sample_count++ || sample.time < profile->first_time)
        profile->first_time = sample.time;
    if (sample.time > profile->last_time)
        profile->last_time = sample.time;
    if (!sample.event->attr.sample_max_stack &&
        cursor_left(&sample.chain) / sizeof(uint64_t) > profile->deepest_chain) {
        uint64_t depth = stacks_chain_depth(sample.chain);
        profile->deepest_chain = depth > profile->deepest_chain ? depth : profile->deepest_chain;
    }
}

static void keep_change(const struct profile *profile, struct first_pass *pass, struct perf_record record) {
    uint64_t time = perf_record_time(&profile->file, &record);
    size_t size = cursor_left(&record.body);
    record.body = cursor_over(memcpy(pool_allocate(&pass->bodies, size), record.body.at, size), size);
    vector_push(&pass->changes, (struct change){time, pass->changes.count, record});
}

static void take_record(struct profile *profile, struct first_pass *pass, struct perf_record *record) {
    switch (record->header.type) {
    case PERF_RECORD_SAMPLE:
        count_sample(profile, pass, record);
        break;
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
    case PERF_RECORD_COMM:
    case PERF_RECORD_FORK:
        keep_change(profile, pass, *record);
        break;
    case PERF_RECORD_LOST:
        cursor_u64(&record->body); /* the event's id */
        profile->lost_count += cursor_u64(&record->body);
        break;
    case PERF_USER_TIME_CONVERSION:
        cursor_read(&record->body, &pass->from_cycles, sizeof pass->from_cycles);
        break;
    default:
        break;
    }
}

static void read_changes(struct profile *profile, struct first_pass *pass) {
    AUTO(perf_reader) struct perf_reader reader;
    perf_reader_init(&reader, &profile->file);
    struct perf_record record;
    for (uint64_t count = 0; perf_reader_next(&reader, &record); count++) {
        report_progress(profile, "reading", &reader, count);
        take_record(profile, pass, &record);
    }
    const char *path = profile->file.parts.items[0].path;
    if (profile->file.is_unfinished)
        context_warn(&profile->context,
                     "%s is cut: perf was killed or is still running, or the copy is incomplete; "
                     "all that is whole of it is used",
                     path);
    else if (reader.has_fault)
        context_warn(&profile->context, "%s; all that comes before is used", reader.fault.text);
    if (pass->malformed)
        context_warn(&profile->context, "%s has %llu malformed samples, which are left out", path,
                     (unsigned long long)pass->malformed);
}

static void apply_change(struct profile *profile, const struct perf_record *record, uint64_t time) {
    struct perf_mapping mapping;
    struct perf_task task;
    uint32_t type = record->header.type;
    if ((type == PERF_RECORD_MMAP || type == PERF_RECORD_MMAP2) && perf_decode_mapping(record, &mapping)) {
        if (mapping.is_in_kernel)
            kernel_add_mapping(&profile->kernel, &mapping);
        else
            processes_map(&profile->processes, &profile->images, &mapping, time);
    } else if (type == PERF_RECORD_FORK && perf_decode_task(record, &task)) {
        threads_fork(&profile->threads, task.tid, task.parent_tid, time);
        processes_fork(&profile->processes, task.pid, task.parent_pid, time);
    } else if (type == PERF_RECORD_COMM && perf_decode_task(record, &task)) {
        threads_rename(&profile->threads, task.tid, time, task.name);
        if (record->header.misc & PERF_RECORD_MISC_COMM_EXEC)
            processes_exec(&profile->processes, task.pid, time);
    }
}

static int compare_changes(const void *left, const void *right) {
    const struct change *a = left, *b = right;
    return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->order, b->order);
}

static struct dump_clock find_clock(const struct profile *profile, const struct first_pass *pass) {
    const struct perf_event_attr *attr = &profile->file.events.items[0].attr;
    if (!(attr->sample_type & PERF_SAMPLE_TIME))
        return (struct dump_clock){0};
    if (attr->use_clockid)
        return (struct dump_clock){.is_monotonic = attr->clockid == CLOCK_MONOTONIC};
    return (struct dump_clock){.from_cycles = pass->from_cycles};
}

static void init_parts(struct profile *profile) {
    struct context *context = &profile->context;
    const struct perf_file *file = &profile->file;
    /* A folder's name may have been completed with a slash. */
    const char *input = strcmp(profile->options.input, "-") ? profile->options.input : "perf.data";
    size_t length = strlen(input);
    while (length > 1 && input[length - 1] == '/')
        length--;
    profile->own_folder = must_format("%.*s.jvm", (int)length, input);
    profile->images =
        (struct images){.context = context, .symfs = profile->options.symfs, .own_folder = profile->own_folder};
    images_add_build_ids(&profile->images, file->features[PERF_FEATURE_BUILD_ID]);
    struct cursor release = file->features[PERF_FEATURE_OS_RELEASE];
    cursor_u32(&release); /* its length */
    kernel_init(&profile->kernel, context, profile->options.kallsyms,
                images_build_id(&profile->images, "[kernel.kallsyms]"), cursor_string(&release));
    profile->images.is_same_kernel = profile->kernel.is_running;
    profile->processes.context = profile->threads.context = context;
    profile->locations = (struct locations){.context = context,
                                            .images = &profile->images,
                                            .kernel = &profile->kernel,
                                            .skips_symbols = profile->options.skips_symbols};
    profile->truncated = locations_mark(&profile->locations, context_string(context, "[truncated]"));
    profile->virtual_thread = locations_mark(&profile->locations, context_string(context, "[virtual thread]"));
    (void)vector_at(&profile->event_samples, file->events.count - 1);
}

static void load(struct profile *profile) {
    init_parts(profile);
    AUTO(first_pass) struct first_pass pass = {0};
    read_changes(profile, &pass);
    vector_sort(&pass.changes, compare_changes);
    vector_for_each (change, &pass.changes) {
        apply_change(profile, &change->record, change->time);
    }
    struct generated_search search = {profile->options.jit_dir, profile->own_folder, find_clock(profile, &pass)};
    vector_for_each (process, &profile->processes.list) {
        generated_load_dumps(&profile->context, *process, &search, &profile->threads);
    }
}

static struct profile *create(const struct profile_options *options, const struct cursor *bytes, struct error *error) {
    struct profile *profile = must_create(struct profile);
    profile->options = *options;
    context_init(&profile->context);
    if (bytes ? !perf_file_init_bytes(&profile->file, options->input, *bytes, error)
              : !perf_file_init(&profile->file, options->input, options->progress, error)) {
        profile_destroy(profile);
        return NULL;
    }
    load(profile);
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
    locations_deinit(&profile->locations);
    threads_deinit(&profile->threads);
    processes_deinit(&profile->processes);
    kernel_deinit(&profile->kernel);
    images_deinit(&profile->images);
    context_deinit(&profile->context);
    perf_file_deinit(&profile->file);
    free(profile->event_samples.items);
    free(profile->own_folder);
    free(profile);
}

void profile_scan_init(struct profile_scan *scan, struct profile *profile, const char *stage) {
    *scan = (struct profile_scan){.profile = profile, .stage = stage};
    perf_reader_init(&scan->reader, &profile->file);
    vector_for_each (process, &profile->processes.list) {
        (*process)->gaps = (struct process_gaps){0};
    }
}

void profile_scan_deinit(struct profile_scan *scan) {
    perf_reader_deinit(&scan->reader);
    free(scan->sample.stack.items);
}

bool profile_scan_next(struct profile_scan *scan) {
    struct profile *profile = scan->profile;
    struct profile_sample *sample = &scan->sample;
    struct perf_sample *raw = &sample->raw;
    do {
        if (!perf_reader_next(&scan->reader, &scan->record))
            return false;
        report_progress(profile, scan->stage, &scan->reader, scan->records++);
        scan->is_sample = scan->record.header.type == PERF_RECORD_SAMPLE;
    } while (scan->is_sample && !perf_decode_sample(&profile->file, &scan->record, raw));
    if (scan->is_sample) {
        sample->event = (size_t)(raw->event - profile->file.events.items);
        sample->process = processes_find(&profile->processes, raw->pid, raw->time);
        sample->process_name = threads_name(&profile->threads, raw->pid, raw->time)->kernel_name;
        sample->thread_name = threads_name(&profile->threads, raw->tid, raw->time);
        sample->stack.count = 0;
    }
    return true;
}

void profile_scan_resolve(struct profile_scan *scan) {
    stacks_resolve(scan->profile, &scan->sample);
}
