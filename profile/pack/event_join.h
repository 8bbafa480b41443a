/* Decides which events of a profile's packs count as one. */
#pragma once

#include "profile/catalog.h"
#include "profile/pack/pack_file.h"

/* Call it once, when the catalog has the events of all packs and none of their samples are counted. */
void event_join(struct catalog *catalog, const struct pack_files *files);
