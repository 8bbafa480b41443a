/* Prints a sidecar with a few of each record of the agent's own samples. */
#include <stdio.h>

#include "base/cleanup.h"
#include "format/allocations.h"
#include "format/sampling.h"
#include "format/sidecar.h"

enum { CLASS = 1, METHOD = 2, STACK = STACK_FIRST_STORED + 1, TID = 7 };

static void add_record(struct buffer *out, uint32_t id, uint64_t time, const void *payload, size_t size) {
    size_t offset = record_begin(out, id, time);
    buffer_append(out, payload, size);
    record_end(out, offset, 0);
}

static void add_samples(struct buffer *out, uint64_t time, enum activity activity) {
    size_t offset = record_begin(out, SIDECAR_TICK, time);
    buffer_append_varint(out, 0);
    sampling_append_stretch(out, &(struct stretch){TID, 1, 500, 100, 20, 30, {activity, STACK, CLASS}});
    record_end(out, offset, 0);
    offset = record_begin(out, SIDECAR_HOLDERS, time);
    sampling_append_holding(out, &(struct holding){CLASS, 2, TID, STACK});
    record_end(out, offset, 0);
    struct allocation object = {.time = time, .size = 24, .interval = 1024, .tid = TID, .stack = STACK, .class = CLASS};
    offset = record_begin(out, SIDECAR_ALLOCATIONS, time);
    allocations_append(out, &(uint64_t){time}, &object);
    record_end(out, offset, 0);
    offset = record_begin(out, SIDECAR_SURVIVORS, time);
    allocations_append_survivor(out, time,
                                &(struct survivor_entry){.news = SURVIVOR_KEPT, .id = activity, .allocation = object});
    record_end(out, offset, 0);
}

int main(void) {
    static const char class[] = "\1LA;\0A.java";
    static const char method[] = "\2\1run\0()V";
    static const uint8_t stacks[] = {STACK_FIRST_STORED, STACK_FIRST_STORED - STACK_EMPTY, METHOD, 10, 1, METHOD, 12};
    AUTO(buffer) struct buffer out = {0};
    struct jitdump_header header = {.magic = SIDECAR_MAGIC, .version = SIDECAR_VERSION, .pid = 1, .timestamp = 1};
    header.total_size = sizeof header + sizeof(struct sidecar_state);
    buffer_append(&out, &header, sizeof header);
    buffer_append(&out, &(struct sidecar_state){0}, sizeof(struct sidecar_state));
    sampling_append_settings(&out, 1, &(struct sampling_settings){{MILLISECOND, 1024, true, true}, 0});
    add_record(&out, SIDECAR_CLASS, 0, class, sizeof class);
    add_record(&out, SIDECAR_METHOD, 0, method, sizeof method);
    add_record(&out, SIDECAR_STACKS, 0, stacks, sizeof stacks);
    for (enum activity activity = 0; activity < ACTIVITY_COUNT; activity++)
        add_samples(&out, SECOND + activity * MILLISECOND, activity);
    add_samples(&out, 2 * SECOND, ACTIVITY_UNSEEN);
    return fwrite(out.data, 1, out.size, stdout) != out.size;
}
