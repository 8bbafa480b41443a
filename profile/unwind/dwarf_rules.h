/* The rules for native code, from DWARF's call frame information. */
#pragma once

#include "profile/unwind/processor.h"

/* `address` is in the file's own tables. RULE_NONE if they have no entry for it, or one that a rule cannot express. */
struct unwind_rule dwarf_rules_at(const struct processor *processor, Dwarf_CFI *tables, uint64_t address);
