/* Where and how to send, from --endpoint and the OTEL_EXPORTER_OTLP_ variables. */
#pragma once

#include "capture/send/url.h"
#include "format/otlp_pairs.h"

/* A zeroed struct may be given to endpoint_deinit. */
struct endpoint {
    struct url url;
    struct otlp_pairs headers;
    char *certificate, *client_certificate, *client_key; /* paths; each may be NULL */
    uint64_t timeout;                                    /* of one request, in nanoseconds; 0 is none */
    bool compresses;
};

/* Whether a variable names an endpoint. There is no default. */
bool endpoint_is_in_environment(void);

/* `flag` is the value of --endpoint, or NULL for the variables' endpoint. Its secrets are overwritten, which takes them
 * off this process's command line. An error is one of usage. Call deinit after a failure too. */
bool endpoint_init(struct endpoint *endpoint, char *flag, struct error *error);
void endpoint_deinit(struct endpoint *endpoint);
