/* Builds event records. The arguments are keys and values in readable form, so a reader needs no knowledge of the
 * event's type. */
#include "agent/watch/events.h"

#include <inttypes.h>
#include <sys/prctl.h>

#include "agent/jvmti_text.h"
#include "agent/log.h"
#include "agent/threads.h"
#include "agent/watch/describe.h"
#include "base/cleanup.h"
#include "base/text.h"
#include "format/records.h"

bool watch_event_name_thread(const struct watch *watch, JNIEnv *jni, jthread thread, struct buffer *name) {
    AUTO(jvmti_text) struct jvmti_text known = {watch->jvmti, NULL};
    if (jni)
        known.text = threads_java_name(watch->jvmti, jni, thread);
    char kernel_name[17] = "main"; /* which the JVM does not call it until it is up */
    if (!known.text && threads_current_id() != watch->main_thread)
        prctl(PR_GET_NAME, kernel_name);
    const char *text = known.text ? known.text : kernel_name;
    text_append_clean(name, text, strlen(text));
    return !watch->options.thread || text_matches(watch->options.thread, buffer_text(name));
}

struct watch_event watch_event_begin(struct watch *watch, enum event_type type, JNIEnv *jni, jthread thread) {
    if (!(watch->options.events & EVENT_BIT(type)))
        return (struct watch_event){0};
    struct watch_event event = {.jni = jni, .type = type};
    bool is_admitted = watch_event_name_thread(watch, jni, thread, &event.thread);
    if (!is_admitted)
        return event;
    event.watch = watch;
    record_begin(&event.record, SIDECAR_EVENT, agent_files_now(watch->files));
    buffer_append_varint(&event.record, type);
    buffer_append_varint(&event.record, threads_current_id());
    buffer_append_string(&event.record, buffer_text(&event.thread));
    event.arguments = event.record.size;
    return event;
}

void watch_event_send(struct watch_event *event) {
    struct watch *watch = event->watch;
    event->watch = NULL;
    struct buffer *record = &event->record;
    record_end(record, 0, 0);
    struct error error;
    if (agent_files_append_extra(watch->files, record, &error) == APPEND_LIMIT) {
        bool has_warned = atomic_exchange(&watch->has_warned_of_space, true);
        if (!has_warned)
            log_line("%s; no more events are stored", error.text);
    }
    if (!watch->options.logs || record->failed)
        return;
    AUTO(buffer) struct buffer line = {0};
    event_append_text(&line, event->type, buffer_text(&event->thread),
                      cursor_over(record->data + event->arguments, record->size - event->arguments));
    log_bare_line(&line);
}

void watch_event_deinit(struct watch_event *event) {
    buffer_deinit(&event->thread);
    buffer_deinit(&event->record);
}

void watch_event_add_text(struct watch_event *event, const char *key, const char *text) {
    buffer_append_string(&event->record, key);
    buffer_append_string(&event->record, text ? text : "?");
}

void watch_event_add_number(struct watch_event *event, const char *key, int64_t number) {
    buffer_printf(&event->record, "%s%c%" PRId64 "%c", key, 0, number, 0);
}

void watch_event_add_address(struct watch_event *event, const void *address) {
    buffer_printf(&event->record, "address%c0x%" PRIxPTR "%c", 0, (uintptr_t)address, 0);
}

void watch_event_add_class(struct watch_event *event, jclass class) {
    buffer_append_string(&event->record, "class");
    describe_class(&event->record, event->watch->jvmti, class);
    buffer_append_byte(&event->record, 0);
}

void watch_event_add_object(struct watch_event *event, const char *key, jobject object) {
    buffer_append_string(&event->record, key);
    describe_object(&event->record, event->watch->jvmti, event->jni, object);
    buffer_append_byte(&event->record, 0);
}

void watch_event_add_method(struct watch_event *event, const char *key, jmethodID method) {
    buffer_append_string(&event->record, key);
    describe_method(&event->record, event->watch->jvmti, event->jni, method, true);
    buffer_append_byte(&event->record, 0);
}

void watch_event_add_virtual_thread(struct watch_event *event, jthread thread) {
    if (!event->watch->is_live)
        return;
    uint64_t id = virtual_ids_read(&event->watch->virtual_ids, event->jni, thread);
    if (id)
        watch_event_add_number(event, EVENT_VIRTUAL_THREAD, (int64_t)id);
}

void watch_event_add_place(struct watch_event *event, jmethodID method, jlocation location) {
    watch_event_add_method(event, "method", method);
    watch_event_add_number(event, "location", location);
    uint32_t line = describe_line(event->watch->jvmti, method, location);
    if (line)
        watch_event_add_number(event, "line", line);
}
