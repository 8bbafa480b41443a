/* Builds a sample's stack from what perf recorded. */
#pragma once

#include "profile/profile.h"

/* Fills in the stack, and notes in the process what was missing. */
void stacks_resolve(struct profile *profile, struct profile_sample *sample);

/* How many addresses a call chain has, without its marks. */
uint64_t stacks_chain_depth(struct cursor chain);
