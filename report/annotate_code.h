/* The instruction view: where the method's samples lie in each piece of compiled code that holds it. */
#pragma once

#include "report/annotate_costs.h"

/* Where the method has no instructions to show, it adds a warning to the profile that says why. */
bool annotate_code_append(struct buffer *out, const struct annotation *annotation, struct error *error);
