/* Lets one perf-jvm at a time attach to a JVM, or change who uses its agent. */
#pragma once

#include "capture/jvm/jvm.h"

/* A descriptor to take turns with, which works after the JVM has exited too; or -1. Closing it ends a turn. */
int turn_open(const struct jvm *jvm, struct error *error);

/* Waits, within the limits of patience.h. */
bool turn_take(int turn, const struct jvm *jvm, struct error *error);
void turn_end(int turn);

/* turn_open, then turn_take. */
int turn_open_taken(const struct jvm *jvm, struct error *error);
