/* The events "alloc" and "live", from an agent's allocations and survivors records. */
#pragma once

#include "profile/source/sampled_kinds.h"

extern const struct sampled_kind alloc_kind, live_kind;
