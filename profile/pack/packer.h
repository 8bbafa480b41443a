/* Writes a profile as a pack. */
#pragma once

#include "profile/catalog.h"

/* Appends the whole file. The catalog is the profile's. */
void packer_append(struct buffer *out, struct profile *profile, const struct catalog *catalog,
                   const struct profile_packing *packing);
