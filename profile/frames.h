/* Makes frames from names. */
#pragma once

#include "profile/store.h"

struct frame frames_named(struct store *store, enum frame_kind kind, const char *name);
struct frame frames_of_method(struct store *store, const char *class_signature, const char *name,
                              const char *descriptor);

/* From the name of generated code. In a JVM, it is a method in either of the agent's spellings, or else a stub. */
struct frame frames_of_symbol(struct store *store, const char *symbol, bool is_jvm);
