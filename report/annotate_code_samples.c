/* A place of generated code is a struct location, which knows its code and its offset. */
#include "report/annotate_code_samples.h"

#include "base/cleanup.h"
#include "profile/source/perf_source.h"

struct counter {
    struct sampled_codes *codes;
    const struct annotation *annotation;
    struct map code_numbers;       /* by struct dump_code: its index in the list, plus one */
    VECTOR(uint32_t) spot_numbers; /* by place: its index in its code's spots, plus one */
    uint64_t sample_number;
};

static void counter_deinit(struct counter *counter) {
    map_deinit(&counter->code_numbers);
    free(counter->spot_numbers.items);
}

static void sampled_code_deinit(struct sampled_code *code) {
    vector_for_each (spot, &code->spots) {
        free(spot->callees.items);
    }
    free(code->spots.items);
}

void sampled_codes_deinit(struct sampled_codes *codes) {
    vector_for_each (code, &codes->list) {
        sampled_code_deinit(code);
    }
    free(codes->list.items);
}

/* NULL unless it is in a compiled method or a stub. */
static const struct location *location_in_code(const struct place *place) {
    const struct location *location = (const struct location *)place;
    enum frame_kind kind = place->frames.items->kind;
    if ((kind != FRAME_COMPILED && kind != FRAME_JVM) || location->kind != LOCATION_GENERATED)
        return NULL;
    return location->offset >= location->is_return && location->offset < location->code->size ? location : NULL;
}

static bool holds_method(const struct annotation *annotation, const struct place *place) {
    struct frame_list frames = annotation_frames(annotation, place->frames);
    for (size_t i = 0; i < frames.count; i++)
        if (method_choice_matches(&annotation->choice, &frames.items[i]))
            return true;
    return false;
}

static struct sampled_code *find_code(struct counter *counter, struct dump_code *code, const struct sample *sample) {
    union map_value *number = must_insert(&counter->code_numbers, (uintptr_t)code);
    if (!number->number) {
        const struct processes *processes = &perf_source_of(counter->annotation->profile)->resolver.processes;
        struct process *process = processes->list.items[sample->process.number];
        vector_push(&counter->codes->list,
                    (struct sampled_code){.code = code, .process = process, .time = sample->time});
        number->number = counter->codes->list.count;
    }
    return &counter->codes->list.items[number->number - 1];
}

static struct sampled_spot *find_spot(struct counter *counter, struct sampled_code *code,
                                      const struct location *location) {
    uint32_t *number = vector_at(&counter->spot_numbers, location->place.number);
    if (!*number) {
        bool is_of_method = holds_method(counter->annotation, &location->place);
        vector_push(&code->spots, (struct sampled_spot){.location = location, .is_of_method = is_of_method});
        *number = (uint32_t)code->spots.count;
    }
    return &code->spots.items[*number - 1];
}

static void add_callee(struct sampled_spot *spot, const struct place *place, uint64_t weight) {
    const struct frame *frame = place->frames.items;
    if (frame->kind == FRAME_MARK || frame->kind == FRAME_KERNEL || !place->is_named ||
        frame_is_unnamed_interpreted(frame))
        return;
    vector_for_each (callee, &spot->callees) {
        if (callee->frame->name == frame->name) {
            callee->weight += weight;
            return;
        }
    }
    vector_push(&spot->callees, (struct sampled_callee){frame, weight});
}

static void count_sample(void *argument, const struct sample *sample) {
    struct counter *counter = argument;
    counter->sample_number++;
    uint64_t weight = annotation_weight(counter->annotation, sample);
    for (size_t i = 0; i < sample->stack.depth; i++) {
        const struct location *location = location_in_code(sample->stack.places[i]);
        if (!location)
            continue;
        struct sampled_code *code = find_code(counter, location->code, sample);
        struct sampled_spot *spot = find_spot(counter, code, location);
        annotate_cost_add(&spot->cost, counter->sample_number, weight, !i);
        if (spot->is_of_method)
            annotate_cost_add(&code->cost, counter->sample_number, weight, !i);
        if (spot->is_of_method && i && location->is_return)
            add_callee(spot, sample->stack.places[i - 1], weight);
    }
}

static int compare_codes(const void *left, const void *right) {
    const struct sampled_code *a = left, *b = right;
    return a->cost.total != b->cost.total ? COMPARE(b->cost.total, a->cost.total) : COMPARE(a->time, b->time);
}

static int compare_spots(const void *left, const void *right) {
    return COMPARE(sampled_spot_offset(left), sampled_spot_offset(right));
}

static int compare_callees(const void *left, const void *right) {
    const struct sampled_callee *a = left, *b = right;
    return a->weight != b->weight ? COMPARE(b->weight, a->weight) : COMPARE(a->frame->name, b->frame->name);
}

static void sort(struct sampled_codes *codes) {
    vector_sort(&codes->list, compare_codes);
    while (codes->list.count && !codes->list.items[codes->list.count - 1].cost.total) {
        codes->list.count--;
        sampled_code_deinit(&codes->list.items[codes->list.count]);
    }
    vector_for_each (code, &codes->list) {
        vector_sort(&code->spots, compare_spots);
        vector_for_each (spot, &code->spots) {
            vector_sort(&spot->callees, compare_callees);
        }
    }
}

bool sampled_codes_count(struct sampled_codes *codes, const struct annotation *annotation, struct error *error) {
    /* Without its native frames, a stack would give a call the wrong callee. */
    struct selection_options options = annotation->report->selection;
    options.frames.is_java_only = false;
    AUTO(selection) struct selection selection;
    if (!selection_init(&selection, &options, annotation->profile, error))
        return false;
    AUTO(counter) struct counter counter = {.codes = codes, .annotation = annotation};
    selection_visit(&selection, annotation->profile,
                    &(struct sample_visitor){.visit = count_sample, .argument = &counter});
    sort(codes);
    return true;
}
