/* Says what a JVM's samples of waits lack. */
#pragma once

#include "profile/source/sampled_jvm.h"

void wall_warnings_of_locks(const struct sampled_jvm *jvm);

/* Those, and what concerns only `wall`. */
void wall_warnings_of_time(const struct sampled_jvm *jvm);
