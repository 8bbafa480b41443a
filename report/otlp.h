/* OpenTelemetry profiles: a resource for each process, with a profile for each event. */
#pragma once

#include "report/otlp_resource.h"
#include "report/tally.h"

/* A zeroed struct is empty. */
struct otlp_request {
    struct buffer bytes;  /* the file, and the body of the request */
    size_t profile_count; /* 0 if no sample was chosen */
};

/* Fills an empty request with every event, unless the options name one. The labels are for each resource. */
bool otlp_encode(struct otlp_request *request, struct profile *profile, const struct report_options *options,
                 const struct otlp_pairs *labels, struct error *error);

static inline void otlp_request_deinit(struct otlp_request *request) {
    buffer_deinit(&request->bytes);
}
