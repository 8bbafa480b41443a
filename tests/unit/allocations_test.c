/* Sampled objects: their records, their weights, the pace, and which of them count as survivors. */
#include "tests/unit/support.h"

#include "agent/sampling/allocation_pace.h"
#include "agent/sampling/survivors.h"
#include "format/sidecar.h"
#include "profile/source/survivor_set.h"

static void assert_near(double actual, double expected, double share) {
    if (actual < expected * (1 - share) || actual > expected * (1 + share))
        fail_msg("%.12g is not within %g of %.12g", actual, share, expected);
}

TEST(chance_is_that_of_a_poisson_process) {
    assert_near(allocation_chance(16, 1 << 30), 1.490116108283e-8, 1e-9);
    assert_near(allocation_chance(1000, 10000), 0.095162581964, 1e-9);
    assert_near(allocation_chance(4096, 4096), 0.632120558829, 1e-9);
    assert_near(allocation_chance(5000, 1000), 0.993262053001, 1e-9);
    assert_near(allocation_weight(&(struct allocation){.size = 16, .interval = 524288}), 524296, 1e-9);
    assert_near(allocation_weight(&(struct allocation){.size = 1ULL << 34, .interval = 1024}), 0x1p34, 0);
}

static uint64_t random_bits(uint64_t *seed, unsigned most) {
    return random_below(seed, UINT64_C(2) << random_below(seed, most));
}

static struct allocation random_allocation(uint64_t *seed, uint64_t time) {
    return (struct allocation){.time = time,
                               .size = 1 + random_bits(seed, 40),
                               .interval = 1 + (uint32_t)random_bits(seed, 30),
                               .tid = (uint32_t)random_bits(seed, 32),
                               .stack = (uint32_t)random_bits(seed, 32),
                               .class = (uint32_t)random_bits(seed, 32)};
}

static struct survivor_entry random_entry(uint64_t *seed, uint64_t time) {
    struct survivor_entry entry = {.news = (enum survivor_news)random_below(seed, SURVIVOR_GONE + 1)};
    if (entry.news >= SURVIVOR_KEPT)
        entry.id = random_bits(seed, 63);
    if (entry.news == SURVIVOR_KEPT) {
        entry.halvings = (unsigned)random_below(seed, SURVIVOR_MOST_HALVINGS + 1);
        entry.allocation = random_allocation(seed, random_below(seed, time + 1));
    }
    return entry;
}

/* Whatever is accepted must be safe to weigh. */
static void read_damaged(uint64_t *seed, const struct buffer *bytes, uint64_t start) {
    size_t size;
    AUTO_FREE uint8_t *copy = random_damage(seed, bytes, &size);
    struct cursor rest = cursor_over(copy, size);
    uint64_t time = start;
    for (struct allocation allocation; allocations_next(&rest, &time, &allocation);)
        assert_true(allocation.time >= start && allocation_weight(&allocation) >= 1);
    rest = cursor_over(copy, size);
    AUTO(survivor_set) struct survivor_set set = {0};
    for (struct survivor_entry entry; allocations_next_survivor(&rest, start, &entry);)
        survivor_set_apply(&set, &entry);
    vector_for_each (entry, &set.living) {
        assert_in_range(entry->halvings, 0, SURVIVOR_MOST_HALVINGS);
        assert_true(entry->allocation.time <= start && allocation_weight(&entry->allocation) >= 1);
    }
}

TEST(allocations_come_back_as_written) {
    for (uint64_t round = 0, seed = 1; round < 2000; round++) {
        struct allocation written[8], read;
        AUTO(buffer) struct buffer bytes = {0};
        uint64_t start = random_bits(&seed, 60), time = start;
        for (size_t i = 0; i < ARRAY_LENGTH(written); i++) {
            written[i] = random_allocation(&seed, time + random_bits(&seed, 40));
            allocations_append(&bytes, &time, &written[i]);
        }
        struct cursor rest = cursor_over(bytes.data, bytes.size);
        time = start;
        for (size_t i = 0; i < ARRAY_LENGTH(written); i++) {
            assert_true(allocations_next(&rest, &time, &read));
            assert_memory_equal(&read, &written[i], sizeof read);
        }
        assert_false(allocations_next(&rest, &time, &read) || rest.overrun);
        read_damaged(&seed, &bytes, start);
    }
}

TEST(survivors_come_back_as_written) {
    for (uint64_t round = 0, seed = 2; round < 2000; round++) {
        struct survivor_entry written[8], read;
        AUTO(buffer) struct buffer bytes = {0};
        uint64_t time = random_bits(&seed, 60);
        for (size_t i = 0; i < ARRAY_LENGTH(written); i++) {
            written[i] = random_entry(&seed, time);
            allocations_append_survivor(&bytes, time, &written[i]);
        }
        struct cursor rest = cursor_over(bytes.data, bytes.size);
        for (size_t i = 0; i < ARRAY_LENGTH(written); i++) {
            assert_true(allocations_next_survivor(&rest, time, &read));
            assert_int_equal(read.news, written[i].news);
            assert_int_equal(read.id, written[i].id);
            assert_int_equal(read.halvings, written[i].halvings);
            assert_memory_equal(&read.allocation, &written[i].allocation, sizeof read.allocation);
        }
        assert_false(allocations_next_survivor(&rest, time, &read) || rest.overrun);
        read_damaged(&seed, &bytes, time);
    }
}

/* --- The pace */

/* Steps through ten seconds of a program whose samples take 9 microseconds. Returns the share of a core in the last. */
static double run_pace(struct allocation_pace *pace, uint64_t *now, uint64_t bytes_a_step, uint64_t doubts) {
    double share = 0;
    for (int step = 0; step < 50; step++) {
        struct allocation_usage usage = {.reports = bytes_a_step / allocation_pace_of_reports(pace),
                                         .samples = bytes_a_step / allocation_pace_of_samples(pace),
                                         .doubts = doubts};
        usage.sample_time = usage.samples * 9000;
        *now += SECOND / 5;
        allocation_pace_update(pace, &usage, *now);
        share = (double)(usage.reports * 1000 + usage.sample_time) * 5 / SECOND;
    }
    return share;
}

TEST(pace_keeps_to_the_budget_and_recovers) {
    struct allocation_pace pace;
    uint64_t now = 0;
    allocation_pace_init(&pace, 65536, now);
    run_pace(&pace, &now, 40 << 20, 0);
    assert_int_equal(allocation_pace_of_samples(&pace), 65536);
    assert_near(run_pace(&pace, &now, 1000 << 20, 0), 0.027, 0.5);
    assert_int_equal(allocation_pace_of_samples(&pace), 2 << 20);
    run_pace(&pace, &now, 10 << 20, 0);
    assert_int_equal(allocation_pace_of_samples(&pace), 65536);
}

TEST(pace_is_not_slowed_by_the_chance_rate_of_a_short_step) {
    struct allocation_pace pace;
    allocation_pace_init(&pace, 524288, 0);
    allocation_pace_update(&pace, &(struct allocation_usage){.sample_time = 139 * MILLISECOND}, SECOND);
    assert_int_equal(allocation_pace_of_samples(&pace), 524288);
    allocation_pace_update(&pace, &(struct allocation_usage){.sample_time = 4 * MILLISECOND}, SECOND + 100000);
    assert_int_equal(allocation_pace_of_samples(&pace), 2 << 20);
}

TEST(pace_asks_for_more_reports_only_while_doubts_are_frequent_and_they_are_affordable) {
    struct allocation_pace pace;
    uint64_t now = 0;
    allocation_pace_init(&pace, 524288, now);
    run_pace(&pace, &now, 100 << 20, 4);
    assert_int_equal(allocation_pace_of_reports(&pace), 524288);
    run_pace(&pace, &now, 100 << 20, 40);
    assert_int_equal(allocation_pace_of_reports(&pace), 32768);
    run_pace(&pace, &now, 300 << 20, 120);
    assert_in_range(allocation_pace_of_reports(&pace), 65536, 262144);
    assert_int_equal(allocation_pace_of_samples(&pace), 524288);
    run_pace(&pace, &now, 100 << 20, 0);
    assert_int_equal(allocation_pace_of_reports(&pace), 524288);
}

TEST(pace_never_has_the_jvm_report_more_rarely_than_by_default) {
    struct allocation_pace pace;
    uint64_t now = 0;
    allocation_pace_init(&pace, 1 << 30, now);
    assert_int_equal(allocation_pace_of_reports(&pace), 524288);
    allocation_pace_init(&pace, 524288, now);
    run_pace(&pace, &now, UINT64_C(20) << 30, 0); /* the reports alone take a fifth of a core */
    assert_int_equal(allocation_pace_of_reports(&pace), 524288);
    assert_in_range(allocation_pace_of_samples(&pace), 16 << 20, 64 << 20);
}

/* --- Survivors, in a heap whose collections the test decides on */

struct object {
    bool is_reachable, is_collected;
};

enum { MOST_OBJECTS = 8 * SURVIVORS_MOST_FOLLOWED };

struct world {
    JNIEnv jni; /* first, so that a JNI function finds the rest */
    struct object objects[MOST_OBJECTS];
    size_t object_count, ref_count;
    struct vm vm;
    struct agent_files files;
    struct sample_log log;
    struct java_heap heap;
    struct sampling_context context;
    uint64_t collections, no_collections;
    struct survivors survivors;
    struct survivor_set set;
};

static struct object *new_object(struct world *world, bool is_reachable) {
    assert_true(world->object_count < MOST_OBJECTS);
    world->objects[world->object_count].is_reachable = is_reachable;
    world->object_count++;
    return &world->objects[world->object_count - 1];
}

static jbyteArray new_byte_array(JNIEnv *jni, UNUSED jsize length) {
    return (jbyteArray)new_object((struct world *)jni, false);
}

static jweak new_weak_ref(JNIEnv *jni, jobject object) {
    ((struct world *)jni)->ref_count++;
    return object;
}

static void delete_weak_ref(JNIEnv *jni, UNUSED jweak ref) {
    ((struct world *)jni)->ref_count--;
}

static jboolean is_null(UNUSED JNIEnv *jni, jobject ref, UNUSED jobject null) {
    return !ref || ((struct object *)ref)->is_collected;
}

static void delete_local_ref(UNUSED JNIEnv *jni, UNUSED jobject ref) {
}

static void clear_exception(UNUSED JNIEnv *jni) {
}

static int create_world(void **state) {
    static const struct JNINativeInterface_ functions = {.NewByteArray = new_byte_array,
                                                         .NewWeakGlobalRef = new_weak_ref,
                                                         .DeleteWeakGlobalRef = delete_weak_ref,
                                                         .IsSameObject = is_null,
                                                         .DeleteLocalRef = delete_local_ref,
                                                         .ExceptionClear = clear_exception};
    struct world *world = must_create(struct world);
    world->jni = &functions;
    sample_log_init(&world->log, &world->files);
    world->context = (struct sampling_context){.vm = &world->vm, .heap = &world->heap, .log = &world->log};
    survivors_init(&world->survivors, &world->context);
    survivors_start(&world->survivors);
    *state = world;
    return 0;
}

static int destroy_world(void **state) {
    AUTO_FREE struct world *world = *state;
    survivors_stop(&world->survivors, &world->jni);
    sample_log_deinit(&world->log);
    survivor_set_deinit(&world->set);
    return world->ref_count != 0;
}

static struct object *allocate(struct world *world, uint32_t stack, bool is_reachable) {
    struct object *object = new_object(world, is_reachable);
    struct allocation allocation = {.size = 16, .interval = 1024, .stack = stack};
    survivors_add(&world->survivors, &world->jni, (jobject)object, &allocation);
    return object;
}

/* It looks at the first so many objects. */
static void collect(struct world *world, size_t count) {
    for (size_t i = 0; i < count; i++)
        world->objects[i].is_collected = !world->objects[i].is_reachable;
}

static void step(struct world *world) {
    world->survivors.last_look = 0;
    survivors_step(&world->survivors, &world->jni, false);
}

/* How many samples with this stack the log then stands for. */
static uint64_t living(struct world *world, uint32_t stack) {
    survivors_step(&world->survivors, &world->jni, true);
    struct cursor records = cursor_over(world->log.pending.data, world->log.pending.size);
    for (struct jitdump_prefix prefix; cursor_read(&records, &prefix, sizeof prefix);) {
        assert_int_equal(prefix.id, SIDECAR_SURVIVORS);
        struct cursor rest = cursor_split(&records, prefix.total_size - sizeof prefix);
        for (struct survivor_entry entry; allocations_next_survivor(&rest, prefix.timestamp, &entry);)
            survivor_set_apply(&world->set, &entry);
        assert_false(rest.overrun);
    }
    buffer_clear(&world->log.pending);
    uint64_t sum = 0;
    vector_for_each (entry, &world->set.living) {
        sum += entry->allocation.stack == stack ? UINT64_C(1) << entry->halvings : 0;
    }
    return sum;
}

TEST(an_object_survives_only_a_collection_that_began_after_it) {
    struct world *world = *state;
    struct object *old = allocate(world, 1, true);
    step(world);
    size_t at_start = world->object_count;
    allocate(world, 2, false);
    for (int i = 0; i < 3 * SURVIVORS_MOST_CANARIES; i++)
        step(world);
    assert_int_equal(living(world, 1), 0);
    assert_false(world->set.has_seen_collection);
    collect(world, at_start);
    assert_int_equal(living(world, 1), 1);
    assert_int_equal(living(world, 2), 0);
    old->is_reachable = false;
    collect(world, world->object_count);
    assert_int_equal(living(world, 1), 0);
    assert_true(world->set.has_seen_collection);
}

TEST(younger_garbage_does_for_a_canary) {
    struct world *world = *state;
    allocate(world, 1, true);
    allocate(world, 2, false);
    allocate(world, 3, true);
    collect(world, 2);
    assert_int_equal(living(world, 1), 1);
    assert_int_equal(living(world, 2) + living(world, 3), 0);
}

TEST(no_canary_is_made_where_collections_are_counted) {
    struct world *world = *state;
    world->heap.young_collections = &world->collections;
    world->heap.full_collections = &world->no_collections;
    allocate(world, 1, true);
    step(world);
    assert_int_equal(living(world, 1), 0);
    world->collections++;
    allocate(world, 2, false);
    step(world);
    assert_int_equal(living(world, 1), 1);
    assert_int_equal(living(world, 2), 0);
    assert_int_equal(world->object_count, 2);
}

static jlong free_bytes;

static jlong JNICALL tell_gigabyte(void) {
    return 1 << 30;
}

static jlong JNICALL tell_free_bytes(void) {
    return free_bytes;
}

TEST(no_canary_is_made_in_a_nearly_full_heap) {
    struct world *world = *state;
    world->heap =
        (struct java_heap){.most_memory = tell_gigabyte, .total_memory = tell_gigabyte, .free_memory = tell_free_bytes};
    free_bytes = 50 << 20;
    step(world);
    assert_int_equal(world->object_count, 0);
    free_bytes = 100 << 20;
    step(world);
    assert_int_equal(world->object_count, 1);
}

TEST(thinning_bounds_the_references_and_keeps_the_sums) {
    struct world *world = *state;
    for (uint32_t stack = 0; stack < 6; stack++) {
        for (int i = 0; i < SURVIVORS_MOST_FOLLOWED; i++)
            allocate(world, stack, true);
        step(world);
        collect(world, world->object_count);
        step(world);
        assert_in_range(world->ref_count, SURVIVORS_MOST_FOLLOWED / 3, SURVIVORS_MOST_FOLLOWED + 1);
    }
    for (uint32_t stack = 0; stack < 6; stack++)
        assert_near((double)living(world, stack), SURVIVORS_MOST_FOLLOWED, 0.05);
}

TEST(a_lost_record_is_made_up_for) {
    struct world *world = *state;
    struct object *first = allocate(world, 1, true);
    allocate(world, 2, true);
    step(world);
    collect(world, world->object_count);
    assert_int_equal(living(world, 1), 1);
    first->is_reachable = false;
    collect(world, world->object_count);
    survivors_step(&world->survivors, &world->jni, true);
    buffer_clear(&world->log.pending);
    world->log.losses++;
    assert_int_equal(living(world, 1), 0);
    assert_int_equal(living(world, 2), 1);
}

#define IN_A_WORLD(test) cmocka_unit_test_setup_teardown(test, create_world, destroy_world)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(chance_is_that_of_a_poisson_process),
        cmocka_unit_test(allocations_come_back_as_written),
        cmocka_unit_test(survivors_come_back_as_written),
        cmocka_unit_test(pace_keeps_to_the_budget_and_recovers),
        cmocka_unit_test(pace_is_not_slowed_by_the_chance_rate_of_a_short_step),
        cmocka_unit_test(pace_asks_for_more_reports_only_while_doubts_are_frequent_and_they_are_affordable),
        cmocka_unit_test(pace_never_has_the_jvm_report_more_rarely_than_by_default),
        IN_A_WORLD(an_object_survives_only_a_collection_that_began_after_it),
        IN_A_WORLD(younger_garbage_does_for_a_canary),
        IN_A_WORLD(no_canary_is_made_where_collections_are_counted),
        IN_A_WORLD(no_canary_is_made_in_a_nearly_full_heap),
        IN_A_WORLD(thinning_bounds_the_references_and_keeps_the_sums),
        IN_A_WORLD(a_lost_record_is_made_up_for),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
