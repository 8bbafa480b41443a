/* Why a stack lacks callers. Finished recordings hold these numbers, so new ones go at the end. */
#pragma once

enum stack_cut {
    CUT_NONE,
    CUT_UNKNOWN_FRAME,          /* there is no rule for the code, or its result is no return address */
    CUT_WITHOUT_RULES,          /* the agent ran without "unwind" */
    CUT_COPY_RAN_OUT,           /* the stack is deeper than perf's copy of it */
    CUT_WITHOUT_FRAME_POINTERS, /* the JVM keeps none */
    CUT_DERAILED,               /* other code that keeps no frame pointer has led the chain astray */
    CUT_DEPTH_LIMIT,            /* kernel.perf_event_max_stack */
    CUT_UNTOUCHED_PAGE,         /* the kernel's copy ends at a page of the stack that was never used */
    CUT_NOT_RECORDED,           /* the recording has the callers in no form that we read */
    CUT_CALLER_SKIPPED,         /* it reaches its root, but frame pointers have passed over a caller on the way */
    CUT_COMPILER_WITHOUT_FRAME_POINTERS, /* the JVM keeps them, but not the code of one compiler, such as Graal */
    CUT_COUNT,
};
