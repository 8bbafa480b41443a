/* Takes out of generated classes' and methods' names what changes from run to run, so that two runs compare. */
#pragma once

#include "base/buffer.h"

/* The buffer holds a frame's name as people read it, with or without parameters. */
void stable_names_apply(struct buffer *name);
