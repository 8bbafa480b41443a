/* One method's source with the cost of each line, and its hot instructions. */
#pragma once

#include <stdio.h>

#include "report/screen.h"
#include "report/tally.h"

struct annotate_options {
    const char *method;      /* as method_choice_make takes it */
    const char *source_path; /* as sources_add_path takes it; may be NULL */
    const char *output;      /* where the result goes, which must not be a source */
    bool has_instructions;
    struct screen screen;
};

bool annotate_write(FILE *out, struct profile *profile, const struct report_options *report,
                    const struct annotate_options *options, struct error *error);
