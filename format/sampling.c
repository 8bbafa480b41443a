/* Encodes and decodes the records of waits and pauses. */
#include "format/sampling.h"

#include "format/sidecar.h"

enum { EXTRA_HOLDERS = 1 << 0, EXTRA_SURVIVORS = 1 << 1 };

#define LONGEST_TIME (UINT64_C(1) << 48) /* microseconds; sums of a few fit as nanoseconds */

static uint64_t shorter(uint64_t interval, uint64_t other) {
    return !interval || (other && other < interval) ? other : interval;
}

void sampling_wishes_merge(struct sampling_wishes *wishes, const struct sampling_wishes *others) {
    wishes->wall_interval = shorter(wishes->wall_interval, others->wall_interval);
    wishes->alloc_interval = shorter(wishes->alloc_interval, others->alloc_interval);
    wishes->has_holders |= others->has_holders;
    wishes->has_survivors |= others->has_survivors;
    wishes->keeps_thread |= others->keeps_thread;
}

void sampling_append_settings(struct buffer *out, uint64_t time, const struct sampling_settings *settings) {
    const struct sampling_wishes *wishes = &settings->wishes;
    size_t offset = record_begin(out, SIDECAR_SAMPLING, time);
    buffer_append_varint(out, wishes->wall_interval);
    buffer_append_varint(out, wishes->alloc_interval);
    buffer_append_varint(out,
                         (wishes->has_holders ? EXTRA_HOLDERS : 0) | (wishes->has_survivors ? EXTRA_SURVIVORS : 0));
    buffer_append_varint(out, settings->lacks);
    record_end(out, offset, 0);
}

struct sampling_settings sampling_settings_of(const uint64_t numbers[4]) {
    return (struct sampling_settings){
        .wishes = {numbers[0], numbers[1], numbers[2] & EXTRA_HOLDERS, numbers[2] & EXTRA_SURVIVORS, false},
        .lacks = (unsigned)numbers[3]};
}

void sampling_append_notice(struct buffer *out, uint64_t time, enum sampling_notice kind, uint64_t value) {
    size_t offset = record_begin(out, SIDECAR_NOTICE, time);
    buffer_append_varint(out, kind);
    buffer_append_varint(out, value);
    record_end(out, offset, 0);
}

void sampling_append_stretch(struct buffer *out, const struct stretch *stretch) {
    buffer_append_varint(out, stretch->tid);
    buffer_append_varint(out, stretch->ago);
    buffer_append_varint(out, stretch->length);
    buffer_append_varint(out, stretch->running);
    buffer_append_varint(out, stretch->queued);
    buffer_append_varint(out, stretch->paused);
    buffer_append_varint(out, stretch->sighting.activity);
    if (sighting_is_wait(&stretch->sighting))
        buffer_append_varint(out, stretch->sighting.stack);
    if (stretch->sighting.activity == ACTIVITY_LOCKED_OUT)
        buffer_append_varint(out, stretch->sighting.lock_class);
}

static uint64_t read_up_to(struct cursor *rest, uint64_t most) {
    uint64_t value = cursor_varint(rest);
    if (value <= most)
        return value;
    cursor_fail(rest);
    return 0;
}

static uint32_t read_number(struct cursor *rest) {
    return (uint32_t)read_up_to(rest, UINT32_MAX);
}

bool sampling_next_stretch(struct cursor *rest, struct stretch *stretch) {
    if (!cursor_left(rest))
        return false;
    *stretch = (struct stretch){.tid = read_number(rest)};
    stretch->ago = read_up_to(rest, LONGEST_TIME);
    stretch->length = read_up_to(rest, LONGEST_TIME);
    stretch->running = read_up_to(rest, LONGEST_TIME);
    stretch->queued = read_up_to(rest, LONGEST_TIME);
    stretch->paused = read_up_to(rest, stretch->length);
    stretch->sighting.activity = (enum activity)read_up_to(rest, ACTIVITY_COUNT - 1);
    if (sighting_is_wait(&stretch->sighting))
        stretch->sighting.stack = read_number(rest);
    if (stretch->sighting.activity == ACTIVITY_LOCKED_OUT)
        stretch->sighting.lock_class = read_number(rest);
    return !rest->overrun;
}

void sampling_append_holding(struct buffer *out, const struct holding *holding) {
    buffer_append_varint(out, holding->lock_class);
    buffer_append_varint(out, holding->waiter_count);
    buffer_append_varint(out, holding->tid);
    buffer_append_varint(out, holding->stack);
}

bool sampling_next_holding(struct cursor *rest, struct holding *holding) {
    if (!cursor_left(rest))
        return false;
    holding->lock_class = read_number(rest);
    holding->waiter_count = read_number(rest);
    holding->tid = read_number(rest);
    holding->stack = read_number(rest);
    return !rest->overrun;
}

void sampling_append_pause(struct buffer *out, uint64_t *end, struct period pause) {
    buffer_append_varint(out, pause.from - *end);
    buffer_append_varint(out, pause.until - pause.from);
    *end = pause.until;
}

bool sampling_next_pause(struct cursor *rest, uint64_t *end, struct period *pause) {
    if (!cursor_left(rest))
        return false;
    pause->from = *end + read_up_to(rest, UINT64_MAX - *end);
    pause->until = pause->from + read_up_to(rest, UINT64_MAX - pause->from);
    *end = pause->until;
    return !rest->overrun;
}
