/* Reads the bodies with which a receiver answers a request to export profiles. */
#pragma once

#include "base/cursor.h"

struct otlp_response {
    uint64_t rejected_profiles;
    struct cursor message; /* points into the body; may be empty, and may hold any bytes */
};

/* An ExportProfilesServiceResponse, which comes with a success. False if it is malformed. */
bool otlp_response_read_success(struct cursor body, struct otlp_response *response);

/* A google.rpc.Status, which comes with a failure. False if it is malformed. */
bool otlp_response_read_failure(struct cursor body, struct otlp_response *response);
