/* What the parts of the sampler share. It does not change. */
#pragma once

#include "agent/hotspot/java_heap.h"
#include "agent/sampling/stack_table.h"

struct allocation_handlers;

struct sampling_context {
    JavaVM *java_vm;
    jvmtiEnv *jvmti; /* the agent's own */
    const struct vm *vm;
    const struct java_heap *heap; /* ready once the sampler's thread runs */
    struct pauses *pauses;
    struct sample_log *log;
    struct stack_table *stacks;
    const struct allocation_handlers *allocation_handlers;
};
