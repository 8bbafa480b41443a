/* A chunk is a header, the events, their constants and the metadata, and starts when the one before it ends. A tick
 * means the same in all of them, as the JDK's reader dates every event by the first chunk's header. */
#include "format/jfr_writer.h"

#include <endian.h>

#include "format/jfr_wire.h"

enum { HEADER_SIZE = 68, VERSION = 2 << 16, HAS_SHORT_NUMBERS = 1 };

#define UNKNOWN_TIME (UINT64_C(1) << 63) /* Long.MIN_VALUE, which readers show as "N/A" */
#define UNKNOWN_COLLECTION UINT32_MAX    /* HotSpot's own id for that */

static long zone_offset_at(uint64_t nanoseconds) {
    time_t seconds = (time_t)(nanoseconds / SECOND);
    struct tm local;
    return localtime_r(&seconds, &local) ? local.tm_gmtoff : 0;
}

void jfr_writer_init(struct jfr_writer *writer, FILE *out, struct jfr_constants *constants, uint64_t start_ns,
                     size_t chunk_limit) {
    *writer = (struct jfr_writer){.out = out, .constants = constants, .start_ns = start_ns, .chunk_limit = chunk_limit};
    jfr_types_put_metadata(&writer->metadata, zone_offset_at(start_ns));
    must_succeed(!writer->metadata.failed);
}

void jfr_writer_deinit(struct jfr_writer *writer) {
    free(writer->wall_rests.items);
    buffer_deinit(&writer->metadata);
    buffer_deinit(&writer->chunk);
    buffer_deinit(&writer->event);
}

/* A chunk lasts at least a tick, because Mission Control skips one that starts when another does. */
static bool end_chunk(struct jfr_writer *writer, uint64_t end, struct error *error) {
    if (end <= writer->chunk_start)
        end = writer->chunk_start + 1;
    struct buffer *chunk = &writer->chunk;
    uint64_t constants_offset = HEADER_SIZE + chunk->size;
    jfr_constants_put_checkpoint(writer->constants, chunk, writer->chunk_start);
    uint64_t metadata_offset = HEADER_SIZE + chunk->size;
    buffer_append(chunk, writer->metadata.data, writer->metadata.size);
    must_succeed(!chunk->failed);
    struct {
        char magic[4];
        uint32_t version;
        uint64_t size, constants_offset, metadata_offset, start_ns, duration_ns, start_ticks, ticks_per_second;
        uint32_t features;
    } header = {
        .magic = "FLR",
        .version = htobe32(VERSION),
        .size = htobe64(HEADER_SIZE + chunk->size),
        .constants_offset = htobe64(constants_offset),
        .metadata_offset = htobe64(metadata_offset),
        .start_ns = htobe64(writer->start_ns + writer->chunk_start),
        .duration_ns = htobe64(end - writer->chunk_start),
        .start_ticks = htobe64(writer->chunk_start),
        .ticks_per_second = htobe64(SECOND),
        .features = htobe32(HAS_SHORT_NUMBERS),
    };
    if (!fwrite(&header, HEADER_SIZE, 1, writer->out) || !fwrite(chunk->data, chunk->size, 1, writer->out))
        return error_system(error, "cannot write the JFR file");
    buffer_clear(chunk);
    writer->chunk_start = end;
    return true;
}

void jfr_writer_add_setting(struct jfr_writer *writer, enum jfr_type type, const char *name, const char *value) {
    struct buffer *out = &writer->event;
    jfr_put_number(out, JFR_ACTIVE_SETTING);
    jfr_put_number(out, writer->chunk_start);
    jfr_put_number(out, type);
    jfr_put_string(out, name);
    jfr_put_string(out, value);
    jfr_put_event(&writer->chunk, out);
}

/* What is left over goes to the thread's next event, so that short ones are neither lost nor overrated. */
static uint64_t count_wall_samples(struct jfr_writer *writer, const struct jfr_event *event) {
    uint64_t *rest = vector_at(&writer->wall_rests, event->thread);
    *rest += event->amount;
    uint64_t count = *rest / JFR_WALL_INTERVAL;
    if (count > INT32_MAX)
        count = INT32_MAX;
    *rest -= count * JFR_WALL_INTERVAL;
    return count;
}

static bool has_duration(enum jfr_type type) {
    return type == JFR_MONITOR_ENTER || type == JFR_THREAD_PARK || type == JFR_GC_PAUSE;
}

/* Those after the stack. The order is that of jfr_types.c. */
static void put_own_fields(struct jfr_writer *writer, const struct jfr_event *event) {
    struct buffer *out = &writer->event;
    switch (event->type) {
    case JFR_EXECUTION_SAMPLE:
        jfr_put_number(out, event->state);
        break;
    case JFR_WALL_CLOCK_SAMPLE:
        jfr_put_number(out, event->state);
        jfr_put_number(out, count_wall_samples(writer, event));
        jfr_put_number(out, event->amount);
        break;
    case JFR_MONITOR_ENTER:
        jfr_constants_put_reference(writer->constants, out, JFR_CLASS, event->class);
        jfr_put_number(out, 0); /* the owner before */
        jfr_put_number(out, 0); /* the address */
        break;
    case JFR_THREAD_PARK:
        jfr_constants_put_reference(writer->constants, out, JFR_CLASS, event->class);
        jfr_put_number(out, UNKNOWN_TIME);
        jfr_put_number(out, UNKNOWN_TIME);
        jfr_put_number(out, 0); /* the address */
        break;
    case JFR_ALLOCATION_SAMPLE:
        jfr_constants_put_reference(writer->constants, out, JFR_CLASS, event->class);
        jfr_put_number(out, event->amount);
        break;
    case JFR_LIVE_OBJECT:
        jfr_constants_put_reference(writer->constants, out, JFR_CLASS, event->class);
        jfr_put_number(out, event->amount);
        jfr_put_number(out, event->ticks);
        break;
    default:
        jfr_put_number(out, UNKNOWN_COLLECTION);
        jfr_put_string(out, jfr_constants_text(writer->constants, event->name));
    }
}

static void put_event(struct jfr_writer *writer, const struct jfr_event *event) {
    struct buffer *out = &writer->event;
    jfr_put_number(out, event->type);
    jfr_put_number(out, event->ticks);
    if (has_duration(event->type))
        jfr_put_number(out, event->amount);
    if (event->type != JFR_GC_PAUSE) {
        jfr_constants_put_reference(writer->constants, out, JFR_THREAD, event->thread);
        jfr_constants_put_reference(writer->constants, out, JFR_STACK_TRACE, event->stack);
    }
    put_own_fields(writer, event);
    jfr_put_event(&writer->chunk, out);
}

bool jfr_writer_add(struct jfr_writer *writer, const struct jfr_event *event, struct error *error) {
    bool is_full = writer->chunk.size + writer->constants->chunk_size >= writer->chunk_limit;
    if (is_full && !end_chunk(writer, event->ticks, error))
        return false;
    put_event(writer, event);
    uint64_t end = event->ticks + (has_duration(event->type) ? event->amount : 0);
    if (end > writer->end)
        writer->end = end;
    return true;
}

/* Some readers leave out an event that is not before its chunk's end. */
bool jfr_writer_finish(struct jfr_writer *writer, struct error *error) {
    return end_chunk(writer, writer->end + 1, error);
}
