/* Finds the method that the user means, among the frames that were sampled. */
#pragma once

#include "profile/profile.h"

/* Both are names of the profile. */
struct method_choice {
    uint32_t name;
    uint32_t full_name; /* 0 for all overloads */
};

/* `wanted` is a frame's name, or any tail of it that begins after a '.', '$' or "::". Parameters choose an overload,
 * and their packages may be left out too. The letter case counts only where it decides. The frames may repeat. It fails
 * with a list of those that match, if several do, and of the nearest, if none does; `system_code` is then ENOENT. */
bool method_choice_make(const struct profile *profile, const struct frame *frames, size_t count, const char *wanted,
                        struct method_choice *choice, struct error *error);

static inline bool method_choice_matches(const struct method_choice *choice, const struct frame *frame) {
    return choice->full_name ? frame->full_name == choice->full_name : frame->name == choice->name;
}

static inline uint32_t method_choice_name(const struct method_choice *choice) {
    return choice->full_name ? choice->full_name : choice->name;
}
