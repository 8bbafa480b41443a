/* Arithmetic on values that are not known yet. */
#include "profile/unwind/rule.h"

struct unwind_rule rule_of_values(struct rule_value caller_sp, struct rule_value return_address,
                                  struct rule_value caller_fp) {
    if (!rule_value_is_usable(caller_sp) || !rule_value_is_usable(return_address) || !rule_value_is_usable(caller_fp))
        return NO_RULE;
    return (struct unwind_rule){
        .kind = RULE_VALUES, .caller_sp = caller_sp, .return_address = return_address, .caller_fp = caller_fp};
}

struct unwind_rule rule_of_interpreter(struct rule_value own_fp) {
    return (struct unwind_rule){.kind = RULE_INTERPRETER, .own_fp = own_fp};
}

struct unwind_rule rule_between_methods(struct unwind_rule rule) {
    if (rule.kind != RULE_NONE)
        rule.kind = RULE_BETWEEN_METHODS;
    return rule;
}

struct rule_value rule_value_plus(struct rule_value value, int32_t offset) {
    int64_t sum = (int64_t)value.offsets[value.loads] + offset;
    if (sum < INT32_MIN || sum > INT32_MAX)
        return RULE_UNKNOWN;
    value.offsets[value.loads] = (int32_t)sum;
    return value;
}

struct rule_value rule_value_stored_at(struct rule_value address) {
    if (!rule_value_is_usable(address) || address.loads == RULE_MOST_LOADS)
        return RULE_UNKNOWN;
    address.loads++;
    address.offsets[address.loads] = 0;
    return address;
}

bool rule_value_distance(struct rule_value a, struct rule_value b, int64_t *distance) {
    if (a.base == BASE_NONE || a.base != b.base || a.number != b.number || a.loads != b.loads)
        return false;
    for (unsigned i = 0; i < a.loads; i++)
        if (a.offsets[i] != b.offsets[i])
            return false;
    *distance = (int64_t)a.offsets[a.loads] - b.offsets[b.loads];
    return true;
}

bool rule_value_equals(struct rule_value a, struct rule_value b) {
    int64_t distance;
    return rule_value_distance(a, b, &distance) && !distance;
}
