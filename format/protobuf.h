/* The wire format of Protocol Buffers. For the tool alone. */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"

enum protobuf_type { PROTOBUF_VARINT = 0, PROTOBUF_FIXED64 = 1, PROTOBUF_BYTES = 2, PROTOBUF_FIXED32 = 5 };

struct protobuf_field {
    uint64_t number;
    enum protobuf_type type;
    uint64_t value;      /* 0 for PROTOBUF_BYTES */
    struct cursor bytes; /* empty for the other types */
};

void protobuf_put_number(struct buffer *out, unsigned field, uint64_t value);
void protobuf_put_fixed64(struct buffer *out, unsigned field, uint64_t value);
void protobuf_put_bytes(struct buffer *out, unsigned field, const void *data, size_t size);
void protobuf_put_text(struct buffer *out, unsigned field, const char *text);

/* For a message or a packed list. Empties `inner`. */
void protobuf_put_message(struct buffer *out, unsigned field, struct buffer *inner);

/* A message whose fields 1 and 2 are these numbers. */
void protobuf_put_pair(struct buffer *out, unsigned field, uint64_t first, uint64_t second);

/* False at the end of the message, and at a malformed field, which leaves the cursor overrun. */
bool protobuf_next_field(struct cursor *message, struct protobuf_field *field);
