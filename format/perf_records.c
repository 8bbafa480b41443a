/* The layouts are those in the comments of linux/perf_event.h. */
#include "format/perf_records.h"

#define WORD sizeof(uint64_t)
#define AFTER_TIME (PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)
#define FORMAT_TIMES (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

enum { FORMAT_LOST = 1 << 4 }; /* Linux 6.0 */

static uint64_t count_bits(uint64_t bits) {
    return (uint64_t)__builtin_popcountll(bits);
}

static uint64_t word_at(struct cursor body, uint64_t index) {
    cursor_take_array(&body, index, WORD);
    return cursor_u64(&body);
}

static struct cursor take_chain(struct cursor *body) {
    uint64_t depth = cursor_u64(body);
    return cursor_split(body, depth < PERF_MAX_RECORD_SIZE ? depth * WORD : UINT64_MAX);
}

/* perf gives the id the same place in the records of all events. Records that it makes up have id 0. */
static const struct perf_event *find_event(const struct perf_file *file, uint64_t id) {
    uint64_t number = map_get(&file->events_by_id, id).number;
    return number ? &file->events.items[number - 1] : id ? NULL : file->events.items;
}

static const struct perf_event *event_of_sample(const struct perf_file *file, struct cursor body) {
    uint64_t type = file->events.items[0].attr.sample_type;
    if (file->events.count == 1 || !(type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)))
        return file->events.items;
    uint64_t before = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR;
    return find_event(file, word_at(body, type & PERF_SAMPLE_IDENTIFIER ? 0 : count_bits(type & before)));
}

static const struct perf_event *event_of_other(const struct perf_file *file, const struct perf_record *record) {
    const struct perf_event *event = file->events.items;
    if (file->events.count > 1 && event->attr.sample_id_all && event->attr.sample_type & PERF_SAMPLE_IDENTIFIER)
        return find_event(file, word_at(record->body, cursor_left(&record->body) / WORD - 1));
    return event;
}

/* One of the fields that end a record which is no sample, or 0. `later` are those that can follow it. */
static uint64_t closing_field(const struct perf_file *file, const struct perf_record *record, uint64_t field,
                              uint64_t later) {
    const struct perf_event *event = event_of_other(file, record);
    if (!event || !event->attr.sample_id_all || !(event->attr.sample_type & field))
        return 0;
    uint64_t words = cursor_left(&record->body) / WORD;
    return word_at(record->body, words - 1 - count_bits(event->attr.sample_type & later));
}

uint64_t perf_record_time(const struct perf_file *file, const struct perf_record *record) {
    return closing_field(file, record, PERF_SAMPLE_TIME, AFTER_TIME);
}

bool perf_decode_deferred_chain(const struct perf_file *file, const struct perf_record *record,
                                struct perf_deferred_chain *deferred) {
    struct cursor body = record->body;
    deferred->cookie = cursor_u64(&body);
    deferred->chain = take_chain(&body);
    uint64_t ids = closing_field(file, record, PERF_SAMPLE_TID, PERF_SAMPLE_TIME | AFTER_TIME);
    struct cursor pair = cursor_over(&ids, sizeof ids);
    cursor_u32(&pair); /* the pid */
    deferred->tid = cursor_u32(&pair);
    return !body.overrun;
}

void perf_append_sample_id(struct buffer *out, const struct perf_event *event, uint32_t pid, uint32_t tid,
                           uint64_t time) {
    uint64_t id = word_at(event->ids, 0), ids;
    memcpy(&ids, (uint32_t[]){pid, tid}, sizeof ids);
    const uint64_t fields[][2] = {{PERF_SAMPLE_TID, ids},      {PERF_SAMPLE_TIME, time}, {PERF_SAMPLE_ID, id},
                                  {PERF_SAMPLE_STREAM_ID, id}, {PERF_SAMPLE_CPU, 0},     {PERF_SAMPLE_IDENTIFIER, id}};
    for (size_t i = 0; i < sizeof fields / sizeof *fields && event->attr.sample_id_all; i++)
        if (event->attr.sample_type & fields[i][0])
            buffer_append(out, &fields[i][1], WORD);
}

static uint64_t words_for_each_count(uint64_t format) {
    return 1 + count_bits(format & (PERF_FORMAT_ID | FORMAT_LOST));
}

static void skip_counts(struct cursor *body, uint64_t format) {
    uint64_t count = format & PERF_FORMAT_GROUP ? cursor_u64(body) : 1;
    cursor_take(body, WORD * count_bits(format & FORMAT_TIMES));
    cursor_take_array(body, count, WORD * words_for_each_count(format));
}

/* A group has its times before all values, and a single counter has them between its value and its id. */
bool perf_sample_count(const struct perf_file *file, const struct perf_sample *sample, uint64_t index,
                       struct perf_count *count) {
    uint64_t format = sample->event->attr.read_format;
    bool is_group = format & PERF_FORMAT_GROUP;
    if (!cursor_left(&sample->counts) || !(format & PERF_FORMAT_ID) ||
        index >= (is_group ? word_at(sample->counts, 0) : 1))
        return false;
    uint64_t times = count_bits(format & FORMAT_TIMES);
    uint64_t value_at = is_group ? 1 + times + index * words_for_each_count(format) : 0;
    count->value = word_at(sample->counts, value_at);
    count->id = word_at(sample->counts, value_at + 1 + (is_group ? 0 : times));
    count->event = find_event(file, count->id);
    return true;
}

/* Vectors, then predicates: how many of each and their width in words, and then their values. */
static void skip_simd_registers(struct cursor *body) {
    uint64_t shape[4];
    cursor_read(body, shape, sizeof shape);
    for (size_t i = 0; i < 4; i += 2)
        cursor_take_array(body, shape[i], shape[i + 1] < PERF_MAX_RECORD_SIZE ? WORD * shape[i + 1] : SIZE_MAX);
}

static bool decode_off_cpu(struct cursor raw, struct perf_sample *sample) {
    sample->pid = cursor_u32(&raw);
    sample->tid = cursor_u32(&raw);
    sample->period = cursor_u64(&raw);
    sample->chain = take_chain(&raw);
    sample->ip = word_at(sample->chain, 1); /* after the mark */
    sample->is_in_kernel = false;
    return !raw.overrun;
}

static void skip_branches(struct cursor *body, uint64_t type) {
    enum { HARDWARE_INDEX = 1 << 17, COUNTERS = 1 << 19 }; /* Linux 5.7 and 6.8 */
    uint64_t count = cursor_u64(body);
    cursor_take(body, type & HARDWARE_INDEX ? WORD : 0);
    cursor_take_array(body, count, WORD * (type & COUNTERS ? 4 : 3));
}

static void decode_user_state(struct cursor *body, const struct perf_event_attr *attr, struct perf_sample *sample) {
    sample->user_state_field = *body;
    sample->registers = sample->stack = cursor_over(NULL, 0);
    uint64_t abi = attr->sample_type & PERF_SAMPLE_REGS_USER ? cursor_u64(body) : PERF_SAMPLE_REGS_ABI_NONE;
    struct cursor registers = cursor_split(body, abi ? WORD * count_bits(attr->sample_regs_user) : 0);
    if (abi & PERF_SAMPLE_REGS_ABI_64)
        sample->registers = registers;
    if (abi & PERF_KERNEL_SIMD_REGISTERS)
        skip_simd_registers(body);
    uint64_t size = attr->sample_type & PERF_SAMPLE_STACK_USER ? cursor_u64(body) : 0;
    if (size) {
        struct cursor copy = cursor_split(body, size);
        sample->stack = cursor_split(&copy, cursor_u64(body));
    }
    sample->user_state_field.end = body->at;
}

bool perf_decode_sample(const struct perf_file *file, const struct perf_record *record, struct perf_sample *sample) {
    struct cursor body = record->body;
    if (!(sample->event = event_of_sample(file, body)))
        return false;
    const struct perf_event_attr *attr = &sample->event->attr;
    uint64_t type = attr->sample_type;
    unsigned mode = record->header.misc & PERF_RECORD_MISC_CPUMODE_MASK;
    sample->is_in_kernel = mode == PERF_RECORD_MISC_KERNEL;
    sample->is_in_guest = mode > PERF_RECORD_MISC_USER;
    cursor_take(&body, type & PERF_SAMPLE_IDENTIFIER ? WORD : 0);
    sample->ip_field = type & PERF_SAMPLE_IP ? body.at : NULL;
    sample->ip = type & PERF_SAMPLE_IP ? cursor_u64(&body) : 0;
    sample->pid = type & PERF_SAMPLE_TID ? cursor_u32(&body) : UINT32_MAX;
    sample->tid = type & PERF_SAMPLE_TID ? cursor_u32(&body) : UINT32_MAX;
    sample->time = type & PERF_SAMPLE_TIME ? cursor_u64(&body) : UINT64_MAX;
    cursor_take(&body, WORD * count_bits(type & (PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID)));
    sample->cpu = UINT32_MAX;
    if (type & PERF_SAMPLE_CPU) {
        sample->cpu = cursor_u32(&body);
        cursor_u32(&body); /* reserved */
    }
    sample->period = type & PERF_SAMPLE_PERIOD ? cursor_u64(&body) : attr->freq ? 1 : attr->sample_period;
    sample->counts = body;
    if (type & PERF_SAMPLE_READ)
        skip_counts(&body, attr->read_format);
    sample->counts.end = body.at;
    sample->chain_field = body;
    sample->chain = type & PERF_SAMPLE_CALLCHAIN ? take_chain(&body) : cursor_over(NULL, 0);
    sample->chain_field.end = body.at;
    struct cursor raw = cursor_split(&body, type & PERF_SAMPLE_RAW ? cursor_u32(&body) : 0);
    if (sample->event->is_off_cpu && !decode_off_cpu(raw, sample))
        return false;
    if (type & PERF_SAMPLE_BRANCH_STACK)
        skip_branches(&body, attr->branch_sample_type);
    decode_user_state(&body, attr, sample);
    return !body.overrun;
}

uint64_t perf_chain_depth(struct cursor chain) {
    uint64_t depth = 0;
    while (cursor_left(&chain))
        depth += cursor_u64(&chain) < PERF_CONTEXT_MAX;
    return depth;
}

bool perf_sample_register(const struct perf_sample *sample, unsigned number, uint64_t *value) {
    uint64_t recorded = sample->event->attr.sample_regs_user;
    *value = word_at(sample->registers, count_bits(recorded & ((1ULL << number) - 1)));
    return recorded >> number & 1 && cursor_left(&sample->registers);
}

static void read_build_id(struct cursor *bytes, uint8_t size, struct build_id *id) {
    *id = (struct build_id){.size = size <= sizeof id->bytes ? size : 0};
    struct cursor field = cursor_split(bytes, sizeof id->bytes);
    cursor_read(&field, id->bytes, id->size);
}

bool perf_decode_mapping(const struct perf_record *record, struct perf_mapping *mapping) {
    struct cursor body = record->body;
    unsigned mode = record->header.misc & PERF_RECORD_MISC_CPUMODE_MASK;
    *mapping = (struct perf_mapping){
        .pid = cursor_u32(&body),
        .is_executable = !(record->header.misc & PERF_RECORD_MISC_MMAP_DATA),
        .is_in_kernel = mode == PERF_RECORD_MISC_KERNEL,
    };
    cursor_u32(&body);
    mapping->start = cursor_u64(&body);
    mapping->size = cursor_u64(&body);
    mapping->file_offset = cursor_u64(&body);
    if (record->header.type == PERF_RECORD_MMAP2) {
        struct cursor identity = cursor_split(&body, 3 * WORD);
        uint8_t size[4];
        if (record->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID && cursor_read(&identity, size, sizeof size))
            read_build_id(&identity, size[0], &mapping->build_id);
        else
            mapping->inode = word_at(identity, 1);
        cursor_take(&body, WORD); /* protection and flags */
    }
    mapping->path = cursor_string(&body);
    if (mapping->start + mapping->size < mapping->start)
        mapping->size = UINT64_MAX - mapping->start;
    return !body.overrun;
}

bool perf_decode_task(const struct perf_record *record, struct perf_task *task) {
    struct cursor body = record->body;
    bool is_name = record->header.type == PERF_RECORD_COMM;
    task->pid = cursor_u32(&body);
    task->parent_pid = is_name ? 0 : cursor_u32(&body);
    task->tid = cursor_u32(&body);
    task->parent_tid = is_name ? 0 : cursor_u32(&body);
    task->name = is_name ? cursor_string(&body) : "";
    return !body.overrun;
}

bool perf_next_build_id(struct cursor *entries, struct build_id *id, const char **path) {
    struct perf_event_header header;
    cursor_read(entries, &header, sizeof header);
    struct cursor body = cursor_split(entries, header.size - sizeof header);
    cursor_u32(&body); /* the machine */
    struct cursor bytes = cursor_split(&body, sizeof id->bytes);
    uint8_t size[4];
    cursor_read(&body, size, sizeof size);
    read_build_id(&bytes, header.misc & PERF_MISC_BUILD_ID_SIZE ? size[0] : sizeof id->bytes, id);
    *path = cursor_string(&body);
    return !body.overrun;
}
