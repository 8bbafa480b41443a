/* Lists the hot instructions of each piece of code, with a few around them. */
#include "report/annotate_code.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/cleanup.h"
#include "profile/source/perf_source.h"
#include "report/amount.h"
#include "report/annotate_code_calls.h"
#include "report/annotate_rows.h"

/* Of the method's samples in compiled code, what a piece and an instruction need in order to be shown. */
#define NOTABLE_PERCENT 1.0

enum { ROWS_BEFORE = 4, ROWS_AFTER = 2, MOST_RESTARTS = 16, INSTRUCTION_WIDTH = 36 };

/* On a narrower one, a position has a row of its own. */
enum { WIDE_SCREEN = 140 };

struct code_row {
    struct annotate_cost cost;
    uint64_t method_total; /* the part of the cost that is the chosen method's */
    const struct sampled_spot *call;
    bool is_shown;
};

struct code_listing {
    struct buffer *out;
    const struct annotation *annotation;
    const struct sampled_code *code;
    uint64_t method_total; /* in all compiled code */
    struct disassembly disassembly;
    struct code_row *rows; /* one for each instruction */
    struct buffer last_position;
};

static void code_listing_deinit(struct code_listing *listing) {
    disassembly_deinit(&listing->disassembly);
    free(listing->rows);
    buffer_deinit(&listing->last_position);
}

static size_t index_at(const struct code_listing *listing, uint64_t offset) {
    return vector_rank(&listing->disassembly.instructions, address, listing->code->code->address + offset) - 1;
}

/* Data among the instructions can put a decoder out of step. It starts again where a sample shows that. */
static bool decode(struct code_listing *listing, struct error *error) {
    const struct dump_code *code = listing->code->code;
    struct machine_code bytes = {code->dump->header.elf_mach, code->address, code->size, code->bytes};
    if (!disassembly_decode(&listing->disassembly, &bytes, code->address, error))
        return false;
    int restarts = 0;
    vector_for_each (spot, &listing->code->spots) {
        uint64_t offset = spot->location->offset;
        uint64_t address = code->address + offset;
        if (listing->disassembly.instructions.items[index_at(listing, offset)].address == address)
            continue;
        restarts++;
        if (restarts <= MOST_RESTARTS && !disassembly_decode(&listing->disassembly, &bytes, address, error))
            return false;
    }
    return true;
}

static void fill_rows(struct code_listing *listing) {
    listing->rows = must(calloc(listing->disassembly.instructions.count, sizeof *listing->rows));
    vector_for_each (spot, &listing->code->spots) {
        struct code_row *row = &listing->rows[index_at(listing, sampled_spot_offset(spot))];
        row->cost.self += spot->cost.self;
        row->cost.total += spot->cost.total;
        if (spot->is_of_method)
            row->method_total += spot->cost.total;
        if (spot->callees.count)
            row->call = spot;
    }
}

/* Where the samples are spread thin, the bar is lowered until half of them are shown. */
static uint64_t find_bar(const struct code_listing *listing) {
    uint64_t bar = (uint64_t)((double)listing->method_total * NOTABLE_PERCENT / 100) + 1;
    for (; bar > 1; bar -= (bar + 3) / 4) {
        uint64_t shown = 0;
        for (size_t i = 0; i < listing->disassembly.instructions.count; i++)
            if (listing->rows[i].method_total >= bar)
                shown += listing->rows[i].method_total;
        if (shown > listing->code->cost.total / 2)
            break;
    }
    return bar;
}

static void choose_rows(struct code_listing *listing) {
    size_t count = listing->disassembly.instructions.count;
    uint64_t bar = find_bar(listing);
    for (size_t i = 0; i < count; i++) {
        if (listing->rows[i].method_total < bar)
            continue;
        for (size_t near = i > ROWS_BEFORE ? i - ROWS_BEFORE : 0; near <= i + ROWS_AFTER && near < count; near++)
            listing->rows[near].is_shown = true;
    }
}

/* Innermost first, as that is what a narrow screen should keep. */
static void append_position(struct buffer *out, const struct code_listing *listing, uint64_t address) {
    struct profile *profile = listing->annotation->profile;
    struct dump_code *code = listing->code->code;
    /* An instruction's first byte counts for the one before, so that a return address has the line of its call. */
    struct frame_list frames =
        code_frames_at(perf_source_of(profile)->resolver.store, code, address - code->address + 1);
    frames = annotation_frames(listing->annotation, frames);
    for (size_t i = frames.count; i--;) {
        const struct frame *frame = &frames.items[i];
        buffer_append_text(out, annotate_code_calls_short_name(profile, frame));
        if (frame->line && frame->is_elsewhere)
            buffer_printf(out, ":%s", basename(profile_text(profile, frame->file)));
        if (frame->line)
            buffer_printf(out, ":%u", frame->line);
        if (i)
            buffer_append_text(out, " < ");
    }
}

/* Sets `last_position`, and says whether that has changed. */
static bool move_to(struct code_listing *listing, uint64_t address) {
    AUTO(buffer) struct buffer before = listing->last_position;
    listing->last_position = (struct buffer){0};
    append_position(&listing->last_position, listing, address);
    return strcmp(must_text(&before), must_text(&listing->last_position)) != 0;
}

static void append_row(struct code_listing *listing, size_t index) {
    const struct annotation *annotation = listing->annotation;
    const struct disassembled *instruction = &listing->disassembly.instructions.items[index];
    const struct code_row *row = &listing->rows[index];
    AUTO(buffer) struct buffer text = {0};
    annotate_code_calls_append(&text, annotation, listing->code, instruction, index, row->call);
    bool has_moved = move_to(listing, instruction->address);
    const char *position = must_text(&listing->last_position);
    bool is_narrow = annotation->screen.columns && annotation->screen.columns < WIDE_SCREEN;
    if (is_narrow && has_moved) {
        annotate_rows_append(listing->out, annotation, (struct annotate_cost){0}, 0, ";", position);
    } else if (!is_narrow && (has_moved || row->cost.total)) {
        int padding = text.size < INSTRUCTION_WIDTH ? INSTRUCTION_WIDTH - (int)text.size : 0;
        buffer_printf(&text, "%*s ; %s", padding, "", position);
    }
    char offset[24];
    snprintf(offset, sizeof offset, "+%" PRIx64, instruction->address - listing->code->code->address);
    annotate_rows_append(listing->out, annotation, row->cost, listing->method_total, offset, must_text(&text));
}

static void append_rows(struct code_listing *listing) {
    annotate_rows_append_heading(listing->out, listing->annotation, "offset");
    bool has_begun = false;
    for (size_t i = 0; i < listing->disassembly.instructions.count; i++) {
        if (!listing->rows[i].is_shown)
            continue;
        if (has_begun && !listing->rows[i - 1].is_shown) {
            annotate_rows_append_gap(listing->out, listing->annotation);
            buffer_clear(&listing->last_position);
        }
        append_row(listing, i);
        has_begun = true;
    }
}

static void append_title(struct buffer *out, const struct annotation *annotation, const struct sampled_code *code) {
    static const char *const makers[] = {[MADE_BY_UNKNOWN] = "by an unknown compiler",
                                         [MADE_BY_JVM] = "by the JVM",
                                         [MADE_BY_C1] = "by C1",
                                         [MADE_BY_C2] = "by C2",
                                         [MADE_BY_JVMCI] = "by a JVMCI compiler"};
    const struct frame *outermost = code->spots.items->location->place.frames.items;
    AUTO_FREE char *title = must_format("In %s, compiled %s", profile_text(annotation->profile, outermost->full_name),
                                        makers[outermost->kind == FRAME_JVM ? MADE_BY_JVM : outermost->maker]);
    buffer_append_byte(out, '\n');
    annotate_rows_append_title(out, annotation, title);
    buffer_printf(out, "%" PRIu64 " bytes at %#" PRIx64 " in process %u: ", code->code->size, code->code->address,
                  code->process->pid);
    annotate_rows_append_share(out, annotation, code->cost.total);
    buffer_append_byte(out, '\n');
}

static bool append_instructions(struct buffer *out, const struct annotation *annotation,
                                const struct sampled_code *code, uint64_t method_total, struct error *error) {
    AUTO(code_listing)
    struct code_listing listing = {.out = out, .annotation = annotation, .code = code, .method_total = method_total};
    if (!decode(&listing, error))
        return false;
    fill_rows(&listing);
    choose_rows(&listing);
    append_rows(&listing);
    return true;
}

static void explain_lack(const struct annotation *annotation) {
    const char *name = profile_text(annotation->profile, method_choice_name(&annotation->choice));
    enum frame_kind kind = annotation->overloads.items->frame.kind;
    if (frame_is_unnamed_interpreted(&annotation->overloads.items->frame))
        profile_warn(annotation->profile, "--asm does not show the interpreter's own instructions");
    else if (kind == FRAME_INTERPRETED)
        profile_warn(annotation->profile,
                     "%s was sampled only in the interpreter, so it has no instructions of its own; let it run "
                     "longer, so that it is compiled",
                     name);
    else if (kind == FRAME_COMPILED || kind == FRAME_INLINED)
        profile_warn(annotation->profile, "no dump has the code of %s; record with \"perf-jvm record\"", name);
    else
        profile_warn(annotation->profile, "%s is not generated code; \"perf annotate\" shows its instructions", name);
}

bool annotate_code_append(struct buffer *out, const struct annotation *annotation, struct error *error) {
    if (annotation->selection.event->counts_weight)
        return error_set(error, "samples of %s have lines, but no instructions; leave out --asm, or add --event cpu",
                         annotation->selection.event->name);
    AUTO(sampled_codes) struct sampled_codes codes = {0};
    if (!sampled_codes_count(&codes, annotation, error))
        return false;
    if (!codes.list.count)
        explain_lack(annotation);
    uint64_t method_total = 0;
    vector_for_each (code, &codes.list) {
        method_total += code->cost.total;
    }
    vector_for_each (code, &codes.list) {
        append_title(out, annotation, code);
        bool is_notable = code == codes.list.items || amount_percent(code->cost.total, method_total) >= NOTABLE_PERCENT;
        if (is_notable && !append_instructions(out, annotation, code, method_total, error))
            return false;
    }
    return true;
}
