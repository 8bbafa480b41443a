/* Any bytes as up to three packs, which are read together. Merging must lose no CPU sample, and packing them into one
 * must lose no sample at all. */
#include <sys/mman.h>
#include <unistd.h>

#include "report/pack.h"
#include "tests/fuzz/packs.h"

enum { MOST_PACKS = 3 };

struct count {
    uint64_t samples;
    bool has_snapshots; /* which replace each other */
};

static bool count_sample(void *argument, const struct sample *sample) {
    struct count *count = argument;
    count->samples++;
    count->has_snapshots |= sample->event->is_snapshot;
    return false;
}

static bool count_cpu_sample(void *argument, const struct sample *sample) {
    return sample->event->is_cpu && count_sample(argument, sample);
}

static bool is_damaged(const struct profile *profile) {
    for (size_t i = 0; i < profile_warning_count(profile); i++)
        if (strstr(profile_warning(profile, i), "is cut or damaged"))
            return true;
    return false;
}

/* Those that "--event cpu" takes. */
static uint64_t chosen_cpu_samples(struct profile *profile) {
    struct count count = {0};
    struct selection_options options = {.event = "cpu"};
    AUTO(selection) struct selection selection;
    if (selection_init(&selection, &options, profile, &(struct error){0}))
        selection_visit(&selection, profile, &(struct sample_visitor){.wants = count_cpu_sample, .argument = &count});
    return count.samples;
}

static void check_cpu(struct profile *merged, const char *const *paths, size_t path_count) {
    struct count alone = {0};
    for (size_t i = 0; i < path_count; i++) {
        AUTO(profile)
        struct profile *one = profile_create(&(struct profile_options){.input = paths[i]}, &(struct error){0});
        if (!one)
            abort();
        profile_visit(one, &(struct sample_visitor){.wants = count_cpu_sample, .argument = &alone});
        if (is_damaged(one))
            return;
    }
    if (!alone.has_snapshots && chosen_cpu_samples(merged) != alone.samples)
        abort();
}

static void check_packing(struct profile *merged) {
    struct error error;
    AUTO_FREE char *bytes = NULL;
    size_t size;
    FILE *out = must(open_memstream(&bytes, &size));
    bool is_written = pack_write(out, merged, &(struct selection_options){0}, &error);
    fclose(out);
    struct profile_options options = {.input = "fuzz"};
    AUTO(profile) struct profile *packed = profile_create_from_bytes(&options, cursor_over(bytes, size), &error);
    if (!is_written || !packed)
        abort();
    struct count before = {0}, after = {0};
    profile_visit(merged, &(struct sample_visitor){.wants = count_sample, .argument = &before});
    profile_visit(packed, &(struct sample_visitor){.wants = count_sample, .argument = &after});
    if (!is_damaged(merged) && before.samples != after.samples)
        abort();
}

/* Returns the path of a file in memory, which is used again for the next input. */
static const char *save_pack(size_t index, struct cursor *bytes) {
    static int files[MOST_PACKS];
    static char paths[MOST_PACKS][32];
    if (!files[index]) {
        files[index] = memfd_create("pack", MFD_CLOEXEC);
        snprintf(paths[index], sizeof paths[index], "/proc/self/fd/%d", files[index]);
    }
    AUTO(buffer) struct buffer pack = {0};
    fuzz_append_pack(&pack, bytes);
    if (ftruncate(files[index], 0) || pwrite(files[index], pack.data, pack.size, 0) != (ssize_t)pack.size)
        abort();
    return paths[index];
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct cursor bytes = cursor_over(data, size);
    const char *paths[MOST_PACKS];
    size_t count = 0;
    for (; count < MOST_PACKS && cursor_left(&bytes); count++)
        paths[count] = save_pack(count, &bytes);
    if (count < 2)
        return 0;
    struct error error;
    struct profile_options options = {.input = paths[0], .more_inputs = paths + 1, .more_input_count = count - 1};
    AUTO(profile) struct profile *merged = profile_create(&options, &error);
    if (!merged)
        return 0;
    if (size % 7 == 0)
        check_packing(merged);
    check_cpu(merged, paths, count);
    AUTO(profile)
    struct profile *base = size % 5 ? NULL : profile_create(&(struct profile_options){.input = paths[1]}, &error);
    fuzz_read(merged, base, size);
    return 0;
}
