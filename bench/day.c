/* Writes the packs of a service's day, with stacks that are drawn at random from a recording's samples.
 * Usage: day RECORDING FOLDER
 *
 * Each minute has a pack at 49 Hz. The load swings between half a core and two and a half, and the collector pauses
 * every other second. Nine samples in ten are of the recording's main threads, whose work 200 workers share. */
#include <stdio.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/output.h"
#include "format/pack.h"
#include "profile/pack/packer.h"

enum { MINUTES = 1440, RATE = 49, WORKERS = 200, PID = 4242 };

#define MINUTE (60 * SECOND)
#define MIDNIGHT (1767225600 * SECOND)

struct drawn {
    uint32_t stack, thread_name;
};

struct drawn_list {
    struct drawn *items;
    size_t count, capacity;
};

struct day {
    struct profile *recording;
    struct catalog catalog;
    VECTOR(const struct place *) places; /* by the recording's number */
    VECTOR(const struct place *) scratch;
    struct pool stacks; /* arrays of places */
    struct drawn_list of_main, of_others;
    struct sample_process process;
    uint32_t worker_names[WORKERS], main_name;
    uint64_t minute, random;
};

static uint64_t random_below(struct day *day, uint64_t limit) {
    day->random = day->random * 6364136223846793005 + 1442695040888963407;
    return (day->random >> 32) % limit;
}

static uint32_t copy_name(struct day *day, uint32_t name) {
    return store_string(&day->catalog.store, profile_text(day->recording, name));
}

static const struct place *copy_place(struct day *day, const struct place *place) {
    struct store *store = &day->catalog.store;
    struct frame *frames = pool_copy(&store->memory, place->frames.items, place->frames.count * sizeof *frames);
    for (struct frame *frame = frames; frame < frames + place->frames.count; frame++) {
        frame->name = copy_name(day, frame->name);
        frame->full_name = copy_name(day, frame->full_name);
        frame->file = copy_name(day, frame->file);
    }
    struct place copy = store_new_place(store);
    copy.frames = (struct frame_list){frames, place->frames.count};
    copy.is_named = place->is_named;
    return pool_copy(&store->memory, &copy, sizeof copy);
}

static void keep_sample(void *argument, const struct sample *sample) {
    struct day *day = argument;
    day->scratch.count = 0;
    for (size_t i = 0; i < sample->stack.depth; i++) {
        const struct place **copy = vector_at(&day->places, sample->stack.places[i]->number);
        if (!*copy)
            *copy = copy_place(day, sample->stack.places[i]);
        vector_push(&day->scratch, *copy);
    }
    uint32_t stack = pool_add(&day->stacks, day->scratch.items, day->scratch.count * sizeof(void *));
    uint32_t name = copy_name(day, sample->thread.name);
    struct drawn_list *list = name == day->main_name ? &day->of_main : &day->of_others;
    vector_push(list, (struct drawn){stack, name});
}

static struct sample_thread thread_for(struct day *day, uint32_t name) {
    if (name == day->main_name)
        name = day->worker_names[random_below(day, WORKERS)];
    return (struct sample_thread){PID + name, name};
}

static void draw_samples(void *argument, UNUSED struct profile *profile, const struct sample_visitor *visitor) {
    struct day *day = argument;
    uint64_t from_night = day->minute < MINUTES / 2 ? day->minute : MINUTES - day->minute;
    uint64_t count = 30ULL * RATE + 120ULL * RATE * from_night / (MINUTES / 2);
    struct sample sample = {.process = day->process, .event = visitor->event, .weight = SECOND / RATE};
    for (uint64_t i = 0; i < count; i++) {
        const struct drawn_list *list = random_below(day, 10) ? &day->of_main : &day->of_others;
        struct drawn drawn = list->items[random_below(day, list->count)];
        struct pool_entry stack = day->stacks.entries.items[drawn.stack];
        sample.stack = (struct stack){stack.data, stack.size / sizeof(void *), true};
        sample.thread = thread_for(day, drawn.thread_name);
        sample.cpu = (uint32_t)random_below(day, 4);
        sample.time = day->minute * MINUTE + i * MINUTE / count + random_below(day, MINUTE / count);
        visitor->visit(visitor->argument, &sample);
    }
}

static void draw_pauses(struct day *day) {
    span_set_deinit(&day->catalog.spans);
    for (uint64_t second = 0; second < 60; second += 2) {
        uint64_t from = day->minute * MINUTE + second * SECOND + random_below(day, SECOND);
        struct period pause = {from, from + SECOND / 500 + random_below(day, SECOND / 50)};
        span_set_add(&day->catalog.spans, 0, &(struct span){span_type_named("gc"), 0, pause});
    }
}

static void describe_service(struct day *day) {
    struct catalog *catalog = &day->catalog;
    catalog_init(catalog);
    catalog->outline = (struct profile_outline){.has_wall_clock = true, .wall_clock_offset = MIDNIGHT, .has_jvm = true};
    catalog_add_event(catalog, (struct sample_event){"cpu-clock", "cpu", "nanoseconds", .is_cpu = true});
    day->process = (struct sample_process){.id = PID, .is_jvm = true};
    day->process.name = store_string(&catalog->store, "java");
    day->process.title = store_string(&catalog->store, "Service (4242)");
    day->process.program = store_string(&catalog->store, "Service");
    day->process.main_name = day->process.program;
    catalog_add_jvm(catalog, day->process);
    day->main_name = store_string(&catalog->store, "main");
    for (int i = 0; i < WORKERS; i++) {
        AUTO_FREE char *name = must_format("worker-%d", i + 1);
        day->worker_names[i] = store_string(&catalog->store, name);
    }
}

static bool write_minute(struct day *day, const char *folder, struct error *error) {
    draw_pauses(day);
    AUTO(buffer) struct buffer pack = {0};
    packer_append(&pack, NULL, &day->catalog,
                  &(struct profile_packing){.is_selection = true, .visit = draw_samples, .argument = day});
    AUTO_FREE char *path = must_format("%s/%02d%02d" PACK_ENDING, folder, (int)day->minute / 60, (int)day->minute % 60);
    return output_save(path, pack.data, pack.size, error);
}

static bool write_day(struct day *day, const char *recording, const char *folder, struct error *error) {
    day->recording = profile_create(&(struct profile_options){.input = recording}, error);
    if (!day->recording)
        return false;
    describe_service(day);
    profile_visit(day->recording, &(struct sample_visitor){.visit = keep_sample, .argument = day});
    if (!day->of_main.count || !day->of_others.count)
        return error_set(error, "%s needs samples of a thread named main, and of others", recording);
    for (; day->minute < MINUTES; day->minute++)
        if (!write_minute(day, folder, error))
            return false;
    return true;
}

int main(int argc, char **argv) {
    static struct day day;
    struct error error = {.text = "usage: day RECORDING FOLDER"};
    if (argc == 3 && write_day(&day, argv[1], argv[2], &error))
        return 0;
    fprintf(stderr, "day: %s\n", error.text);
    return 1;
}
