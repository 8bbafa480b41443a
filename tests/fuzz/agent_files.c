/* Any bytes as a sidecar, if they start like one, or else as a jitdump. */
#include "capture/sharing/inheritance.h"
#include "profile/source/heap_samples.h"
#include "profile/symbols/interpreted.h"
#include "report/events.h"
#include "report/listing.h"
#include "tests/fuzz/fuzz.h"
#include "tests/unit/jitdump_builder.h"

static bool wants_few(void *left, UNUSED const struct sample *sample) {
    return --*(int *)left > 0;
}

static void check_sample(UNUSED void *argument, const struct sample *sample) {
    if (!sample->stack.depth || !sample->stack.places[0]->frames.count)
        abort();
}

static void read_samples(struct store *store, struct dump_index *dump) {
    static const struct sampled_kind *const kinds[] = {&wall_kind, &lock_kind, &lock_holder_kind, &alloc_kind,
                                                       &live_kind};
    struct perf_source recording = {.resolver = {.store = store, .threads.store = store, .locations.store = store}};
    struct coverage coverage = {&PERIOD_ALWAYS, 1, 1};
    struct process process = {.pid = dump->header.pid};
    struct sampled_jvm jvm;
    sampled_jvm_init(&jvm, &recording, &coverage, &process, dump);
    jvm.settings.wishes.wall_interval = UINT64_MAX; /* or a long wait would make many samples */
    for (size_t i = 0; i < ARRAY_LENGTH(kinds); i++) {
        struct sample_visitor visitor = {wants_few, check_sample, &(int){200}, NULL, false};
        kinds[i]->count(&jvm);
        kinds[i]->visit(&(struct sampled_jvms){&jvm, 1, 1}, &kinds[i]->event, &visitor);
    }
    sampled_jvm_deinit(&jvm);
    resolver_deinit(&recording.resolver);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct cursor input = cursor_over(data, size), dump_bytes = input, sidecar = cursor_over(NULL, 0);
    struct error error;
    listing_write(size % 2 ? fuzz_nowhere() : NULL, "fuzz", input, &(uint64_t){0}, &error);

    AUTO(events_printer) struct events_printer printer;
    events_printer_init(&printer, fuzz_nowhere(), (enum events_format)(size % 3));
    events_print(&printer, "fuzz", input, &error);

    AUTO(buffer) struct buffer made = {0};
    struct jitdump_header header;
    if (cursor_read(&(struct cursor){input.at, input.end, false}, &header, sizeof header) &&
        header.magic == SIDECAR_MAGIC) {
        put_header(&made, header.pid, header.timestamp);
        /* A real sidecar needs many loads. They are slow, so the made one, whose pid is 1, gets few. */
        for (uint64_t index = 0; index < 600 && index < 4 + (uint64_t)header.pid; index++)
            put_load(&made, index, index, index * 64, 16, "a.b()");
        sidecar = input;
        AUTO(buffer) struct buffer inheritance = {0};
        inheritance_append(&inheritance, sidecar, size);
        dump_bytes = cursor_over(made.data, made.size);
    }
    AUTO(store) struct store store;
    store_init(&store);
    struct dump_index *dump =
        dump_index_create_from_bytes(&store, "fuzz", dump_bytes, sidecar, &(struct dump_clock){.is_monotonic = true});
    if (!dump)
        return 0;
    vector_for_each (change, &dump->changes) {
        for (uint64_t offset = 0; offset < 300 && (change->code->inlines.at || change->code->rows.left); offset += 23)
            if (!code_frames_at(&store, change->code, offset).count)
                abort();
        sidecar_rule_at(change->code->rule_rows, 50, &(uint32_t){0});
        dump_index_is_in_gap(dump, change->time, &PERIOD_ALWAYS);
    }
    if (dump->has_samples)
        read_samples(&store, dump);
    interpreted_by_bytecode(&store, dump, 1, UINT64_MAX);
    dump_index_destroy(dump);
    return 0;
}
