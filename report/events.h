/* Prints the JVM events that sidecars hold. */
#pragma once

#include <stdio.h>

#include "base/pool.h"
#include "format/records.h"

enum events_format { EVENTS_TEXT, EVENTS_JSON, EVENTS_TRACE };

struct events_printer {
    FILE *out;
    enum events_format format;
    uint64_t count;
    struct pool named_threads; /* for a trace: each pid and tid that has been announced */
    struct buffer line;
};

void events_printer_init(struct events_printer *printer, FILE *out, enum events_format format);

/* Ends the output. */
void events_printer_deinit(struct events_printer *printer);

/* Returns RECORD_END, or sets the error; the events before a fault are printed. */
enum record_status events_print(struct events_printer *printer, const char *path, struct cursor sidecar,
                                struct error *error);
