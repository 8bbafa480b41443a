/* Reads the samples of one pack. */
#pragma once

#include "profile/catalog.h"
#include "profile/pack/pack_file.h"
#include "profile/pack/table_reader.h"

/* Warns if it cannot read them all. */
void sample_reader_visit(struct catalog *catalog, struct shared_places *places, const struct pack_file *file,
                         const struct sample_visitor *visitor);
