/* The JVMTI events that the agent can store. The agent and the tool are both driven from this table. */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"

/* X(name, JVMTI's constant, the capability that it needs, what it costs). A row's place is the event's number in the
 * sidecar, so new rows go at the end. `can_get_line_numbers`, which the agent always has, stands for none. */
#define EVENT_TYPES(X)                                                                                                 \
    X(VMStart, VM_START, can_get_line_numbers, EVENT_CHEAP)                                                            \
    X(VMInit, VM_INIT, can_get_line_numbers, EVENT_CHEAP)                                                              \
    X(VMDeath, VM_DEATH, can_get_line_numbers, EVENT_CHEAP)                                                            \
    X(ThreadStart, THREAD_START, can_get_line_numbers, EVENT_CHEAP)                                                    \
    X(ThreadEnd, THREAD_END, can_get_line_numbers, EVENT_CHEAP)                                                        \
    X(ClassFileLoadHook, CLASS_FILE_LOAD_HOOK, can_get_line_numbers, EVENT_CHEAP)                                      \
    X(ClassLoad, CLASS_LOAD, can_get_line_numbers, EVENT_CHEAP)                                                        \
    X(ClassPrepare, CLASS_PREPARE, can_get_line_numbers, EVENT_CHEAP)                                                  \
    X(MethodEntry, METHOD_ENTRY, can_generate_method_entry_events, EVENT_SLOW)                                         \
    X(MethodExit, METHOD_EXIT, can_generate_method_exit_events, EVENT_SLOW)                                            \
    X(SingleStep, SINGLE_STEP, can_generate_single_step_events, EVENT_SLOW)                                            \
    X(NativeMethodBind, NATIVE_METHOD_BIND, can_generate_native_method_bind_events, EVENT_CHEAP)                       \
    X(Exception, EXCEPTION, can_generate_exception_events, EVENT_CHEAP)                                                \
    X(ExceptionCatch, EXCEPTION_CATCH, can_generate_exception_events, EVENT_CHEAP)                                     \
    X(CompiledMethodLoad, COMPILED_METHOD_LOAD, can_generate_compiled_method_load_events, EVENT_CHEAP)                 \
    X(CompiledMethodUnload, COMPILED_METHOD_UNLOAD, can_generate_compiled_method_load_events, EVENT_CHEAP)             \
    X(DynamicCodeGenerated, DYNAMIC_CODE_GENERATED, can_get_line_numbers, EVENT_CHEAP)                                 \
    X(DataDumpRequest, DATA_DUMP_REQUEST, can_get_line_numbers, EVENT_CHEAP)                                           \
    X(MonitorContendedEnter, MONITOR_CONTENDED_ENTER, can_generate_monitor_events, EVENT_CHEAP)                        \
    X(MonitorContendedEntered, MONITOR_CONTENDED_ENTERED, can_generate_monitor_events, EVENT_CHEAP)                    \
    X(MonitorWait, MONITOR_WAIT, can_generate_monitor_events, EVENT_CHEAP)                                             \
    X(MonitorWaited, MONITOR_WAITED, can_generate_monitor_events, EVENT_CHEAP)                                         \
    X(ResourceExhausted, RESOURCE_EXHAUSTED, can_generate_resource_exhaustion_heap_events, EVENT_CHEAP)                \
    X(VMObjectAlloc, VM_OBJECT_ALLOC, can_generate_vm_object_alloc_events, EVENT_CHEAP)                                \
    X(GarbageCollectionStart, GARBAGE_COLLECTION_START, can_generate_garbage_collection_events, EVENT_CHEAP)           \
    X(GarbageCollectionFinish, GARBAGE_COLLECTION_FINISH, can_generate_garbage_collection_events, EVENT_CHEAP)

enum event_cost { EVENT_CHEAP, EVENT_SLOW /* every thread runs interpreted; not part of "all" */ };

#define EVENT_ENUMERATOR(name, constant, capability, cost) EVENT_##constant,
enum event_type { EVENT_TYPES(EVENT_ENUMERATOR) EVENT_TYPE_COUNT };

/* The key of an argument: the Java id of a virtual thread that may leave its carrier in the middle of a span. */
#define EVENT_VIRTUAL_THREAD "virtual_thread"

/* A set of types is a mask of these. */
#define EVENT_BIT(type) (UINT32_C(1) << (type))

extern const struct event_info {
    const char *name;
    enum event_cost cost;
} event_types[EVENT_TYPE_COUNT];

/* Appends "NAME thread=THREAD key=value ...". `arguments` holds terminated keys and values in turn. */
void event_append_text(struct buffer *out, enum event_type type, const char *thread, struct cursor arguments);
