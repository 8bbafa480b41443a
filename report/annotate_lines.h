/* The source view: each overload's lines, with their costs. */
#pragma once

#include "report/annotate_costs.h"
#include "report/sources.h"

/* It looks for the files in `sources`, and adds a warning to the profile for each that is missing or doubtful. */
void annotate_lines_append(struct buffer *out, const struct annotation *annotation, struct sources *sources);
