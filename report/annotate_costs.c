/* The samples are visited twice: to learn which method is meant, and to count for it. */
#include "report/annotate_costs.h"

#include "base/cleanup.h"

void annotation_deinit(struct annotation *annotation) {
    selection_deinit(&annotation->selection);
    vector_for_each (overload, &annotation->overloads) {
        free(overload->lines.items);
    }
    free(annotation->overloads.items);
    free(annotation->by_process.items);
}

/* --- Choosing */

struct census {
    struct annotation *annotation;
    VECTOR(bool) seen_places, seen_names;
    VECTOR(struct frame) frames;
};

static void census_deinit(struct census *census) {
    free(census->seen_places.items);
    free(census->seen_names.items);
    free(census->frames.items);
}

static void note_frames(struct census *census, struct frame_list frames) {
    for (const struct frame *frame = frames.items; frame < frames.items + frames.count; frame++) {
        bool *is_seen = vector_at(&census->seen_names, frame->full_name);
        if (!*is_seen && frame->kind != FRAME_MARK)
            vector_push(&census->frames, *frame);
        *is_seen = true;
    }
}

static void note_sample(void *argument, const struct sample *sample) {
    struct census *census = argument;
    census->annotation->whole += annotation_weight(census->annotation, sample);
    for (size_t i = 0; i < sample->stack.depth; i++) {
        const struct place *place = sample->stack.places[i];
        bool *is_seen = vector_at(&census->seen_places, place->number);
        if (!*is_seen)
            note_frames(census, annotation_frames(census->annotation, place->frames));
        *is_seen = true;
    }
}

static bool choose_method(struct annotation *annotation, const char *method, struct error *error) {
    struct profile *profile = annotation->profile;
    AUTO(census) struct census census = {.annotation = annotation};
    selection_visit(&annotation->selection, profile,
                    &(struct sample_visitor){.visit = note_sample, .argument = &census});
    if (census.seen_places.count)
        return method_choice_make(profile, census.frames.items, census.frames.count, method, &annotation->choice,
                                  error);
    const char *name = profile_outline(profile)->name;
    if (selection_has_filters(&annotation->report->selection))
        return error_set(error, "no sample of %s matches the flags", name);
    return error_set(error, "%s has no samples of %s", name, annotation->selection.event->name);
}

/* --- Counting */

struct counter {
    struct annotation *annotation;
    uint64_t sample_number;
};

static struct annotated_overload *find_overload(struct annotation *annotation, const struct frame *frame) {
    vector_for_each (overload, &annotation->overloads) {
        if (overload->frame.full_name == frame->full_name)
            return overload;
    }
    vector_push(&annotation->overloads, (struct annotated_overload){.frame = *frame});
    return &annotation->overloads.items[annotation->overloads.count - 1];
}

static struct annotated_line *find_line(struct annotated_overload *overload, const struct frame *frame) {
    uint32_t file = frame->line ? frame->file : 0;
    vector_for_each (line, &overload->lines) {
        if (line->number == frame->line && line->file == file)
            return line;
    }
    vector_push(&overload->lines, (struct annotated_line){.file = file, .number = frame->line});
    return &overload->lines.items[overload->lines.count - 1];
}

/* A mark at the end, such as [sleeping] or [new byte[]], tells what the frame before it did. */
static const struct frame *find_innermost(const struct annotation *annotation, const struct stack *stack,
                                          size_t *depth) {
    *depth = 0;
    while (*depth + 1 < stack->depth && stack->places[*depth]->frames.items->kind == FRAME_MARK)
        (*depth)++;
    struct frame_list frames = annotation_frames(annotation, stack->places[*depth]->frames);
    return &frames.items[frames.count - 1];
}

static void count_sample(void *argument, const struct sample *sample) {
    struct counter *counter = argument;
    struct annotation *annotation = counter->annotation;
    counter->sample_number++;
    uint64_t weight = annotation_weight(annotation, sample);
    size_t self_depth;
    const struct frame *innermost = find_innermost(annotation, &sample->stack, &self_depth);
    bool has_method = false;
    for (size_t i = self_depth; i < sample->stack.depth; i++) {
        struct frame_list frames = annotation_frames(annotation, sample->stack.places[i]->frames);
        for (const struct frame *frame = frames.items; frame < frames.items + frames.count; frame++) {
            if (!method_choice_matches(&annotation->choice, frame))
                continue;
            bool is_self = i == self_depth && frame == innermost;
            struct annotated_overload *overload = find_overload(annotation, frame);
            annotate_cost_add(&overload->cost, counter->sample_number, weight, is_self);
            annotate_cost_add(&find_line(overload, frame)->cost, counter->sample_number, weight, is_self);
            if (frame->line && !frame->is_elsewhere)
                overload->frame = *frame;
            has_method = true;
        }
    }
    if (has_method)
        *vector_at(&annotation->by_process, sample->process.number) += weight;
}

static int compare_lines(const void *left, const void *right, void *profile) {
    const struct annotated_line *a = left, *b = right;
    if (!a->number != !b->number)
        return COMPARE(!a->number, !b->number);
    if (a->is_elsewhere != b->is_elsewhere)
        return COMPARE(a->is_elsewhere, b->is_elsewhere);
    if (a->file != b->file)
        return strcmp(profile_text(profile, a->file), profile_text(profile, b->file));
    return COMPARE(a->number, b->number);
}

static int compare_overloads(const void *left, const void *right) {
    const struct annotated_overload *a = left, *b = right;
    return a->cost.total != b->cost.total ? COMPARE(b->cost.total, a->cost.total)
                                          : COMPARE(a->frame.full_name, b->frame.full_name);
}

static void sort(struct annotation *annotation) {
    vector_sort(&annotation->overloads, compare_overloads);
    vector_for_each (overload, &annotation->overloads) {
        vector_for_each (line, &overload->lines) {
            line->is_elsewhere = overload->frame.is_elsewhere || line->file != overload->frame.file;
        }
        qsort_r(overload->lines.items, overload->lines.count, sizeof *overload->lines.items, compare_lines,
                annotation->profile);
    }
}

bool annotation_count(struct annotation *annotation, const char *method, struct error *error) {
    if (!selection_init(&annotation->selection, &annotation->report->selection, annotation->profile, error))
        return false;
    if (!choose_method(annotation, method, error))
        return false;
    struct counter counter = {.annotation = annotation};
    selection_visit(&annotation->selection, annotation->profile,
                    &(struct sample_visitor){.visit = count_sample, .argument = &counter});
    sort(annotation);
    return true;
}
