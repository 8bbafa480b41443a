/* Random profiles are packed and read again: whole, merged, and damaged. */
#include <inttypes.h>

#include "base/output.h"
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
        struct sample sample = {.event = visitor->event, .stack = {places, 1 + random_below(seed, MOST_DEPTH)}};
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

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_samples_come_back_as_they_were_and_in_their_order),
        cmocka_unit_test(a_warning_is_told_with_its_own_event),
        cmocka_unit_test(a_damaged_pack_gives_the_start_of_its_samples_and_says_so),
        cmocka_unit_test(packs_of_two_boots_meet_on_the_wall_clock_with_their_processes_and_warnings_joined),
    };
    if (!mkdtemp(folder))
        return 1;
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    return rmdir(folder) || failures;
}
