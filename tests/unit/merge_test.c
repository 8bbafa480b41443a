/* Packs of several hosts, whose events have different names, units and rates, and packs of later releases. */
#include <inttypes.h>

#include "base/clock.h"
#include "base/output.h"
#include "format/pack.h"
#include "format/spans.h"
#include "report/comparison.h"
#include "report/jfr.h"
#include "report/otlp.h"
#include "report/pack.h"
#include "report/page/events.h"
#include "report/table.h"
#include "tests/unit/recording_builder.h"
#include "tests/unit/support.h"

static char folder[] = "/tmp/perf-jvm-unit.XXXXXX";

#define CYCLES .type = PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_CPU_CYCLES
#define CPU_CLOCK .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CPU_CLOCK
#define TASK_CLOCK .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_TASK_CLOCK
#define FAULTS .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_PAGE_FAULTS

struct opened {
    const char *name;
    uint32_t type, config;
};

/* A host on which one thread uses ten seconds of CPU time, sampled by each event. */
struct host {
    const char *name; /* also of its process and its pack */
    struct opened events[2];
    uint32_t rate;
    uint32_t gigahertz;    /* 0 for a clock */
    uint32_t ramp_samples; /* of one cycle each, as new threads have them */
    bool sleeps;           /* for a random time between any two samples */
    bool lacks_rate;       /* as packs of release 0.2.0 do */
};

static void put_feature(struct buffer *out, const struct buffer *body) {
    put_record(out, PERF_USER_FEATURE, 0, (const uint64_t *)body->data, body->size / 8, NULL, 0);
}

static void append_name(struct buffer *body, const char *text, uint32_t size) {
    char name[64] = {0};
    snprintf(name, size, "%s", text);
    BUFFER_APPEND(body, uint32_t, size);
    buffer_append(body, name, size);
}

static void put_head(struct buffer *out, const struct host *host, size_t event_count) {
    AUTO(buffer) struct buffer names = {0}, host_name = {0};
    BUFFER_APPEND(out, uint64_t, PERF_FILE_MAGIC, PERF_PIPE_HEADER_SIZE);
    BUFFER_APPEND(&names, uint64_t, PERF_FEATURE_EVENT_DESC, PAIR(event_count, 0));
    for (size_t i = 0; i < event_count; i++) {
        struct perf_event_attr attr = {.type = host->events[i].type, .size = sizeof attr, .freq = true};
        attr.config = host->events[i].config;
        attr.sample_freq = host->rate;
        attr.sample_type =
            PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD;
        uint64_t words[sizeof attr / 8 + 1] = {[sizeof attr / 8] = i + 1};
        memcpy(words, &attr, sizeof attr);
        put_record(out, PERF_USER_ATTRIBUTE, 0, words, ARRAY_LENGTH(words), NULL, 0);
        BUFFER_APPEND(&names, uint32_t, 0);
        append_name(&names, host->events[i].name, 64);
    }
    put_feature(out, &names);
    BUFFER_APPEND(&host_name, uint64_t, PERF_FEATURE_HOST_NAME);
    append_name(&host_name, host->name, 60);
    put_feature(out, &host_name);
    put_name(out, 0, 10, 10, host->name, false);
    put_mapping(out, 0, 10, 0x1000, 0x1000, "//anon");
}

static void put_period(struct buffer *out, size_t event, uint64_t time, uint64_t period) {
    put_record(out, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, (uint64_t[]){event + 1, 1, PAIR(10, 10), time, period},
               5, NULL, 0);
}

static void record(struct buffer *out, const struct host *host) {
    size_t event_count = host->events[1].name ? 2 : 1;
    put_head(out, host, event_count);
    uint64_t time = SECOND, interval = SECOND / host->rate, seed = 1;
    for (uint32_t i = 0; i < host->ramp_samples; i++)
        put_period(out, 0, time += 1000 + random_below(&seed, 1000), 1);
    for (uint32_t i = 0; i < 10 * host->rate; i++) {
        time += interval + (host->sleeps ? random_below(&seed, 20 * interval) : 0);
        for (size_t j = 0; j < event_count; j++)
            put_period(out, j, time, interval * (host->events[j].type == PERF_TYPE_HARDWARE ? host->gigahertz : 1));
    }
}

typedef void block_editor(struct buffer *out, uint32_t type, struct pack_columns *columns);

static void edit_pack(struct buffer *pack, block_editor *edit) {
    AUTO(buffer) struct buffer old = *pack;
    *pack = (struct buffer){0};
    struct cursor blocks = cursor_over(old.data, old.size);
    buffer_append(pack, cursor_take(&blocks, sizeof(struct pack_header)), sizeof(struct pack_header));
    AUTO(pack_content) struct pack_content content = {0};
    for (struct pack_block block; pack_next_block(&blocks, &block);) {
        assert_true(pack_unpack(&content, &block));
        AUTO(pack_columns) struct pack_columns columns = {.least_size = cursor_left(&block.packed)};
        for (size_t i = 0; i < PACK_MOST_COLUMNS; i++)
            buffer_append(&columns.of[i], content.of[i].at, cursor_left(&content.of[i]));
        edit(pack, block.type, &columns);
        pack_append_block(pack, block.type, block.event, &columns);
    }
}

static void remove_intervals(UNUSED struct buffer *out, uint32_t type, struct pack_columns *columns) {
    if (type == PACK_OUTLINE)
        columns->of[PACK_FACTS].size -= 2;
    if (type == PACK_SAMPLES)
        buffer_clear(&columns->of[PACK_INTERVAL_OF]);
}

static struct profile *open_bytes(const struct buffer *bytes) {
    struct profile *profile = profile_create_from_bytes(&(struct profile_options){.input = "test"},
                                                        cursor_over(bytes->data, bytes->size), &(struct error){0});
    assert_non_null(profile);
    return profile;
}

static struct buffer pack_of(const struct host *host) {
    AUTO(buffer) struct buffer recording = {0};
    record(&recording, host);
    AUTO(profile) struct profile *profile = open_bytes(&recording);
    struct buffer pack = {0};
    profile_pack(profile, &(struct profile_packing){0}, &pack);
    if (host->lacks_rate)
        edit_pack(&pack, remove_intervals);
    return pack;
}

static VECTOR(char *) saved;

static int remove_packs(UNUSED void **state) {
    vector_for_each (path, &saved) {
        unlink(*path);
        free(*path);
    }
    saved.count = 0;
    return 0;
}

static void save(struct host host) {
    AUTO(buffer) struct buffer pack = pack_of(&host);
    vector_push(&saved, must_format("%s/%s%zu.jvmprof", folder, host.name, saved.count));
    assert_true(output_save(saved.items[saved.count - 1], pack.data, pack.size, &(struct error){0}));
}

static struct profile *open_folder(void) {
    struct profile *profile = profile_create(&(struct profile_options){.input = folder}, &(struct error){0});
    assert_non_null(profile);
    return profile;
}

static bool has_warning(const struct profile *profile, const char *part) {
    for (size_t i = 0; i < profile_warning_count(profile); i++)
        if (strstr(profile_warning(profile, i), part))
            return true;
    return false;
}

/* `expected` is "EVENT UNIT", and each process with its amount, in milliseconds if it is a time. */
static void check_profile(struct profile *profile, struct profile *base, struct selection_options selection,
                          const char *expected) {
    AUTO(table) struct table table;
    struct report_options report = {.selection = selection};
    struct table_options options = {.key = BY_THREAD};
    struct error error;
    if (!table_init(&table, profile, base, &report, &options, &error))
        fail_msg("%s", error.text);
    AUTO(buffer) struct buffer text = {0};
    buffer_printf(&text, "%s %s", table.wholes[0].event->name, table.unit);
    uint64_t step = strcmp(table.unit, "nanoseconds") ? 1 : MILLISECOND;
    for (char name[] = "a"; name[0] <= 'd'; name[0]++) {
        vector_for_each (row, &table.rows) {
            if (!strcmp(row->name, name))
                buffer_printf(&text, " %s=%" PRIu64, name,
                              (row->total[0].amount + row->total[1].amount + step / 2) / step);
        }
    }
    assert_string_equal(buffer_text(&text), expected);
}

#define CHECK(expected, ...)                                                                                           \
    do {                                                                                                               \
        AUTO(profile) struct profile *merged = open_folder();                                                          \
        check_profile(merged, NULL, (struct selection_options){__VA_ARGS__}, expected);                                \
    } while (0)

static void save_three_hosts(void) {
    save((struct host){"a", {{"cycles", CYCLES}}, .rate = 50, .gigahertz = 3, .ramp_samples = 100, .sleeps = true});
    save((struct host){"b", {{"cpu-clock", CPU_CLOCK}}, .rate = 50});
    save((struct host){"c", {{"task-clock", TASK_CLOCK}}, .rate = 50});
}

TEST(cpu_is_one_event_in_cpu_time_and_a_named_one_keeps_its_unit) {
    save_three_hosts();
    save((struct host){"d", {{"cycles", CYCLES}}, .rate = 50, .gigahertz = 2});
    CHECK("cpu samples a=600 b=500 c=500 d=500", .event = NULL);
    CHECK("cpu samples a=600 b=500 c=500 d=500", .event = "CPU");
    CHECK("cpu nanoseconds a=10000 b=10000 c=10000 d=10000", .event = "cpu", .weighs_period = true);
    CHECK("cycles count a=30000000100 d=20000000000", .event = "cycles", .weighs_period = true);
    AUTO(profile) struct profile *profile = open_folder();
    check_profile(profile, NULL, (struct selection_options){0}, "cpu samples a=600 b=500 c=500 d=500");
    assert_false(has_warning(profile, "event"));
    check_profile(profile, NULL, (struct selection_options){.event = "task-clock"}, "task-clock samples c=500");
    assert_true(has_warning(profile, "the event task-clock is in only 1 of the 4 inputs"));
}

TEST(packs_with_one_event_and_one_rate_keep_its_name) {
    save((struct host){"a", {{"cycles", CYCLES}}, .rate = 50, .gigahertz = 3});
    save((struct host){"b", {{"cycles", CYCLES}}, .rate = 50, .gigahertz = 2});
    CHECK("cycles samples a=500 b=500", .event = "cpu");
}

TEST(at_different_rates_time_is_counted_and_not_samples) {
    save((struct host){"a", {{"cpu-clock", CPU_CLOCK}}, .rate = 50});
    save((struct host){"b", {{"cpu-clock", CPU_CLOCK}}, .rate = 1000, .lacks_rate = true});
    CHECK("cpu nanoseconds a=10000 b=10000", .event = NULL);
    CHECK("cpu samples a=500 b=10000", .weighs_samples = true);
    CHECK("cpu-clock samples a=500 b=10000", .event = "cpu-clock");
}

TEST(cycles_with_no_stored_rate_take_the_speed_that_a_busy_thread_of_their_host_shows) {
    save((struct host){"a", {{"cycles", CYCLES}}, .rate = 100, .gigahertz = 3, .ramp_samples = 9, .lacks_rate = true});
    save((struct host){"a", {{"cycles", CYCLES}}, .rate = 100, .gigahertz = 3, .sleeps = true, .lacks_rate = true});
    save((struct host){"b", {{"cpu-clock", CPU_CLOCK}}, .rate = 50, .lacks_rate = true});
    CHECK("cpu nanoseconds a=20000 b=10000", .event = "cpu");
}

TEST(cycles_of_a_quiet_host_are_taken_to_have_the_rate_of_the_other_inputs) {
    save((struct host){
        "a", {{"cycles", CYCLES}}, .rate = 50, .gigahertz = 3, .ramp_samples = 99, .sleeps = true, .lacks_rate = true});
    save((struct host){"b", {{"cpu-clock", CPU_CLOCK}}, .rate = 50});
    AUTO(profile) struct profile *profile = open_folder();
    check_profile(profile, NULL, (struct selection_options){.weighs_period = true}, "cpu nanoseconds a=10000 b=10000");
    assert_true(has_warning(
        profile,
        "599 samples of cycles have no stored sampling rate, so their CPU time assumes a likely one, such as 50 Hz"));
}

static void mark_as_monitors(struct buffer *out, uint32_t type, struct pack_columns *columns) {
    static const char label[] = "process.creation.time=2026\0";
    remove_intervals(out, type, columns);
    if (type != PACK_OUTLINE)
        return;
    columns->of[PACK_PROCESSES].size--;
    buffer_append(&columns->of[PACK_PROCESSES], label, sizeof label);
}

TEST(a_quiet_pack_of_an_old_monitor_is_compared_at_its_default_rate) {
    AUTO(buffer)
    struct buffer old = pack_of(&(struct host){"a", {{"cycles", CYCLES}}, .rate = 49, .gigahertz = 3, .sleeps = true});
    edit_pack(&old, mark_as_monitors);
    AUTO(buffer) struct buffer new = pack_of(&(struct host){"b", {{"cpu-clock", CPU_CLOCK}}, .rate = 100});
    AUTO(profile) struct profile *profile = open_bytes(&new), *base = open_bytes(&old);
    comparison_match_cpu(profile, base, NULL);
    check_profile(profile, base, (struct selection_options){0}, "cpu nanoseconds a=10000 b=10000");
}

TEST(cycles_whose_time_cannot_be_known_count_as_samples_and_get_no_made_up_time) {
    save((struct host){"a", {{"cycles", CYCLES}}, .rate = 500, .gigahertz = 3, .sleeps = true, .lacks_rate = true});
    save((struct host){"b", {{"cpu-clock", CPU_CLOCK}}, .rate = 50});
    CHECK("cpu samples a=5000 b=500", .event = "cpu");
    AUTO(profile) struct profile *profile = open_folder();
    check_profile(profile, NULL, (struct selection_options){.weighs_period = true}, "cpu nanoseconds a=0 b=10000");
    assert_true(has_warning(profile, "5000 samples of cycles from a count as samples, but for no CPU time"));
}

TEST(a_name_leads_to_the_event_in_each_pack_whatever_its_modifiers) {
    save((struct host){"a", {{"page-faults:u", FAULTS}}, .rate = 10});
    save((struct host){"b", {{"page-faults", FAULTS}}, .rate = 20});
    CHECK("page-faults samples a=100 b=200", .event = NULL);
    CHECK("page-faults samples a=100 b=200", .event = "page-faults");
    CHECK("page-faults:u samples a=100", .event = "page-faults:u");
}

TEST(events_that_one_pack_tells_apart_stay_apart) {
    save((struct host){"a", {{"page-faults:u", FAULTS}, {"page-faults:k", FAULTS}}, .rate = 10});
    save((struct host){"b", {{"sched:sched_switch", FAULTS}}, .rate = 20});
    save((struct host){"c", {{"sched:sched_wakeup", FAULTS}}, .rate = 30});
    CHECK("page-faults:u samples a=100", .event = "page-faults");
    CHECK("sched:sched_switch samples b=200", .event = "sched");
}

TEST(a_clock_beside_cycles_is_found_by_its_name_and_is_not_counted_twice) {
    save((struct host){"a", {{"cycles", CYCLES}, {"cpu-clock", CPU_CLOCK}}, .rate = 50, .gigahertz = 3});
    save((struct host){"b", {{"cpu-clock", CPU_CLOCK}}, .rate = 50});
    CHECK("cpu nanoseconds a=10000 b=10000", .event = "cpu", .weighs_period = true);
    CHECK("cpu-clock samples a=500 b=500", .event = "cpu-clock");
}

TEST(a_part_that_one_pack_has_alone_still_counts_for_its_whole) {
    save((struct host){"a", {{"cpu_core/cycles/", CYCLES}}, .rate = 50, .gigahertz = 3});
    save((struct host){"b", {{"cpu_core/cycles/", CYCLES}, {"cpu_atom/cycles/", CYCLES}}, .rate = 50, .gigahertz = 3});
    CHECK("cycles samples a=500 b=1000", .event = "cycles");
}

TEST(a_merged_pack_gives_what_its_inputs_gave) {
    save_three_hosts();
    save((struct host){"d", {{"cycles:P", CYCLES}, {"page-faults", FAULTS}}, .rate = 200, .gigahertz = 2});
    for (const char *const *event = (const char *[]){"", "cpu", NULL}; *event; event++) {
        AUTO(profile) struct profile *inputs = open_folder();
        AUTO_FREE char *bytes = NULL;
        size_t size;
        FILE *out = open_memstream(&bytes, &size);
        struct selection_options options = {.event = **event ? *event : NULL};
        assert_true(pack_write(out, inputs, &options, &(struct error){0}));
        fclose(out);
        AUTO(profile) struct profile *merged = open_bytes(&(struct buffer){.data = (uint8_t *)bytes, .size = size});
        check_profile(merged, NULL, options, "cpu nanoseconds a=10000 b=10000 c=10000 d=10000");
        check_profile(merged, NULL, (struct selection_options){.event = "cycles"}, "cycles samples a=600 d=2000");
        assert_int_equal(profile_outline(merged)->sample_count, options.event ? 3600 : 5600);
    }
}

static size_t jfr_size(const char *event) {
    AUTO(profile) struct profile *profile = open_folder();
    AUTO_FREE char *bytes = NULL;
    size_t size;
    FILE *out = open_memstream(&bytes, &size);
    assert_true(
        jfr_write(out, profile, &(struct report_options){.selection.event = event}, 1 << 24, &(struct error){0}));
    fclose(out);
    assert_non_null(memmem(bytes, size, "18750000", 8)); /* the mean interval: 30 seconds over 1,600 samples */
    return size;
}

TEST(readers_of_all_events_have_cpu_once_with_every_host) {
    save_three_hosts();
    AUTO(profile) struct profile *profile = open_folder();
    struct error error;
    AUTO(page_events) struct page_events events;
    assert_true(page_events_init(&events, profile, NULL, &(struct report_options){0}, &error));
    const char *heads = buffer_text(&events.heads);
    assert_contains(heads, "{\"name\":\"cpu\",");
    assert_contains(heads, "\"samples\":1600,");
    assert_null(strstr(heads + 1, "{\"name\""));
    AUTO(otlp_request) struct otlp_request request = {0};
    assert_true(otlp_encode(&request, profile, &(struct report_options){0}, &(struct otlp_pairs){0}, &error));
    assert_int_equal(request.profile_count, 3);
    assert_null(memmem(request.bytes.data, request.bytes.size, "cycles", 6));
    assert_int_equal(jfr_size(NULL), jfr_size("cpu"));
}

TEST(a_recording_of_cycles_is_compared_with_a_clocks_in_cpu_time) {
    AUTO(buffer) struct buffer cycles = {0}, clock = {0};
    record(&cycles, &(struct host){"a", {{"cycles", CYCLES}}, .rate = 100, .gigahertz = 3, .sleeps = true});
    record(&clock, &(struct host){"b", {{"cpu-clock", CPU_CLOCK}}, .rate = 50});
    AUTO(profile) struct profile *profile = open_bytes(&cycles), *base = open_bytes(&clock);
    comparison_match_cpu(profile, base, NULL);
    check_profile(profile, base, (struct selection_options){0}, "cpu nanoseconds a=10000 b=10000");
}

TEST(fold_gives_both_sides_one_unit_where_only_one_has_several_rates) {
    save((struct host){"a", {{"cpu-clock", CPU_CLOCK}}, .rate = 50});
    save((struct host){"a", {{"cpu-clock", CPU_CLOCK}}, .rate = 1000});
    AUTO(buffer) struct buffer pack = pack_of(&(struct host){"a", {{"cpu-clock", CPU_CLOCK}}, .rate = 100});
    AUTO(profile) struct profile *mixed = open_folder(), *plain = open_bytes(&pack);
    AUTO_FREE char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    assert_true(fold_write(out, mixed, plain, &(struct report_options){0}, &(struct error){0}));
    assert_true(fold_write(out, plain, mixed, &(struct report_options){0}, &(struct error){0}));
    fclose(out);
    assert_string_equal(text, "a;[unknown] 10000000000 20000000000\na;[unknown] 2000 1000\n");
}

static void move_sample_to_first_event(UNUSED struct buffer *out, uint32_t type, struct pack_columns *columns) {
    if (type == PACK_SAMPLES)
        columns->of[PACK_EVENT_OF].data[0] = 0;
}

TEST(a_sample_in_another_events_block_is_damage) {
    AUTO(buffer)
    struct buffer pack = pack_of(&(struct host){"a", {{"cpu-clock", CPU_CLOCK}, {"faults", FAULTS}}, .rate = 1});
    edit_pack(&pack, move_sample_to_first_event);
    AUTO(profile) struct profile *profile = open_bytes(&pack);
    check_profile(profile, NULL, (struct selection_options){.event = "faults"}, "faults samples");
    assert_true(has_warning(profile, "is cut or damaged"));
}

/* --- Later releases */

static void append_span(struct buffer *column, uint64_t type, uint64_t gap, uint64_t length) {
    uint64_t fields[] = {type, 0, 0, 2 * gap, length};
    for (size_t i = 0; i < ARRAY_LENGTH(fields); i++)
        buffer_append_varint(column, fields[i]);
}

static void add_what_is_not_known(struct buffer *out, uint32_t type, struct pack_columns *columns) {
    AUTO(pack_columns) struct pack_columns other = {0};
    buffer_append_text(&other.of[0], "later");
    pack_append_block(out, 99, 0, &other);
    if (type == PACK_OUTLINE) {
        buffer_append_text(&columns->of[PACK_FACTS], "later");
        buffer_append(&columns->of[PACK_EVENTS], "energy\0energy\0joules\0\x40\1", 24);
        append_span(&columns->of[PACK_SPANS], 1000, SECOND, 2 * SECOND);
        append_span(&columns->of[PACK_SPANS], (uint64_t)(span_type_named("gc") - span_types), 1, SECOND);
    }
    if (type == PACK_TABLES) {
        columns->of[PACK_THREADS].data[1] |= 2;
        columns->of[PACK_KINDS].size--;
        buffer_append_varint(&columns->of[PACK_KINDS], 256 | PACK_MAKER_MASK << PACK_MAKER_SHIFT | PACK_KIND_MASK);
    } else {
        buffer_append_text(&columns->of[PACK_MOST_COLUMNS - 1], "later");
    }
}

TEST(what_a_later_release_adds_to_a_pack_costs_no_sample_and_no_known_span) {
    AUTO(buffer) struct buffer pack = pack_of(&(struct host){"a", {{"cpu-clock", CPU_CLOCK}}, .rate = 50});
    edit_pack(&pack, add_what_is_not_known);
    AUTO(profile) struct profile *profile = open_bytes(&pack);
    AUTO_FREE char *text = NULL;
    assert_true(fold_to_text(&text, profile, (struct report_options){0}));
    assert_string_equal(text, "a;[unknown] 500\n");
    check_profile(profile, NULL, (struct selection_options){.during = span_type_named("gc")}, "cpu-clock samples a=50");
    check_profile(profile, NULL, (struct selection_options){.event = "energy", .weighs_period = true}, "energy count");
    assert_false(has_warning(profile, "damaged"));
}

#define MERGE_TEST(name) cmocka_unit_test_teardown(name, remove_packs)

int main(void) {
    const struct CMUnitTest tests[] = {
        MERGE_TEST(cpu_is_one_event_in_cpu_time_and_a_named_one_keeps_its_unit),
        MERGE_TEST(packs_with_one_event_and_one_rate_keep_its_name),
        MERGE_TEST(at_different_rates_time_is_counted_and_not_samples),
        MERGE_TEST(cycles_with_no_stored_rate_take_the_speed_that_a_busy_thread_of_their_host_shows),
        MERGE_TEST(cycles_of_a_quiet_host_are_taken_to_have_the_rate_of_the_other_inputs),
        MERGE_TEST(a_quiet_pack_of_an_old_monitor_is_compared_at_its_default_rate),
        MERGE_TEST(cycles_whose_time_cannot_be_known_count_as_samples_and_get_no_made_up_time),
        MERGE_TEST(a_name_leads_to_the_event_in_each_pack_whatever_its_modifiers),
        MERGE_TEST(events_that_one_pack_tells_apart_stay_apart),
        MERGE_TEST(a_clock_beside_cycles_is_found_by_its_name_and_is_not_counted_twice),
        MERGE_TEST(a_part_that_one_pack_has_alone_still_counts_for_its_whole),
        MERGE_TEST(a_merged_pack_gives_what_its_inputs_gave),
        MERGE_TEST(readers_of_all_events_have_cpu_once_with_every_host),
        MERGE_TEST(a_recording_of_cycles_is_compared_with_a_clocks_in_cpu_time),
        MERGE_TEST(fold_gives_both_sides_one_unit_where_only_one_has_several_rates),
        MERGE_TEST(a_sample_in_another_events_block_is_damage),
        MERGE_TEST(what_a_later_release_adds_to_a_pack_costs_no_sample_and_no_known_span),
    };
    if (!mkdtemp(folder))
        return 1;
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    free(saved.items);
    return rmdir(folder) || failures;
}
