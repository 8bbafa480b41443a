/* Writes a recording in which stock perf finds generated code named, with inlined frames and whole thread names. */
#pragma once

#include <stdio.h>

#include "profile/profile.h"

struct inject_options {
    const char *folder;      /* for the ELF files; created if one is needed */
    const char *source_path; /* folders joined with ':', or NULL */
    bool omits_inlined;
    bool is_pipe; /* the output cannot seek */
};

bool inject_write(FILE *out, struct profile *profile, const struct inject_options *options, struct error *error);
