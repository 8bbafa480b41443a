/* The samples that the flags choose, as a pack. */
#pragma once

#include <stdio.h>

#include "report/selection.h"

/* With no event in the options it takes all. */
bool pack_write(FILE *out, struct profile *profile, const struct selection_options *options, struct error *error);
