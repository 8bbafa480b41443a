/* The few lines that end a recording: how many samples perf took and how well they resolve, the total of each of the
 * agent's events, and the heaviest methods of each. */
#pragma once

#include <stdio.h>

#include "profile/profile.h"

void summary_write(FILE *out, struct profile *profile);
