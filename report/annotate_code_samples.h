/* Counts the samples at each address of generated code. */
#pragma once

#include "profile/symbols/locations.h"
#include "report/annotate_costs.h"

/* What was seen to be called from a return address. */
struct sampled_callee {
    const struct frame *frame;
    uint64_t weight;
};

struct sampled_spot {
    const struct location *location;
    bool is_of_method; /* the chosen one is among its frames */
    struct annotate_cost cost;
    VECTOR(struct sampled_callee) callees;
};

struct sampled_code {
    struct dump_code *code;
    struct process *process;
    uint64_t time;             /* at which it was there */
    struct annotate_cost cost; /* of the spots that are of the method */
    VECTOR(struct sampled_spot) spots;
};

/* A zeroed struct is empty. */
struct sampled_codes {
    VECTOR(struct sampled_code) list; /* those that hold the method, the heaviest first */
};

bool sampled_codes_count(struct sampled_codes *codes, const struct annotation *annotation, struct error *error);
void sampled_codes_deinit(struct sampled_codes *codes);

/* A byte of the instruction that the spot stands for: a return address follows its call. */
static inline uint64_t sampled_spot_offset(const struct sampled_spot *spot) {
    return spot->location->offset - spot->location->is_return;
}
