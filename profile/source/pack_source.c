/* Of a pack that the wanted time does not concern, only the header is read. The others are read anew for each visit,
 * one at a time, so memory follows distinct frames and not packs. */
#include "profile/source/pack_source.h"

#include "base/cleanup.h"
#include "profile/pack/outlines.h"
#include "profile/pack/sample_reader.h"

struct pack_source {
    struct source source;
    struct catalog *catalog;
    const struct profile_options *options;
    struct pack_files files;
    struct outlines outlines;
    struct shared_places places;
};

static void visit(struct source *common, const struct sample_visitor *visitor) {
    struct pack_source *source = (struct pack_source *)common;
    for (size_t i = 0; i < source->files.count; i++) {
        if (source->options->progress && source->files.count > 1)
            source->options->progress("reading", i, source->files.count);
        sample_reader_visit(&source->outlines, &source->places, &source->files.items[i], visitor);
    }
    for (uint32_t i = 0; i < source->catalog->events.count; i++)
        if (sample_event_covers(visitor->event, &source->catalog->events.items[i]))
            outlines_warn(&source->outlines, i + 1);
}

static void destroy(struct source *common) {
    struct pack_source *source = (struct pack_source *)common;
    pack_files_deinit(&source->files);
    outlines_deinit(&source->outlines);
    shared_places_deinit(&source->places);
    free(source);
}

static const struct source_type pack_source_type = {visit, destroy};

/* One bad file does not keep a user from the rest of a folder. */
static bool may_go_on_without(struct pack_source *source, const struct pack_file *file, const struct error *error) {
    if (file->is_in_folder)
        store_warn(&source->catalog->store, "%s; it is left out", error->text);
    return file->is_in_folder;
}

static bool read_header(struct pack_file *file, struct error *error) {
    AUTO(file_view) struct file_view view = {0};
    struct cursor blocks;
    if (pack_file_open(file, &view, &file->header, &blocks, error))
        return true;
    file->header = (struct pack_header){0};
    return false;
}

static bool is_readable(const struct pack_file *file) {
    return file->header.version;
}

/* The profile's clock is that of the machine which started first, so no time is shifted back. */
static void join_clocks(struct pack_source *source) {
    struct profile_outline *outline = &source->catalog->outline;
    outline->has_wall_clock = true;
    outline->wall_clock_offset = UINT64_MAX;
    vector_for_each (file, &source->files) {
        if (!is_readable(file))
            continue;
        outline->has_wall_clock &= file->header.flags & PACK_HAS_WALL_CLOCK;
        if (file->header.wall_clock_offset < outline->wall_clock_offset)
            outline->wall_clock_offset = file->header.wall_clock_offset;
    }
    vector_for_each (file, &source->files) {
        file->shift = outline->has_wall_clock ? file->header.wall_clock_offset - outline->wall_clock_offset : 0;
    }
    if (!outline->has_wall_clock && source->files.count > 1)
        store_warn(&source->catalog->store, "not all inputs say what time of day they were made, so their times cannot "
                                            "be compared; record with \"perf-jvm record\"");
}

static struct profile_outline outline_of_all(const struct pack_source *source) {
    struct profile_outline all = source->catalog->outline;
    vector_for_each (file, &source->files) {
        if (!(file->header.flags & PACK_HAS_SAMPLES))
            continue;
        uint64_t first = pack_file_time(file, file->header.first_time);
        uint64_t last = pack_file_time(file, file->header.last_time);
        all.first_time = !all.sample_count || first < all.first_time ? first : all.first_time;
        all.last_time = last > all.last_time ? last : all.last_time;
        all.sample_count++;
    }
    return all;
}

static bool concerns(const struct pack_file *file, struct period wanted) {
    if (!(file->header.flags & PACK_HAS_SAMPLES))
        return wanted.from == 0 && wanted.until == UINT64_MAX;
    uint64_t earliest = pack_file_time(file, file->header.earliest);
    bool starts_in_time = earliest < wanted.until || wanted.until == UINT64_MAX;
    return starts_in_time && pack_file_time(file, file->header.latest) >= wanted.from;
}

/* With `only_first`, it stops at the first that it can read. */
static bool add_outlines(struct pack_source *source, struct period wanted, bool only_first, struct error *error) {
    vector_for_each (file, &source->files) {
        if (!is_readable(file) || !concerns(file, wanted) || (only_first && source->catalog->events.count))
            continue;
        if (!outlines_add(&source->outlines, file, error) && !may_go_on_without(source, file, error))
            return false;
    }
    return true;
}

static bool load(struct pack_source *source, struct error *error) {
    struct catalog *catalog = source->catalog;
    const struct wanted_time *time = &source->options->wanted_time;
    vector_for_each (file, &source->files) {
        pool_add_text(&catalog->inputs, file->name);
        if (!read_header(file, error) && !may_go_on_without(source, file, error))
            return false;
    }
    join_clocks(source);
    catalog->all_times = outline_of_all(source);
    struct period wanted = time->find ? time->find(time->argument, &catalog->all_times) : PERIOD_ALWAYS;
    if (!add_outlines(source, wanted, false, error))
        return false;
    /* A time that misses all packs gets an empty result, which needs an event. */
    if (!catalog->events.count && !add_outlines(source, PERIOD_ALWAYS, true, error))
        return false;
    outlines_settle(&source->outlines, &source->files);
    outlines_warn(&source->outlines, 0);
    return catalog->events.count;
}

struct source *pack_source_create(struct catalog *catalog, const struct profile_options *options,
                                  struct pack_files files, struct error *error) {
    struct pack_source *source = must_create(struct pack_source);
    *source = (struct pack_source){.source = {&pack_source_type},
                                   .catalog = catalog,
                                   .options = options,
                                   .files = files,
                                   .outlines = {.catalog = catalog, .is_merging = files.count > 1}};
    if (load(source, error))
        return &source->source;
    destroy(&source->source);
    return NULL;
}
