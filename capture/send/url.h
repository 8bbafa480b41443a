/* An http or https URL, with its secret parts kept apart. */
#pragma once

#include "base/error.h"

/* A zeroed struct may be given to url_deinit. */
struct url {
    char *address;     /* the scheme, host, port and path: all that a message may show */
    char *credentials; /* "USER:PASSWORD", decoded, or NULL */
    char *query;       /* without the "?", or NULL */
};

/* `ending` is added to the path, unless that ends in it already. It starts with a slash, or is NULL. The error starts
 * with `name`, and quotes nothing of the text. Call deinit after a failure too. */
bool url_init(struct url *url, const char *text, const char *ending, const char *name, struct error *error);
void url_deinit(struct url *url);
