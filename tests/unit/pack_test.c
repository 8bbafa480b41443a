/* Random profiles are packed and read again: whole, merged, and damaged. */
#include <inttypes.h>
#include <zlib.h>

#include "base/output.h"
#include "format/pack.h"
#include "profile/pack/packer.h"
#include "tests/unit/support.h"

static char folder[] = "/tmp/perf-jvm-unit.XXXXXX";

enum { PLACE_COUNT = 40, MOST_DEPTH = 12 };

/* A source of random samples, and a line of text for each. */
struct invention {
    uint64_t seed;
    size_t sample_count; /* for each event */
    uint64_t start;
    struct catalog catalog;
    struct place places[PLACE_COUNT];
    struct frame frames[PLACE_COUNT][3];
    struct buffer described, packed;
};

static void invention_deinit(struct invention *invention) {
    catalog_deinit(&invention->catalog);
    buffer_deinit(&invention->described);
    buffer_deinit(&invention->packed);
}

typedef const char *text_finder(const void *owner, uint32_t name);

static void describe(struct buffer *out, const struct sample *sample, uint64_t clock, text_finder *text,
                     const void *owner) {
    const struct sample_process *process = &sample->process;
    buffer_printf(out, "%s %" PRIu64 " %" PRIu64 " %u %u %s %s %d %u %s %d", sample->event->name, sample->time + clock,
                  sample->weight, sample->cpu, process->id, text(owner, process->title), text(owner, process->name),
                  process->is_jvm, sample->thread.id, text(owner, sample->thread.name), sample->stack.is_whole);
    for (size_t i = 0; i < sample->stack.depth; i++) {
        const struct place *place = sample->stack.places[i];
        buffer_printf(out, " |%d", place->is_named);
        for (const struct frame *frame = place->frames.items; frame < place->frames.items + place->frames.count;
             frame++)
            buffer_printf(out, " %s %s %s %u %d %d %u", text(owner, frame->name), text(owner, frame->full_name),
                          text(owner, frame->file), frame->line, frame->kind, frame->maker, frame->is_elsewhere);
    }
    buffer_append_byte(out, '\n');
}

static const char *text_in_store(const void *store, uint32_t name) {
    return store_text(store, name);
}

static const char *text_in_profile(const void *profile, uint32_t name) {
    return profile_text(profile, name);
}

static uint32_t random_name(struct invention *invention) {
    static const char *const pieces[] = {"p.A", ".run", "é", " ", ";", "\"", "<b>"};
    AUTO(buffer) struct buffer text = {0};
    return store_string(&invention->catalog.store,
                        random_text(&invention->seed, &text, pieces, ARRAY_LENGTH(pieces), 2));
}

static void invent_place(struct invention *invention, size_t index) {
    uint64_t *seed = &invention->seed;
    struct place *place = &invention->places[index];
    *place = store_new_place(&invention->catalog.store);
    place->frames = (struct frame_list){invention->frames[index], 1 + random_below(seed, 3)};
    place->is_named = random_below(seed, 2);
    for (struct frame *frame = invention->frames[index]; frame < invention->frames[index] + 3; frame++) {
        frame->name = random_name(invention);
        frame->full_name = random_name(invention);
        frame->file = random_name(invention);
        frame->line = (uint32_t)random_below(seed, 1ULL << random_below(seed, 33));
        frame->kind = random_below(seed, FRAME_KIND_COUNT);
        frame->maker = random_below(seed, MADE_BY_JVMCI + 1);
        frame->is_elsewhere = random_below(seed, 2);
    }
}

static void invent_samples(void *argument, UNUSED struct profile *profile, const struct sample_visitor *visitor) {
    struct invention *invention = argument;
    uint64_t *seed = &invention->seed;
    for (size_t i = 0; i < invention->sample_count; i++) {
        const struct place *places[MOST_DEPTH];
        struct sample sample = {.event = visitor->event, .stack = {places, 1 + random_below(seed, MOST_DEPTH), false}};
        for (size_t j = 0; j < sample.stack.depth; j++)
            places[j] = &invention->places[random_below(seed, j + 2 < sample.stack.depth ? 2 : PLACE_COUNT)];
        sample.stack.is_whole = random_below(seed, 2);
        sample.time = invention->start + random_below(seed, 1000000);
        sample.weight = random_below(seed, UINT64_MAX) >> random_below(seed, 64);
        sample.cpu = random_below(seed, 3) ? (uint32_t)random_below(seed, 4) : SAMPLE_UNKNOWN_CPU;
        sample.process.number = (uint32_t)random_below(seed, 3);
        sample.process.id = 10 + sample.process.number / 2;
        sample.process.title = random_name(invention);
        sample.process.is_jvm = sample.process.number;
        sample.thread.id = (uint32_t)random_below(seed, 5);
        sample.thread.name = random_name(invention);
        describe(&invention->described, &sample, invention->catalog.outline.wall_clock_offset, text_in_store,
                 &invention->catalog.store);
        visitor->visit(visitor->argument, &sample);
    }
    store_warn(&invention->catalog.store, "%zu samples of %s are made up", invention->sample_count,
               visitor->event->name);
}

static void invent(struct invention *invention, uint64_t seed, size_t sample_count, uint64_t clock) {
    *invention = (struct invention){.seed = seed, .sample_count = sample_count, .start = 5000000};
    struct catalog *catalog = &invention->catalog;
    catalog_init(catalog);
    catalog->outline.has_wall_clock = true;
    catalog->outline.wall_clock_offset = clock;
    catalog_add_event(catalog, (struct sample_event){"cpu-clock", "cpu", "nanoseconds", .is_cpu = true});
    catalog_add_event(catalog, (struct sample_event){"alloc", "space", "bytes", .counts_weight = true});
    for (size_t i = 0; i < PLACE_COUNT; i++)
        invent_place(invention, i);
    struct profile_packing packing = {.is_selection = true, .visit = invent_samples, .argument = invention};
    packer_append(&invention->packed, NULL, catalog, &packing);
}

struct listing {
    struct profile *profile;
    struct buffer text;
    struct map processes;
};

static void listing_deinit(struct listing *listing) {
    profile_destroy(listing->profile);
    buffer_deinit(&listing->text);
    map_deinit(&listing->processes);
}

static void list_sample(void *argument, const struct sample *sample) {
    struct listing *listing = argument;
    must_insert(&listing->processes, sample->process.number);
    describe(&listing->text, sample, profile_outline(listing->profile)->wall_clock_offset, text_in_profile,
             listing->profile);
}

static const char *list(struct listing *listing, const struct sample_event *event) {
    profile_visit(listing->profile,
                  &(struct sample_visitor){.visit = list_sample, .argument = listing, .event = event});
    return buffer_text(&listing->text);
}

static struct listing open_bytes(const void *bytes, size_t size) {
    struct profile_options options = {.input = "test"};
    return (struct listing){.profile =
                                profile_create_from_bytes(&options, cursor_over(bytes, size), &(struct error){0})};
}

TEST(any_samples_come_back_as_they_were_and_in_their_order) {
    for (uint64_t seed = 0; seed < 40; seed++) {
        AUTO(invention) struct invention invention;
        invent(&invention, seed, seed ? 10 * seed : 13000, seed * 77);
        AUTO(listing) struct listing listing = open_bytes(invention.packed.data, invention.packed.size);
        assert_string_equal(list(&listing, NULL), buffer_text(&invention.described));
        assert_int_equal(profile_outline(listing.profile)->sample_count, 2 * invention.sample_count);
        assert_int_equal(listing.processes.count, 3);
    }
}

TEST(a_warning_is_told_with_its_own_event) {
    AUTO(invention) struct invention invention;
    invent(&invention, 1, 5, 0);
    AUTO(listing) struct listing listing = open_bytes(invention.packed.data, invention.packed.size);
    assert_int_equal(profile_warning_count(listing.profile), 0);
    assert_null(strstr(list(&listing, &profile_outline(listing.profile)->events[1]), "cpu-clock"));
    assert_int_equal(profile_warning_count(listing.profile), 1);
    assert_string_equal(profile_warning(listing.profile, 0), "5 samples of alloc are made up");
}

TEST(a_damaged_pack_gives_the_start_of_its_samples_and_says_so) {
    AUTO(invention) struct invention invention;
    invent(&invention, 2, 50, 0);
    const char *all = buffer_text(&invention.described);
    uint64_t seed = 17;
    size_t partly_read = 0;
    for (int round = 0; round < 2000; round++) {
        size_t size;
        AUTO_FREE uint8_t *bytes = random_damage(&seed, &invention.packed, &size);
        AUTO(listing) struct listing listing = open_bytes(bytes, size);
        if (!listing.profile)
            continue;
        const char *text = list(&listing, NULL);
        assert_memory_equal(text, all, strlen(text));
        if (!strcmp(text, all))
            continue;
        assert_string_equal(profile_warning(listing.profile, 0),
                            "test is cut or damaged; all that is whole of it is used");
        partly_read += *text != 0;
    }
    assert_true(partly_read > 100);
}

static char *save(const struct invention *invention, const char *name) {
    char *path = must_format("%s/%s", folder, name);
    assert_true(output_save(path, invention->packed.data, invention->packed.size, &(struct error){0}));
    return path;
}

TEST(packs_of_two_boots_meet_on_the_wall_clock_with_their_processes_and_warnings_joined) {
    AUTO(invention) struct invention later, earlier;
    invent(&later, 3, 30, 900000000);
    invent(&earlier, 4, 40, 1000);
    AUTO_FREE char *first = save(&later, "a.jvmprof"), *second = save(&earlier, "b.jvmprof");
    AUTO(listing)
    struct listing listing = {.profile =
                                  profile_create(&(struct profile_options){.input = folder}, &(struct error){0})};
    AUTO_FREE char *both = must_format("%s%s", buffer_text(&later.described), buffer_text(&earlier.described));
    assert_string_equal(list(&listing, NULL), both);
    assert_int_equal(profile_outline(listing.profile)->event_count, 2);
    assert_int_equal(listing.processes.count, 3);
    assert_int_equal(profile_warning_count(listing.profile), 2);
    assert_contains(profile_warning(listing.profile, 0), "a.jvmprof, and 1 like it: 30 samples of cpu-clock");
    unlink(first);
    unlink(second);
}

/* A pack with the same few samples of "alloc" and "live" for each of some JVMs. */
struct period_pack {
    const char *name;
    uint64_t start, live_weight; /* 0 for no sample */
    uint32_t pids[2];            /* 0 for none */
    const char *label;
    bool lacks_live;
    struct catalog *catalog;
};

static void invent_period(void *argument, UNUSED struct profile *profile, const struct sample_visitor *visitor) {
    const struct period_pack *pack = argument;
    struct frame frame = frame_mark(0);
    const struct place *place = &(struct place){.frames = {&frame, 1}};
    struct sample sample = {.event = visitor->event, .stack = {&place, 1, true}};
    sample.weight = visitor->event->is_snapshot ? pack->live_weight : 1;
    for (uint32_t i = 0; i < 2 && pack->pids[i] && sample.weight; i++) {
        sample.process = (struct sample_process){.id = pack->pids[i], .number = i};
        sample.time = pack->start + i;
        visitor->visit(visitor->argument, &sample);
    }
    if (visitor->event->is_snapshot)
        store_warn(&pack->catalog->store, "about %s", pack->name);
}

static void save_period(struct period_pack pack) {
    AUTO(invention) struct invention invention = {0};
    pack.catalog = &invention.catalog;
    catalog_init(pack.catalog);
    pack.catalog->outline.has_wall_clock = true;
    catalog_add_event(pack.catalog, (struct sample_event){"alloc", "space", "bytes", .counts_weight = true});
    if (!pack.lacks_live)
        catalog_add_event(pack.catalog, (struct sample_event){"live", "space", "bytes", .is_snapshot = true});
    catalog_describe_process(pack.catalog, 0, (struct process_facts){NULL, &pack.label, pack.label != NULL});
    struct profile_packing packing = {.is_selection = true, .visit = invent_period, .argument = &pack};
    packer_append(&invention.packed, NULL, pack.catalog, &packing);
    free(save(&invention, pack.name));
}

static void add_weight(void *sum, const struct sample *sample) {
    *(uint64_t *)sum += sample->weight;
}

static struct period before(const void *time, UNUSED const struct profile_outline *all_times) {
    return (struct period){0, *(const uint64_t *)time};
}

/* Of the folder's packs that begin before `until`. */
static uint64_t total_of(size_t event, uint64_t until, struct buffer *warnings) {
    struct profile_options options = {.input = folder, .wanted_time = {before, &until}};
    AUTO(profile) struct profile *profile = profile_create(&options, &(struct error){0});
    uint64_t sum = 0;
    profile_visit(profile,
                  &(struct sample_visitor){NULL, add_weight, &sum, &profile_outline(profile)->events[event], true});
    for (size_t i = 0; warnings && i < profile_warning_count(profile); i++)
        buffer_printf(warnings, "%s;", strstr(profile_warning(profile, i), "about"));
    return sum;
}

TEST(of_a_snapshot_only_the_latest_pack_of_each_process_counts) {
    enum { ALLOC, LIVE };
    static const struct period_pack packs[] = {
        {"e.jvmprof", 100, 10, .pids = {7, 8}},
        {"a.jvmprof", 200, 200, .pids = {7}},
        {"d.jvmprof", 300, 3000, .pids = {7}},
        {"b.jvmprof", 400, 40000, .pids = {7}, .label = "process.creation.time=later"},
        {"c.jvmprof", 500, 1, .pids = {7}, .lacks_live = true},
        {"f.jvmprof", 600, 0, .pids = {8}},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(packs); i++)
        save_period(packs[i]);
    assert_int_equal(total_of(ALLOC, UINT64_MAX, NULL), 7);
    assert_int_equal(total_of(LIVE, 150, NULL), 20);
    assert_int_equal(total_of(LIVE, 250, NULL), 210);
    assert_int_equal(total_of(LIVE, 350, NULL), 3010);
    assert_int_equal(total_of(LIVE, 550, NULL), 43010);
    AUTO(buffer) struct buffer warnings = {0};
    assert_int_equal(total_of(LIVE, UINT64_MAX, &warnings), 43000);
    assert_string_equal(buffer_text(&warnings), "about b.jvmprof;about d.jvmprof;about f.jvmprof;");
    for (size_t i = 0; i < ARRAY_LENGTH(packs); i++) {
        AUTO_FREE char *path = must_format("%s/%s", folder, packs[i].name);
        unlink(path);
    }
}

/* Samples that are all alike, which zstd would bring down to nearly nothing. */
struct monotony {
    size_t sample_count, depth, event_count, name_length, inlined_count;
    uint32_t name;
};

static void invent_monotony(void *argument, UNUSED struct profile *profile, const struct sample_visitor *visitor) {
    const struct monotony *monotony = argument;
    AUTO_FREE const struct place **places = must(calloc(monotony->depth, sizeof(void *)));
    struct frame frames[100];
    for (size_t i = 0; i < ARRAY_LENGTH(frames); i++)
        frames[i] = frame_mark(monotony->name);
    struct place place = {.frames = {frames, 1 + monotony->inlined_count}};
    for (size_t i = 0; i < monotony->depth; i++)
        places[i] = &place;
    struct sample sample = {.event = visitor->event, .weight = 1, .stack = {places, monotony->depth, true}};
    for (size_t i = 0; i < monotony->sample_count; i++)
        visitor->visit(visitor->argument, &sample);
}

static void pack_monotony(struct buffer *out, struct monotony monotony) {
    AUTO(catalog) struct catalog catalog;
    catalog_init(&catalog);
    for (size_t i = 0; i < monotony.event_count; i++)
        catalog_add_event(&catalog, (struct sample_event){"alloc", "space", "bytes", .counts_weight = true});
    AUTO_FREE char *name = must_format("%*s", (int)monotony.name_length, "");
    monotony.name = store_string(&catalog.store, name);
    packer_append(out, NULL, &catalog, &(struct profile_packing){.visit = invent_monotony, .argument = &monotony});
}

/* With sound checksums. */
static void strip_padding(struct buffer *out, const struct buffer *pack) {
    struct cursor blocks = cursor_over(pack->data, pack->size);
    buffer_append(out, cursor_take(&blocks, sizeof(struct pack_header)), sizeof(struct pack_header));
    for (struct pack_block block; pack_next_block(&blocks, &block);) {
        uint32_t size = (uint32_t)ZSTD_findFrameCompressedSize(block.packed.at, cursor_left(&block.packed));
        uint32_t head[] = {block.type, block.event, size};
        BUFFER_APPEND(out, uint32_t, crc32(crc32(0, (const uint8_t *)head, sizeof head), block.packed.at, size));
        buffer_append(out, head, sizeof head);
        buffer_append(out, block.packed.at, size);
    }
}

static uint64_t total_in(const struct buffer *pack) {
    AUTO(listing) struct listing listing = open_bytes(pack->data, pack->size);
    uint64_t sum = 0;
    if (listing.profile)
        profile_visit(listing.profile, &(struct sample_visitor){.visit = add_weight, .argument = &sum});
    return sum;
}

TEST(a_pack_that_stands_for_much_is_padded_and_is_not_believed_without_that) {
    static const struct monotony cases[] = {
        {.sample_count = 4000, .depth = 1, .event_count = 1, .name_length = 1},
        {.sample_count = 100, .depth = 1000, .event_count = 1, .name_length = 1},
        {.sample_count = 1, .depth = 1, .event_count = 1, .name_length = 100000},
        {.sample_count = 100, .depth = 100, .event_count = 1, .name_length = 1000},
        {.sample_count = 1, .depth = 1, .event_count = 20, .name_length = 1},
        {.sample_count = 1, .depth = 150, .event_count = 1, .name_length = 1, .inlined_count = 99},
    };
    for (const struct monotony *each = cases; each < cases + ARRAY_LENGTH(cases); each++) {
        AUTO(buffer) struct buffer padded = {0};
        AUTO(buffer) struct buffer stripped = {0};
        pack_monotony(&padded, *each);
        strip_padding(&stripped, &padded);
        assert_int_equal(total_in(&padded), each->sample_count * each->event_count);
        assert_true(total_in(&stripped) < total_in(&padded));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_samples_come_back_as_they_were_and_in_their_order),
        cmocka_unit_test(a_warning_is_told_with_its_own_event),
        cmocka_unit_test(a_damaged_pack_gives_the_start_of_its_samples_and_says_so),
        cmocka_unit_test(packs_of_two_boots_meet_on_the_wall_clock_with_their_processes_and_warnings_joined),
        cmocka_unit_test(of_a_snapshot_only_the_latest_pack_of_each_process_counts),
        cmocka_unit_test(a_pack_that_stands_for_much_is_padded_and_is_not_believed_without_that),
    };
    if (!mkdtemp(folder))
        return 1;
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    return rmdir(folder) || failures;
}
