/* Samples are summed by process, event, thread and stack. As in pprof's file, a location is a compiled method with
 * those inlined into it, by name and line. */
#include "report/otlp.h"

#include "base/cleanup.h"
#include "report/event_choice.h"

/* It has no padding, so it can be interned. */
struct sum_key {
    uint32_t process; /* its number */
    uint32_t event;   /* an index into the encoder's events */
    struct sample_thread thread;
    uint32_t stack;
};

struct sum {
    struct sum_key key;
    struct sample_process process; /* as the latest sample saw it, since its name can change */
    struct tally_count count;
    struct period times; /* those that are known; `until` is 0 if none is */
};

struct encoded_event {
    const struct sample_event *event;
    bool counts_weight;
};

struct encoder {
    struct profile *profile;
    const struct report_options *options;
    struct otlp_writer writer;
    VECTOR(struct encoded_event) events;
    VECTOR(uint32_t) locations; /* by a place's number; 0 until it is added */
    struct pool keys;
    VECTOR(struct sum) sums; /* by a key's number, until they are sorted */
    VECTOR(uint32_t) stack;
    VECTOR(struct otlp_line) lines;
    struct buffer name;
};

static void encoder_deinit(struct encoder *encoder) {
    otlp_writer_deinit(&encoder->writer);
    free(encoder->events.items);
    free(encoder->locations.items);
    pool_deinit(&encoder->keys);
    free(encoder->sums.items);
    free(encoder->stack.items);
    free(encoder->lines.items);
    buffer_deinit(&encoder->name);
}

/* 0 for a mark, which is not code. */
static uint32_t add_frame_type(struct encoder *encoder, const struct frame *frame) {
    if (frame->kind == FRAME_MARK)
        return 0;
    const char *type = "native";
    if (frame_is_method(frame))
        type = "jvm";
    else if (frame->kind == FRAME_KERNEL)
        type = "kernel";
    return otlp_add_attribute(&encoder->writer, (struct otlp_attribute){.key = "profile.frame.type", .text = type});
}

static uint32_t add_function(struct encoder *encoder, const struct frame *frame) {
    buffer_clear(&encoder->name);
    tally_append_name(&encoder->name, encoder->profile, encoder->options, frame);
    return otlp_add_function(&encoder->writer, must_text(&encoder->name), profile_text(encoder->profile, frame->file));
}

static uint32_t add_location(struct encoder *encoder, struct frame_list frames) {
    size_t count = encoder->options->omits_inlined ? 1 : frames.count;
    encoder->lines.count = 0;
    for (size_t i = count; i--;)
        vector_push(&encoder->lines, (struct otlp_line){add_function(encoder, &frames.items[i]), frames.items[i].line});
    return otlp_add_location(&encoder->writer, encoder->lines.items, count, add_frame_type(encoder, frames.items));
}

static uint32_t add_stack(struct encoder *encoder, const struct sample *sample) {
    encoder->stack.count = 0;
    for (size_t i = 0; i < sample->stack.depth; i++) {
        const struct place *place = sample->stack.places[i];
        uint32_t *location = vector_at(&encoder->locations, place->number);
        if (!*location)
            *location = add_location(encoder, place->frames);
        vector_push(&encoder->stack, *location);
    }
    if (encoder->options->by_thread) {
        struct frame root = frame_mark(sample->thread.name);
        vector_push(&encoder->stack, add_location(encoder, (struct frame_list){&root, 1}));
    }
    return otlp_add_stack(&encoder->writer, encoder->stack.items, encoder->stack.count);
}

static void add_sum(struct sum *total, const struct sum *part) {
    if (!total->count.samples) {
        *total = *part;
        return;
    }
    total->count.samples += part->count.samples;
    total->count.period += part->count.period;
    if (part->times.from < total->times.from)
        total->times.from = part->times.from;
    if (part->times.until > total->times.until) {
        total->times.until = part->times.until;
        total->process = part->process;
    }
}

static void count_sample(void *argument, const struct sample *sample) {
    struct encoder *encoder = argument;
    uint32_t event = (uint32_t)encoder->events.count - 1;
    struct sum one = {
        .key = {sample->process.number, event, sample->thread, add_stack(encoder, sample)},
        .process = sample->process,
        .count = {1, sample->weight},
        .times = {sample->time, sample->time == UINT64_MAX ? 0 : sample->time + 1},
    };
    uint32_t number = pool_add(&encoder->keys, &one.key, sizeof one.key);
    add_sum(vector_at(&encoder->sums, number), &one);
}

static bool count_event(struct encoder *encoder, const char *name, struct error *error) {
    struct selection_options options = encoder->options->selection;
    options.event = name;
    options.is_secondary = encoder->events.count > 0;
    AUTO(selection) struct selection selection;
    if (!selection_init(&selection, &options, encoder->profile, error))
        return false;
    vector_push(&encoder->events, (struct encoded_event){selection.event, selection.counts_weight});
    selection_visit(&selection, encoder->profile, &(struct sample_visitor){.visit = count_sample, .argument = encoder});
    return true;
}

static bool is_counted(const struct encoder *encoder, const struct sample_event *event) {
    vector_for_each (counted, &encoder->events) {
        if (counted->event == event)
            return true;
    }
    return false;
}

/* The default event goes first, because viewers open the first profile. */
static bool count_events(struct encoder *encoder, struct error *error) {
    if (encoder->options->selection.event)
        return count_event(encoder, encoder->options->selection.event, error);
    const struct profile_outline *outline = profile_outline(encoder->profile);
    if (!count_event(encoder, event_choice_default(outline)->name, error))
        return false;
    for (const struct sample_event *event = NULL; (event = event_choice_next(outline, event));) {
        if (!event->sample_count || is_counted(encoder, event))
            continue;
        if (event_choice_has_own_name(encoder->profile, event) && !count_event(encoder, event->name, error))
            return false;
    }
    return true;
}

/* JVMs go first, for the same reason. */
static int compare_sums(const void *left, const void *right, void *jvms) {
    const struct sum_key *a = &((const struct sum *)left)->key, *b = &((const struct sum *)right)->key;
    if (a->process != b->process) {
        int order = COMPARE(map_get(jvms, b->process).number, map_get(jvms, a->process).number);
        return order ? order : COMPARE(a->process, b->process);
    }
    return a->event != b->event ? COMPARE(a->event, b->event) : memcmp(a, b, sizeof *a);
}

static void sort_sums(struct encoder *encoder) {
    AUTO(map) struct map jvms = {0};
    vector_for_each (sum, &encoder->sums) {
        if (sum->process.is_jvm)
            must_insert(&jvms, sum->key.process)->number = 1;
    }
    if (encoder->sums.count)
        qsort_r(encoder->sums.items, encoder->sums.count, sizeof(struct sum), compare_sums, &jvms);
}

static void write_sample(struct encoder *encoder, const struct sum *sum) {
    struct otlp_writer *writer = &encoder->writer;
    const char *thread = profile_text(encoder->profile, sum->key.thread.name);
    uint32_t attributes[2];
    attributes[0] = otlp_add_attribute(writer, (struct otlp_attribute){.key = "thread.name", .text = thread});
    attributes[1] =
        otlp_add_attribute(writer, (struct otlp_attribute){.key = "thread.id", .number = sum->key.thread.id});
    uint64_t value = encoder->events.items[sum->key.event].counts_weight ? sum->count.period : sum->count.samples;
    otlp_add_sample(writer, &(struct otlp_sample){sum->key.stack, attributes, ARRAY_LENGTH(attributes), value});
}

/* Backends add up the profiles of one type, and "lock-holder" measures the same delay as "lock". */
static const char *type_of(const struct sample_event *event) {
    return !strcmp(event->name, "lock-holder") ? "caused_delay" : event->quantity;
}

static void end_profile(struct encoder *encoder, const struct sum *total) {
    const struct profile_outline *outline = profile_outline(encoder->profile);
    const struct encoded_event *encoded = &encoder->events.items[total->key.event];
    const struct sample_event *event = encoded->event;
    struct otlp_attribute name = {.key = "perf_jvm.event", .text = event->name};
    bool has_times = total->times.until != 0;
    struct otlp_summary summary = {
        .type = encoded->counts_weight ? type_of(event) : "samples",
        .unit = encoded->counts_weight ? event->unit : "count",
        .period_type = type_of(event),
        .period_unit = event->unit,
        .period = total->count.samples ? total->count.period / total->count.samples : 0,
        .start_ns = has_times && outline->has_wall_clock ? total->times.from + outline->wall_clock_offset : 0,
        .duration_ns = period_length(total->times),
        .attribute = otlp_add_attribute(&encoder->writer, name),
    };
    otlp_end_profile(&encoder->writer, &summary);
}

/* Returns the number of profiles. */
static size_t write_resources(struct encoder *encoder, const struct otlp_pairs *labels) {
    size_t profile_count = 0;
    struct sum of_profile = {0}, of_process = {0};
    for (size_t i = 0; i < encoder->sums.count; i++) {
        const struct sum *sum = &encoder->sums.items[i];
        write_sample(encoder, sum);
        add_sum(&of_profile, sum);
        add_sum(&of_process, sum);
        bool ends_process = i + 1 == encoder->sums.count || sum[1].key.process != sum->key.process;
        if (ends_process || sum[1].key.event != sum->key.event) {
            end_profile(encoder, &of_profile);
            of_profile = (struct sum){0};
            profile_count++;
        }
        if (ends_process) {
            otlp_resource_write(&encoder->writer, encoder->profile, &of_process.process, labels);
            of_process = (struct sum){0};
        }
    }
    return profile_count;
}

static void warn_of_gaps(const struct encoder *encoder) {
    struct profile *profile = encoder->profile;
    const struct profile_outline *outline = profile_outline(profile);
    if (encoder->sums.count && !outline->has_wall_clock)
        profile_warn(profile, "%s has no time of day, so its profiles have no date; record with \"perf record -k1\"",
                     outline->name);
    if (!encoder->sums.count && outline->sample_count)
        profile_warn(profile, "no sample of %s matches the flags", outline->name);
}

bool otlp_encode(struct otlp_request *request, struct profile *profile, const struct report_options *options,
                 const struct otlp_pairs *labels, struct error *error) {
    AUTO(encoder) struct encoder encoder = {.profile = profile, .options = options};
    otlp_writer_init(&encoder.writer);
    if (!count_events(&encoder, error))
        return false;
    warn_of_gaps(&encoder);
    sort_sums(&encoder);
    request->profile_count = write_resources(&encoder, labels);
    otlp_writer_finish(&encoder.writer, &request->bytes);
    return true;
}
