/* Makes what a receiver or curl said fit to print. */
#pragma once

#include "base/cursor.h"
#include "capture/send/endpoint.h"

/* Appends the start of the text as one clean line, with "***" where it repeats a header's value, the credentials or the
 * query. */
void secrets_append_without(struct buffer *out, struct cursor text, const struct endpoint *endpoint);
