/* Reads the samples of one pack. */
#pragma once

#include "profile/pack/outlines.h"
#include "profile/pack/table_reader.h"

/* Warns if it cannot read them all. */
void sample_reader_visit(const struct outlines *outlines, struct shared_places *places, const struct pack_file *file,
                         const struct sample_visitor *visitor);
