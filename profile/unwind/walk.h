/* The registers of one frame in a copied stack, and the step to the next by a rule. */
#pragma once

#include "format/perf_records.h"
#include "profile/unwind/processor.h"

struct walk {
    const struct processor *processor;
    const struct perf_sample *raw;
    uint64_t stack_start;
    uint64_t pc, sp, fp;
    uint64_t kept[RULE_KEPT_COUNT]; /* the processor's kept registers, but in a leaf; 0 if one is not known */
    uint64_t address_mask;          /* takes the signature off a return address */
    uint64_t signal_context;        /* where the last signal frame that was passed is, or 0 */
    bool is_leaf;     /* the frame was stopped by the sample or by a signal, so its other registers are known too */
    bool has_run_out; /* a word was needed from beyond the end of the copy */
};

/* Starts at the leaf. False if the sample has no user registers, as in a kernel thread. */
bool walk_init(struct walk *walk, const struct processor *processor, const struct perf_sample *raw);

/* Reads the word at this address from the copy. */
bool walk_read(struct walk *walk, uint64_t address, uint64_t *value);

/* By perf's number. False, with 0, unless the register was recorded and the walk is at a leaf, or it is kept. */
bool walk_register(struct walk *walk, int number, uint64_t *value);

/* Moves to the caller by a rule of the kind RULE_VALUES. False if it does not apply, or leads out of the copy. */
bool walk_step(struct walk *walk, const struct unwind_rule *rule);

/* Moves to a caller whose registers were found in another way. */
void walk_move(struct walk *walk, uint64_t return_address, uint64_t sp, uint64_t fp);

/* Moves to the frame that a signal has interrupted. */
bool walk_leave_signal_frame(struct walk *walk);

/* For a value that does not depend on the caller's stack pointer. */
bool walk_evaluate(struct walk *walk, const struct rule_value *how, uint64_t *value);

static inline uint64_t walk_slot(uint64_t base, int32_t offset) {
    return base + (uint64_t)(int64_t)offset;
}
