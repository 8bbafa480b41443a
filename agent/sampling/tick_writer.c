/* Each clock is rounded before its difference is taken, so that no error adds up. */
#include "agent/sampling/tick_writer.h"

#define LONGEST_SILENCE SECOND /* so much of the last waits is lost if the JVM is killed */

void tick_writer_deinit(struct tick_writer *writer) {
    buffer_deinit(&writer->stretches);
    writer->last_written = 0;
}

/* A thread that ends reads its own clocks, which the sampler may read once more. */
static uint64_t advance(uint64_t *clock, uint64_t reading) {
    if (reading <= *clock)
        return 0;
    uint64_t microseconds = reading / MICROSECOND - *clock / MICROSECOND;
    *clock = reading;
    return microseconds;
}

/* A thread that has been woken seems to go on waiting until it gets a CPU. That time is taken back from the wait. */
static void reclaim_queue_time(struct stretch *stretch, uint64_t unchanged) {
    uint64_t busy = stretch->running + stretch->queued;
    if (busy > stretch->length)
        stretch->length += busy - stretch->length < unchanged ? busy - stretch->length : unchanged;
}

void tick_writer_add(struct tick_writer *writer, struct followed_thread *thread, struct thread_clocks clocks,
                     struct sighting sighting) {
    uint64_t unchanged = thread->sighting_time ? (thread->clocks.time - thread->sighting_time) / MICROSECOND : 0;
    struct stretch stretch = {.tid = thread->task.tid, .sighting = sighting};
    stretch.length = advance(&thread->clocks.time, clocks.time);
    stretch.running = advance(&thread->clocks.running, clocks.running);
    stretch.queued = advance(&thread->clocks.queued, clocks.queued);
    stretch.paused = advance(&thread->clocks.paused, clocks.paused);
    if (stretch.paused > stretch.length)
        stretch.paused = stretch.length;
    reclaim_queue_time(&stretch, unchanged);
    stretch.ago = thread->clocks.time;
    thread->sighting = sighting;
    thread->sighting_time = thread->clocks.time;
    buffer_append(&writer->stretches, &stretch, sizeof stretch);
}

void tick_writer_append(struct tick_writer *writer, const struct sample_log *log, bool is_needed, struct buffer *out) {
    uint64_t now = clock_now();
    if (!writer->stretches.size && !is_needed && now < writer->last_written + LONGEST_SILENCE)
        return;
    size_t offset = record_begin(out, SIDECAR_TICK, sample_log_now(log));
    buffer_append_varint(out, !writer->last_written);
    struct stretch *stretches = (struct stretch *)writer->stretches.data;
    for (size_t i = 0; i < writer->stretches.size / sizeof *stretches; i++) {
        stretches[i].ago = now / MICROSECOND - stretches[i].ago / MICROSECOND;
        sampling_append_stretch(out, &stretches[i]);
    }
    record_end(out, offset, 0);
    out->failed |= writer->stretches.failed;
    buffer_clear(&writer->stretches);
    writer->last_written = now;
}
