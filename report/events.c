/* Text, JSON lines, and Chrome's trace format, which Perfetto opens. */
#include "report/events.h"

#include <inttypes.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "format/event_types.h"
#include "format/sidecar_reader.h"
#include "format/spans.h"

struct stored_event {
    enum event_type type;
    uint64_t time;
    uint32_t pid, tid;
    const char *thread;
    struct cursor arguments;
};

void events_printer_init(struct events_printer *printer, FILE *out, enum events_format format) {
    *printer = (struct events_printer){.out = out, .format = format};
    if (format == EVENTS_TRACE)
        fputs("{\"traceEvents\": [", out);
}

void events_printer_deinit(struct events_printer *printer) {
    if (printer->format == EVENTS_TRACE)
        fputs("\n]}\n", printer->out);
    pool_deinit(&printer->named_threads);
    buffer_deinit(&printer->line);
}

static bool is_numeric(const char *key) {
    return !strcmp(key, "size") || !strcmp(key, "location") || !strcmp(key, "line") || !strcmp(key, "timeout_ms");
}

static void append_arguments(struct buffer *out, struct cursor arguments) {
    buffer_append_text(out, ", \"args\": {");
    for (bool is_first = true; cursor_left(&arguments); is_first = false) {
        const char *key = cursor_string(&arguments), *value = cursor_string(&arguments);
        buffer_append_text(out, is_first ? "" : ", ");
        text_append_json(out, key);
        buffer_append_text(out, ": ");
        if (is_numeric(key))
            buffer_printf(out, "%lld", strtoll(value, NULL, 10));
        else
            text_append_json(out, value);
    }
    buffer_append_text(out, "}}");
}

static void append_text(struct events_printer *printer, const struct stored_event *event) {
    buffer_printf(&printer->line, "%" PRIu64 ".%09" PRIu64 " %" PRIu32 "/%" PRIu32 " ", event->time / 1000000000,
                  event->time % 1000000000, event->pid, event->tid);
    event_append_text(&printer->line, event->type, event->thread, event->arguments);
    buffer_append_byte(&printer->line, '\n');
}

static void append_json(struct events_printer *printer, const struct stored_event *event) {
    struct buffer *out = &printer->line;
    buffer_printf(
        out, "{\"event\": \"%s\", \"time_ns\": %" PRIu64 ", \"pid\": %" PRIu32 ", \"tid\": %" PRIu32 ", \"thread\": ",
        event_types[event->type].name, event->time, event->pid, event->tid);
    text_append_json(out, event->thread);
    append_arguments(out, event->arguments);
    buffer_append_byte(out, '\n');
}

static void append_trace(struct events_printer *printer, const struct stored_event *event) {
    struct buffer *out = &printer->line;
    /* The first name stands, so that main's track is not called DestroyJavaVM. */
    size_t known = printer->named_threads.entries.count;
    if (pool_add(&printer->named_threads, (uint32_t[]){event->pid, event->tid}, 2 * sizeof(uint32_t)) == known) {
        buffer_printf(out,
                      "%s\n{\"name\": \"thread_name\", \"ph\": \"M\", \"pid\": %" PRIu32 ", \"tid\": %" PRIu32
                      ", \"args\": {\"name\": ",
                      known ? "," : "", event->pid, event->tid);
        text_append_json(out, event->thread);
        buffer_append_text(out, "}}");
    }
    const struct span_type *span = span_type_of_event(event->type);
    const char *phase = !span ? "i" : event->type == span->begin ? "B" : "E";
    buffer_printf(out,
                  ",\n{\"name\": \"%s\", \"ph\": \"%s\", \"ts\": %" PRIu64 ".%03" PRIu64 ", \"pid\": %" PRIu32
                  ", \"tid\": %" PRIu32,
                  span ? span->title : event_types[event->type].name, phase, event->time / 1000, event->time % 1000,
                  event->pid, event->tid);
    append_arguments(out, event->arguments);
}

enum record_status events_print(struct events_printer *printer, const char *path, struct cursor sidecar,
                                struct error *error) {
    static void (*const appenders[])(struct events_printer *, const struct stored_event *) = {append_text, append_json,
                                                                                              append_trace};
    struct record_reader reader;
    struct sidecar_state state;
    if (!sidecar_reader_init(&reader, &state, path, sidecar, error))
        return RECORD_DAMAGED;
    struct sidecar_record record;
    enum record_status status;
    while ((status = sidecar_next(&reader, &record, error)) == RECORD_FOUND) {
        if (record.common.id != SIDECAR_EVENT || record.numbers[0] >= EVENT_TYPE_COUNT)
            continue;
        buffer_clear(&printer->line);
        appenders[printer->format](printer,
                                   &(struct stored_event){(enum event_type)record.numbers[0], record.common.timestamp,
                                                          reader.header.pid, (uint32_t)record.numbers[1],
                                                          record.texts[0], record.rest});
        must_succeed(!printer->line.failed);
        fwrite(printer->line.data, 1, printer->line.size, printer->out);
        printer->count++;
    }
    return status;
}
