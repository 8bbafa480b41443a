/* The keys are those of OpenTelemetry's semantic conventions. */
#include "capture/monitor/labels.h"

#include <ctype.h>
#include <sys/utsname.h>

#include "base/cleanup.h"
#include "capture/jvm/identity.h"
#include "format/main_name.h"

enum { LONGEST_TITLE = 60 };

/* It goes into a file's name, which must need no quotes in a shell. A long one loses its start, the packages. */
static void append_title(struct buffer *notes, const struct census_entry *entry) {
    const char *name = main_name_short(entry->name);
    size_t length = strlen(name);
    for (const char *at = name + (length > LONGEST_TITLE ? length - LONGEST_TITLE : 0); *at; at++)
        buffer_append_byte(notes, isalnum((uint8_t)*at) || strchr(".-", *at) ? (uint8_t)*at : '_');
    buffer_printf(notes, "-%d", entry->jvm.pid);
    buffer_append_byte(notes, 0);
}

static void set_if_known(struct otlp_pairs *labels, const char *key, const char *value) {
    if (*value)
        otlp_pairs_set(labels, key, value);
}

static void describe(struct otlp_pairs *labels, const struct jvm *jvm) {
    struct identity identity;
    identity_init(&identity, jvm);
    struct utsname system;
    uname(&system);
    struct tm fields;
    char start[32];
    strftime(start, sizeof start, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&identity.start, &fields));
    set_if_known(labels, "host.name", system.nodename);
    set_if_known(labels, "service.name", identity.service);
    set_if_known(labels, "container.id", identity.container);
    set_if_known(labels, "k8s.pod.uid", identity.pod);
    set_if_known(labels, "process.owner", identity.user);
    set_if_known(labels, "process.creation.time", start);
    set_if_known(labels, "process.runtime.version", identity.version);
}

void labels_append_notes(struct buffer *notes, const struct census_entry *entry,
                         const struct monitor_options *options) {
    append_title(notes, entry);
    buffer_append(notes, options->events->names.data, options->events->names.size);
    buffer_append_byte(notes, 0);
    AUTO(otlp_pairs) struct otlp_pairs labels = {0};
    describe(&labels, &entry->jvm);
    vector_for_each (label, &options->labels) {
        otlp_pairs_set(&labels, label->key, label->value);
    }
    vector_for_each (label, &labels) {
        buffer_printf(notes, "%s=%s", label->key, label->value);
        buffer_append_byte(notes, 0);
    }
    must_succeed(!notes->failed);
}
