/* The file in which a running JVM publishes its counters; format/counters.h decodes it. */
#pragma once

#include "capture/jvm/jvm.h"

/* Replaces the buffer's contents with a copy. False if the JVM has none that may be read. */
bool counters_file_read(const struct jvm *jvm, struct buffer *out);
