/* Fields that are not known are passed over, as later versions may add some. */
#include "format/otlp_response.h"

#include "format/protobuf.h"

enum { RESPONSE_PARTIAL_SUCCESS = 1 };
enum { PARTIAL_REJECTED = 1, PARTIAL_MESSAGE };
enum { STATUS_MESSAGE = 2 };

static bool read_partial_success(struct cursor message, struct otlp_response *response) {
    for (struct protobuf_field field; protobuf_next_field(&message, &field);) {
        if (field.number == PARTIAL_REJECTED)
            response->rejected_profiles = field.value;
        else if (field.number == PARTIAL_MESSAGE)
            response->message = field.bytes;
    }
    return !message.overrun && response->rejected_profiles <= INT64_MAX;
}

bool otlp_response_read_success(struct cursor body, struct otlp_response *response) {
    *response = (struct otlp_response){.message = cursor_over(NULL, 0)};
    for (struct protobuf_field field; protobuf_next_field(&body, &field);)
        if (field.number == RESPONSE_PARTIAL_SUCCESS && !read_partial_success(field.bytes, response))
            return false;
    return !body.overrun;
}

bool otlp_response_read_failure(struct cursor body, struct otlp_response *response) {
    *response = (struct otlp_response){.message = cursor_over(NULL, 0)};
    for (struct protobuf_field field; protobuf_next_field(&body, &field);)
        if (field.number == STATUS_MESSAGE)
            response->message = field.bytes;
    return !body.overrun;
}
