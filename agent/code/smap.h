/* Source maps (JSR-45), which lead from a class's line numbers back to the Kotlin or JSP that they came from. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/buffer.h"

/* Stands for the text of a map that a class has, but that cannot be had. Any of its lines may then be a made-up one. */
#define SMAP_WITHHELD "withheld"

/* A zeroed struct maps nothing. */
struct smap {
    struct buffer paths; /* terminated strings, one after another */
    struct buffer spans; /* struct smap_span */
    bool is_withheld;
};

/* Reads the default stratum. Text that is no SMAP gives an empty map, and malformed lines are passed over. A file
 * that the map gives no folder is placed in the package of the class. */
void smap_init(struct smap *smap, const char *text, const char *class_signature);
void smap_deinit(struct smap *smap);

/* If the class's line is mapped, sets the path, which the map owns, and the line in it. Code that the compiler made
 * up gets line 0. */
bool smap_translate(const struct smap *smap, const char **path, uint32_t *line);
