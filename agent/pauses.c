/* JVMTI tells of the collector's pauses as they begin and end, and HotSpot counts all others once they are over. */
#include "agent/pauses.h"

#include "base/cleanup.h"
#include "format/counters.h"
#include "format/sampling.h"

enum { LARGEST_RECORD = 32 << 10 };

void pauses_init(struct pauses *pauses, struct agent_files *files) {
    *pauses = (struct pauses){.files = files, .lock = PTHREAD_MUTEX_INITIALIZER};
}

void pauses_deinit(struct pauses *pauses) {
    buffer_deinit(&pauses->record);
}

void pauses_listen(jvmtiEnv *jvmti) {
    if ((*jvmti)->AddCapabilities(jvmti, &(jvmtiCapabilities){.can_generate_garbage_collection_events = 1}))
        return;
    /* The end first, so that none that begins goes on for ever. */
    (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_GARBAGE_COLLECTION_FINISH, NULL);
    (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_GARBAGE_COLLECTION_START, NULL);
}

void pauses_begin(struct pauses *pauses) {
    pauses->count++;
    SCOPE_LOCK(&pauses->lock);
    pauses->began = clock_now();
    pauses->date = agent_files_now(pauses->files);
}

/* True if the record is full. */
static bool note_end(struct pauses *pauses) {
    SCOPE_LOCK(&pauses->lock);
    if (!pauses->began)
        return false;
    pauses->total += clock_now() - pauses->began;
    pauses->began = 0;
    if (!pauses->record.size) {
        record_begin(&pauses->record, SIDECAR_PAUSES, pauses->date);
        pauses->record_end = pauses->date;
    }
    struct period pause = {pauses->date, agent_files_now(pauses->files)};
    sampling_append_pause(&pauses->record, &pauses->record_end, pause);
    pauses->has_unwritten = true;
    return pauses->record.size >= LARGEST_RECORD;
}

void pauses_end(struct pauses *pauses) {
    if (note_end(pauses))
        pauses_flush(pauses);
}

static struct buffer take_record(struct pauses *pauses) {
    SCOPE_LOCK(&pauses->lock);
    struct buffer record = pauses->record;
    pauses->record = (struct buffer){0};
    pauses->has_unwritten = false;
    return record;
}

void pauses_flush(struct pauses *pauses) {
    if (!pauses->has_unwritten)
        return;
    AUTO(buffer) struct buffer record = take_record(pauses);
    if (!record.size)
        return;
    record_end(&record, 0, 0);
    struct error ignored; /* the code log says what is wrong with the files */
    agent_files_append_extra(pauses->files, &record, &ignored);
}

/* HotSpot adds to this counter when a safepoint ends. Its unit is a tick of the JVM's clock, on Linux a nanosecond. */
bool pauses_count_safepoints(struct pauses *pauses, const struct vm *vm) {
    if (!pauses->safepoint_time)
        pauses->safepoint_time = counters_find_number(vm_counters(vm), "sun.rt.safepointTime");
    return pauses->safepoint_time != NULL;
}

uint64_t pauses_clock(struct pauses *pauses) {
    const volatile uint64_t *safepoint_time = pauses->safepoint_time;
    SCOPE_LOCK(&pauses->lock);
    uint64_t reading = safepoint_time ? *safepoint_time : pauses->total;
    if (pauses->began)
        reading += clock_now() - pauses->began;
    /* For a moment after the collector's part of a safepoint, that is in neither. */
    if (reading > pauses->last_reading)
        pauses->last_reading = reading;
    return pauses->last_reading;
}

uint64_t pauses_collector_clock(struct pauses *pauses) {
    SCOPE_LOCK(&pauses->lock);
    return pauses->total;
}

bool pauses_is_collecting(struct pauses *pauses) {
    SCOPE_LOCK(&pauses->lock);
    return pauses->began;
}
