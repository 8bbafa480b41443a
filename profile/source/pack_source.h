/* Packs as a source of samples, on one clock. */
#pragma once

#include "profile/pack/pack_file.h"
#include "profile/source/source.h"

/* Takes over the files, of which it needs the names and any held bytes. It borrows the other arguments. */
struct source *pack_source_create(struct catalog *catalog, const struct profile_options *options,
                                  struct pack_files files, struct error *error);
