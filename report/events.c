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
    const struct span_type *span; /* for a trace: of the span that it begins or ends, or NULL */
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
    return !strcmp(key, "size") || !strcmp(key, "location") || !strcmp(key, "line") || !strcmp(key, "timeout_ms") ||
           !strcmp(key, EVENT_VIRTUAL_THREAD);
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

static void begin_trace_entry(struct events_printer *printer) {
    buffer_append_text(&printer->line, printer->count || printer->line.size ? ",\n{" : "\n{");
}

/* The first name stands, so that main's track is not called DestroyJavaVM. */
static void name_track(struct events_printer *printer, const struct stored_event *event) {
    struct buffer *out = &printer->line;
    size_t known = printer->named_threads.entries.count;
    if (pool_add(&printer->named_threads, (uint32_t[]){event->pid, event->tid}, 2 * sizeof(uint32_t)) != known)
        return;
    begin_trace_entry(printer);
    buffer_printf(out,
                  "\"name\": \"thread_name\", \"ph\": \"M\", \"pid\": %" PRIu32 ", \"tid\": %" PRIu32
                  ", \"args\": {\"name\": ",
                  event->pid, event->tid);
    text_append_json(out, event->thread);
    buffer_append_text(out, "}}");
}

/* Spans on one thread's track must nest, and a carrier's would not. So a virtual thread's are "async" ones, which a
 * viewer pairs by their category and id. */
static const char *trace_phase(const struct stored_event *event, bool is_virtual) {
    if (!event->span)
        return "i";
    if (event->type == event->span->begin)
        return is_virtual ? "b" : "B";
    return is_virtual ? "e" : "E";
}

static void append_trace(struct events_printer *printer, const struct stored_event *event) {
    struct buffer *out = &printer->line;
    uint64_t virtual_thread = span_virtual_thread(event->arguments);
    if (!virtual_thread)
        name_track(printer, event);
    const char *name = event->span ? event->span->title : event_types[event->type].name;
    begin_trace_entry(printer);
    buffer_printf(
        out,
        "\"name\": \"%s\", \"ph\": \"%s\", \"ts\": %" PRIu64 ".%03" PRIu64 ", \"pid\": %" PRIu32 ", \"tid\": %" PRIu32,
        name, trace_phase(event, virtual_thread), event->time / 1000, event->time % 1000, event->pid, event->tid);
    if (virtual_thread && event->span)
        buffer_printf(out, ", \"cat\": \"%s\", \"id\": \"%" PRIu32 ".%" PRIu64 "\"", name, event->pid, virtual_thread);
    append_arguments(out, event->arguments);
}

static bool is_event(const struct sidecar_record *record) {
    return record->common.id == SIDECAR_EVENT && record->numbers[0] < EVENT_TYPE_COUNT;
}

/* Fills the set with the offsets of the ends that have no beginning, and of the beginnings that can have no end. */
static void find_unpaired(struct record_reader reader, struct map *offsets) {
    AUTO(span_pairing) struct span_pairing pairing = {0};
    struct sidecar_record record;
    struct error ignored; /* the printing reports it */
    while (sidecar_next(&reader, &record, &ignored) == RECORD_FOUND) {
        if (!is_event(&record) || !span_type_of_event(record.numbers[0]))
            continue;
        struct span_event event = {record.numbers[0], (uint32_t)record.numbers[1], record.common.offset, record.rest};
        struct span closed;
        enum span_step step = span_pairing_take(&pairing, &event, &closed);
        if (step == SPAN_NONE)
            must_insert(offsets, record.common.offset)->number = 1;
        else if (step == SPAN_BEGUN_ANEW)
            must_insert(offsets, closed.period.from)->number = 1;
    }
}

enum record_status events_print(struct events_printer *printer, const char *path, struct cursor sidecar,
                                struct error *error) {
    static void (*const appenders[])(struct events_printer *, const struct stored_event *) = {append_text, append_json,
                                                                                              append_trace};
    struct record_reader reader;
    struct sidecar_state state;
    if (!sidecar_reader_init(&reader, &state, path, sidecar, error))
        return RECORD_DAMAGED;
    AUTO(map) struct map unpaired = {0};
    if (printer->format == EVENTS_TRACE)
        find_unpaired(reader, &unpaired);
    struct sidecar_record record;
    enum record_status status;
    while ((status = sidecar_next(&reader, &record, error)) == RECORD_FOUND) {
        if (!is_event(&record))
            continue;
        struct stored_event event = {
            .type = (enum event_type)record.numbers[0],
            .time = record.common.timestamp,
            .pid = reader.header.pid,
            .tid = (uint32_t)record.numbers[1],
            .thread = record.texts[0],
            .arguments = record.rest,
        };
        if (!map_get(&unpaired, record.common.offset).number)
            event.span = span_type_of_event(event.type);
        buffer_clear(&printer->line);
        appenders[printer->format](printer, &event);
        must_succeed(!printer->line.failed);
        fwrite(printer->line.data, 1, printer->line.size, printer->out);
        printer->count++;
    }
    return status;
}
