/* The keys are those of OpenTelemetry's semantic conventions. */
#include "report/otlp_resource.h"

#include <inttypes.h>

#include "base/cleanup.h"
#include "base/text.h"

static bool read_environment(struct otlp_pairs *labels, struct error *error) {
    const char *list = getenv("OTEL_RESOURCE_ATTRIBUTES");
    if (list && !otlp_pairs_set_list(labels, list, "OTEL_RESOURCE_ATTRIBUTES", error))
        return false;
    const char *given = getenv("OTEL_SERVICE_NAME");
    AUTO_FREE char *copy = must(strdup(given ? given : ""));
    const char *service = text_trim(copy);
    if (*service)
        otlp_pairs_set(labels, "service.name", service);
    return true;
}

bool otlp_resource_add_environment(struct otlp_pairs *labels, struct error *error) {
    AUTO(otlp_pairs) struct otlp_pairs given = *labels;
    *labels = (struct otlp_pairs){0};
    if (!read_environment(labels, error))
        return false;
    vector_for_each (label, &given) {
        otlp_pairs_set(labels, label->key, label->value);
    }
    return true;
}

static void describe(struct otlp_pairs *pairs, const struct profile *profile, const struct sample_process *process) {
    AUTO_FREE char *pid = must_format("%" PRIu32, process->id);
    otlp_pairs_set(pairs, "service.name", profile_text(profile, process->program));
    otlp_pairs_set(pairs, "process.pid", pid);
    otlp_pairs_set(pairs, "process.executable.name", profile_text(profile, process->name));
    otlp_pairs_set(pairs, "os.type", "linux");
    const char *label;
    for (size_t i = 0; (label = profile_process_label(profile, process->number, i)); i++)
        otlp_pairs_set_text(pairs, label);
}

/* A receiver may refuse the whole request for one text that is not UTF-8. */
static void set_clean(struct otlp_pairs *pairs, const struct otlp_pair *pair) {
    AUTO(buffer) struct buffer key = {0};
    AUTO(buffer) struct buffer value = {0};
    text_append_clean(&key, pair->key, strlen(pair->key));
    text_append_clean(&value, pair->value, strlen(pair->value));
    otlp_pairs_set(pairs, must_text(&key), must_text(&value));
}

static struct otlp_attribute as_attribute(const struct otlp_pair *pair) {
    bool is_number = !strcmp(pair->key, "process.pid") && !pair->value[strspn(pair->value, "0123456789")];
    if (is_number)
        return (struct otlp_attribute){.key = pair->key, .number = strtoull(pair->value, NULL, 10)};
    return (struct otlp_attribute){.key = pair->key, .text = pair->value};
}

void otlp_resource_write(struct otlp_writer *writer, const struct profile *profile,
                         const struct sample_process *process, const struct otlp_pairs *labels) {
    AUTO(otlp_pairs) struct otlp_pairs pairs = {0};
    describe(&pairs, profile, process);
    vector_for_each (label, labels) {
        set_clean(&pairs, label);
    }
    VECTOR(struct otlp_attribute) attributes = {0};
    vector_for_each (pair, &pairs) {
        if (*pair->value)
            vector_push(&attributes, as_attribute(pair));
    }
    otlp_end_resource(writer, attributes.items, attributes.count);
    free(attributes.items);
}
