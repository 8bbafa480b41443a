/* Chooses the rule for a location: from DWARF's tables for native code, and for generated code from its instructions
 * and the agent's rows. */
#pragma once

#include "profile/symbols/locations.h"
#include "profile/unwind/trace.h"

/* Where one method has called another, the agent's row is all that is needed, which saves following instructions. */
struct unwind_rule location_rules_find(const struct processor *processor, struct images *images,
                                       const struct location *location, bool follows_java_call);

/* For a location in generated code, or in a file that location_rules_find has opened. */
struct code_point location_rules_point(const struct processor *processor, const struct location *location);
