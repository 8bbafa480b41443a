/* The status and the headers of an HTTP response. */
#pragma once

#include <time.h>

#include "base/cursor.h"

struct http_head {
    unsigned status;      /* 0 if there is no final response */
    bool is_protobuf;     /* by its Content-Type */
    uint64_t retry_after; /* in nanoseconds, and at most a day; 0 if it asks for no wait */
};

/* Reads the last of the heads that "curl --dump-header" wrote. A date in Retry-After counts from the response's own
 * Date, so that the clocks need not agree, or else from `now`. */
struct http_head http_head_read(struct cursor text, time_t now);
