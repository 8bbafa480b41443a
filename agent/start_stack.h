/* Lets the kernel copy the whole stack of the thread that starts the JVM. */
#pragma once

/* For Agent_OnLoad. */
void start_stack_touch(void);
