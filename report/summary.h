/* The lines that end a recording: how well its samples resolve, the first rows for each event, and its JVMs. */
#pragma once

#include <stdio.h>

#include "profile/profile.h"
#include "report/screen.h"

void summary_write(FILE *out, struct profile *profile, const struct screen *screen);
