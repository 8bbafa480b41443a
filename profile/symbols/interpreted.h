/* Names interpreted frames, from the sidecar's table of methods. */
#pragma once

#include "profile/symbols/locations.h"

/* The method that HotSpot kept at this address, or whose bytecodes held it, at that time; else NULL. */
const struct sidecar_method *interpreted_by_address(struct store *store, struct dump_index *dump, uint64_t address,
                                                    uint64_t time);
const struct sidecar_method *interpreted_by_bytecode(struct store *store, struct dump_index *dump, uint64_t address,
                                                     uint64_t time);

/* The location that stands for the method at this bytecode, which may be 0 for none. `interpreter` is the location of
 * the frame's own address, and is returned if the method has no name. */
const struct location *interpreted_location(struct locations *locations, const struct location *interpreter,
                                            const struct sidecar_method *method, uint64_t bytecode);

static inline bool interpreted_has_bytecode(const struct sidecar_method *method, uint64_t address) {
    return address - method->bytecodes < method->size;
}
