/* Finds what a profile's inputs are: one recording, or packs. Among several inputs, a recording counts as its pack. */
#pragma once

#include "base/input.h"
#include "base/pool.h"
#include "profile/pack/pack_file.h"
#include "profile/profile.h"

/* A zeroed struct may be given to inputs_deinit. */
struct inputs {
    struct pack_files packs; /* none if there is one recording */
    struct input recording;  /* zeroed if that is a folder */
    struct pool other_files; /* the paths that were read for recordings among several inputs */
    struct map seen;         /* by the identity of a file */
};

/* Call deinit after a failure too. */
bool inputs_init(struct inputs *inputs, const struct profile_options *options, struct error *error);
void inputs_deinit(struct inputs *inputs);
