/* What a JVM's packs are called, and what they say of it. */
#pragma once

#include "capture/jvm/census.h"
#include "capture/monitor/options.h"

/* Appends the notes for its workspace. */
void labels_append_notes(struct buffer *notes, const struct census_entry *entry, const struct monitor_options *options);
