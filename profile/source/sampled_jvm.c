/* The first pass over a sidecar's samples reads the stacks, and what was sampled while the recording was on. */
#include "profile/source/sampled_jvm.h"

#include "profile/symbols/generated.h"

uint64_t coverage_overlap(const struct coverage *coverage, struct period period) {
    uint64_t sum = 0;
    for (size_t i = vector_rank(coverage, until, period.from); i < coverage->count; i++) {
        struct period covered = coverage->items[i];
        if (covered.from >= period.until)
            break;
        sum += period_length(period_common(covered, period));
    }
    return sum;
}

struct sampled_records sampled_jvm_records(const struct sampled_jvm *jvm) {
    return (struct sampled_records){.dump = jvm->dump, .reader = jvm->dump->sidecar_records};
}

bool sampled_records_next(struct sampled_records *records) {
    struct error ignored; /* the first reading has warned of it */
    if (sidecar_next(&records->reader, &records->record, &ignored) != RECORD_FOUND)
        return false;
    records->time = dump_index_time(records->dump, records->record.common.timestamp);
    return true;
}

static void merge_settings(struct sampled_jvm *jvm, const struct sampling_settings *settings, struct period held) {
    if (!coverage_overlap(jvm->coverage, held))
        return;
    sampling_wishes_merge(&jvm->settings.wishes, &settings->wishes);
    jvm->settings.lacks |= settings->lacks;
}

static void take_notice(struct sampled_jvm *jvm, uint64_t kind, uint64_t value, uint64_t time) {
    struct period extent = coverage_extent(jvm->coverage);
    bool lasts = kind == NOTICE_FULL;
    bool matters = time < extent.until && (lasts || time >= extent.from);
    if (matters && kind < NOTICE_KIND_COUNT && value >= jvm->notices[kind])
        jvm->notices[kind] = value + 1;
}

void sampled_jvm_init(struct sampled_jvm *jvm, struct perf_source *recording, const struct coverage *coverage,
                      struct process *process, struct dump_index *dump) {
    *jvm = (struct sampled_jvm){.recording = recording,
                                .coverage = coverage,
                                .store = recording->resolver.store,
                                .process = process,
                                .dump = dump,
                                .stacks = {.locations = &recording->resolver.locations, .dump = dump}};
    struct sampling_settings settings = {0};
    uint64_t since = 0;
    for (struct sampled_records records = sampled_jvm_records(jvm); sampled_records_next(&records);) {
        const struct sidecar_record *record = &records.record;
        if (record->common.id == SIDECAR_STACKS) {
            stored_stacks_read(&jvm->stacks, record);
        } else if (record->common.id == SIDECAR_NOTICE) {
            take_notice(jvm, record->numbers[0], record->numbers[1], records.time);
        } else if (record->common.id == SIDECAR_SAMPLING) {
            merge_settings(jvm, &settings, (struct period){since, records.time});
            settings = sampling_settings_of(record->numbers);
            since = records.time;
        }
    }
    merge_settings(jvm, &settings, (struct period){since, UINT64_MAX});
}

void sampled_jvm_deinit(struct sampled_jvm *jvm) {
    stored_stacks_deinit(&jvm->stacks);
}

struct sample sampled_jvm_sample(const struct sampled_jvm *jvm, const struct sample_event *event, uint32_t tid,
                                 uint64_t time, uint64_t weight) {
    struct threads *threads = &jvm->recording->resolver.threads;
    const struct process *process = jvm->process;
    struct sample sample = {.time = time,
                            .process = resolver_describe_process(&jvm->recording->resolver, jvm->process, time),
                            .cpu = SAMPLE_UNKNOWN_CPU,
                            .event = event,
                            .weight = weight};
    if (tid) {
        sample.thread.id = generated_thread_id(process, jvm->dump, tid);
        sample.thread.name = threads_name_at(threads, sample.thread.id, time)->name;
    } else {
        sample.thread.name = store_string(jvm->store, "[no thread]");
    }
    return sample;
}

void sampled_jvm_show(struct sampled_jvm *jvm, const struct sample_visitor *visitor, struct sample sample,
                      uint32_t stack, const struct place *end) {
    if (visitor->wants && !visitor->wants(visitor->argument, &sample))
        return;
    sample.stack = stored_stacks_get(&jvm->stacks, stack, end);
    visitor->visit(visitor->argument, &sample);
}

static uint64_t count_pieces(const struct sampled_jvm *jvm, uint64_t length) {
    enum { MOST = 1 << 16 };
    uint64_t interval = jvm->settings.wishes.wall_interval;
    uint64_t count = interval ? length / interval + (length % interval > interval / 2) : 1;
    if (count > MOST)
        return MOST;
    return count ? count : 1;
}

void sampled_jvm_spread(struct sampled_jvm *jvm, const struct sample_event *event, const struct sample_visitor *visitor,
                        const struct spent_time *spent) {
    struct period period = period_common(spent->period, coverage_extent(jvm->coverage));
    uint64_t length = period_length(period);
    if (!length)
        return;
    double density = spent->time / (double)period_length(spent->period);
    uint64_t count = count_pieces(jvm, length);
    struct stack stack = {0};
    for (uint64_t i = 0; i < count; i++) {
        struct period piece = {period.from + length / count * i, period.until};
        if (i + 1 < count)
            piece.until = piece.from + length / count;
        double weight = density * (double)coverage_overlap(jvm->coverage, piece) + 0.5;
        if (!(weight >= 1 && weight < (double)INT64_MAX))
            continue;
        struct sample sample =
            sampled_jvm_sample(jvm, event, spent->tid, piece.from + period_length(piece) / 2, (uint64_t)weight);
        if (visitor->wants && !visitor->wants(visitor->argument, &sample))
            continue;
        if (!stack.depth)
            stack = stored_stacks_get(&jvm->stacks, spent->stack, spent->end);
        sample.stack = stack;
        visitor->visit(visitor->argument, &sample);
    }
}
