/* Reads a frame of HotSpot's interpreter in a copied stack. */
#pragma once

#include "profile/symbols/locations.h"
#include "profile/unwind/walk.h"

/* Replaces `location`, which is in the interpreter, with that of the frame's method if it can be told. Then moves
 * the walk to the caller; false if that cannot be done with certainty. */
bool interpreter_step(struct walk *walk, const struct unwind_rule *rule, struct locations *locations,
                      const struct location **location);
