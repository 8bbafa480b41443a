/* The attributes by which OpenTelemetry knows a process. */
#pragma once

#include "format/otlp_pairs.h"
#include "format/otlp_writer.h"
#include "profile/profile.h"

/* Adds the labels of OTEL_SERVICE_NAME and OTEL_RESOURCE_ATTRIBUTES, under the keys that have none yet. An error is one
 * of usage. */
bool otlp_resource_add_environment(struct otlp_pairs *labels, struct error *error);

/* Ends the writer's resource. The labels replace what the profile says under the same keys; an empty one removes it. */
void otlp_resource_write(struct otlp_writer *writer, const struct profile *profile,
                         const struct sample_process *process, const struct otlp_pairs *labels);
