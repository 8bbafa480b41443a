/* Makes one HTTP request with the curl program. */
#pragma once

#include "base/cursor.h"
#include "capture/send/endpoint.h"

/* A zeroed struct is empty. */
struct curl_result {
    unsigned code;           /* curl's number for its failure, or 0 if it named none */
    struct buffer complaint; /* its words for that */
    struct buffer head, body;
    bool has_finished; /* curl was not killed */
    bool is_too_long;  /* the answer was cut off for its size */
};

/* Fails if curl is not installed. */
bool curl_check(struct error *error);

/* Posts a protobuf message, and fills an empty result. Fails only for a cause on this machine, such as a lack of
 * descriptors. curl ends if this process does. */
bool curl_post(const struct endpoint *endpoint, struct cursor message, struct curl_result *result, struct error *error);
void curl_result_deinit(struct curl_result *result);
