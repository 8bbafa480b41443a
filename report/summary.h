/* The few lines that end a recording: how many samples, how well they resolve, and the hottest methods. */
#pragma once

#include <stdio.h>

#include "profile/profile.h"

void summary_write(FILE *out, struct profile *profile);
