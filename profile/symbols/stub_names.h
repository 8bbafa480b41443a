/* Tells from its name what a piece of HotSpot's generated code is for, in the spelling of any JDK. */
#pragma once

enum stub_role {
    STUB_ORDINARY,
    STUB_CALLS_JAVA,        /* the JVM's own code enters Java through it */
    STUB_ADAPTER,           /* between the interpreter's calling convention and that of compiled code */
    STUB_DISPATCH,          /* it only jumps on, and may be rewritten after the agent has seen it */
    STUB_SAFEPOINT,         /* it is entered from a poll, not by a call */
    STUB_CONTINUATION_BASE, /* below it, a virtual thread's stack is its carrier's, or on the heap */
};

enum stub_role stub_names_role(const char *name);
