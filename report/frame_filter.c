/* Globs are tried once for each place, so a sample costs one look-up for each step of its stack. */
#include "report/frame_filter.h"

#include <ctype.h>

#include "base/text.h"

enum { VERDICT_MADE = 1, VERDICT_INCLUDED = 2, VERDICT_EXCLUDED = 4 };

void frame_filter_init(struct frame_filter *filter, const struct frame_filter_options *options,
                       struct profile *profile) {
    *filter = (struct frame_filter){.options = options, .profile = profile};
    for (size_t i = 0; i < options->glob_count; i++)
        filter->has_includes |= !options->globs[i].excludes;
    if (options->is_java_only)
        filter->no_java = profile_add_mark(profile, "[no Java frame]");
}

void frame_filter_deinit(struct frame_filter *filter) {
    free(filter->verdicts.items);
    free(filter->kept.items);
    buffer_deinit(&filter->spelling);
}

static bool has_line(const char *glob) {
    const char *colon = strrchr(glob, ':');
    return colon && isdigit((unsigned char)colon[1]);
}

static bool has_suffix(const char *glob) {
    return text_matches("*_[i]", glob) || text_matches("*_[j]", glob) || text_matches("*_[k]", glob);
}

/* Parameters, the line and fold's suffix count only for a glob that has them. Otherwise "*String*" would fit every
 * method that takes one. */
static const char *spell_for(struct frame_filter *filter, const struct frame *frame, const char *glob) {
    struct buffer *out = &filter->spelling;
    buffer_clear(out);
    buffer_append_text(out, profile_text(filter->profile, strchr(glob, '(') ? frame->full_name : frame->name));
    if (frame->line && has_line(glob)) {
        if (frame->is_elsewhere)
            buffer_printf(out, ":%s", profile_text(filter->profile, frame->file));
        buffer_printf(out, ":%u", frame->line);
    }
    if (has_suffix(glob))
        buffer_append_text(out, frame_suffix(frame));
    return must_text(out);
}

static bool fits_any(struct frame_filter *filter, const char *glob, struct frame_list frames) {
    for (size_t i = 0; i < frames.count; i++)
        if (text_matches(glob, spell_for(filter, &frames.items[i], glob)))
            return true;
    return false;
}

static uint8_t judge(struct frame_filter *filter, const struct place *place) {
    uint8_t verdict = VERDICT_MADE;
    for (size_t i = 0; i < filter->options->glob_count; i++) {
        const struct frame_glob *glob = &filter->options->globs[i];
        if (!fits_any(filter, glob->text, place->frames))
            continue;
        filter->has_matched[i] = true;
        verdict |= glob->excludes ? VERDICT_EXCLUDED : VERDICT_INCLUDED;
    }
    return verdict;
}

bool frame_filter_takes(struct frame_filter *filter, struct stack stack) {
    if (!filter->options->glob_count)
        return true;
    unsigned verdicts = 0;
    for (size_t i = 0; i < stack.depth; i++) {
        uint8_t *verdict = vector_at(&filter->verdicts, stack.places[i]->number);
        if (!*verdict)
            *verdict = judge(filter, stack.places[i]);
        verdicts |= *verdict;
    }
    return !(verdicts & VERDICT_EXCLUDED) && (verdicts & VERDICT_INCLUDED || !filter->has_includes);
}

/* Without [unknown], a method that could not be named would count for its caller. */
static bool may_be_method(const struct frame_filter *filter, const struct place *place) {
    const struct frame *frame = place->frames.items;
    return frame_is_method(frame) ||
           (!place->is_named && !strcmp(profile_text(filter->profile, frame->name), "[unknown]"));
}

static bool may_have_method(const struct frame_filter *filter, struct stack stack) {
    for (size_t i = 0; i < stack.depth; i++)
        if (may_be_method(filter, stack.places[i]))
            return true;
    return false;
}

struct stack frame_filter_keep_java(struct frame_filter *filter, struct stack stack) {
    bool needs_stand_in = !may_have_method(filter, stack);
    filter->kept.count = 0;
    for (size_t i = 0; i < stack.depth; i++) {
        const struct place *place = stack.places[i];
        if (may_be_method(filter, place) || place->frames.items->kind == FRAME_MARK) {
            vector_push(&filter->kept, place);
        } else if (needs_stand_in) {
            vector_push(&filter->kept, filter->no_java);
            needs_stand_in = false;
        }
    }
    return (struct stack){filter->kept.items, filter->kept.count, stack.is_whole};
}

void frame_filter_warn(const struct frame_filter *filter) {
    for (size_t i = 0; i < filter->options->glob_count; i++) {
        const struct frame_glob *glob = &filter->options->globs[i];
        if (!filter->has_matched[i])
            profile_warn(filter->profile,
                         "no frame fits --%s \"%s\"; a glob must fit the whole name, with its package and in its "
                         "letter case, as '*HashMap.get*' does",
                         glob->excludes ? "exclude" : "include", glob->text);
    }
}
