/* Event names, and the line that stands for an event. */
#include "format/event_types.h"

#include "base/text.h"

#define EVENT_INFO(name, constant, capability, cost) {#name, cost},
const struct event_info event_types[EVENT_TYPE_COUNT] = {EVENT_TYPES(EVENT_INFO)};

static void append_pair(struct buffer *out, const char *key, const char *value) {
    buffer_append_byte(out, ' ');
    text_append_clean(out, key, strlen(key));
    buffer_append_byte(out, '=');
    if (!*value || strpbrk(value, " \"\\"))
        text_append_json(out, value);
    else
        text_append_clean(out, value, strlen(value));
}

void event_append_text(struct buffer *out, enum event_type type, const char *thread, struct cursor arguments) {
    buffer_append_text(out, event_types[type].name);
    append_pair(out, "thread", thread);
    while (cursor_left(&arguments)) {
        const char *key = cursor_string(&arguments);
        append_pair(out, key, cursor_string(&arguments));
    }
}
