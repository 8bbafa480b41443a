/* A source of samples. It enters what it has into the profile's catalog when it is opened, and later yields the
 * samples, as often as it is asked. */
#pragma once

#include "profile/catalog.h"

/* The first member of each source's own struct. */
struct source {
    const struct source_type *type;
};

struct source_type {
    void (*visit)(struct source *source, const struct sample_visitor *visitor);
    void (*destroy)(struct source *source);
};

/* The profile's first source of this type, or NULL. It is for the few results that need more than samples. */
struct source *source_find(const struct profile *profile, const struct source_type *type);
