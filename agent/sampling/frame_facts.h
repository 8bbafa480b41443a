/* Asks the JVM what a frame of a stack trace is. */
#pragma once

#include "agent/code/method_class.h"
#include "agent/hotspot/obsolete_methods.h"
#include "agent/jvmti_text.h"

/* For AUTO(frame_facts). */
struct frame_facts {
    struct method_class *owner;
    uint64_t owner_hash; /* equal for classes with the same name, source file and SMAP */
    const char *name, *descriptor;
    struct source_position position;
    struct jvmti_text answers[2]; /* private */
};

/* Added to the location of a frame that is blocked on a monitor. */
#define FRAME_IS_LOCKED_OUT ((jlocation)1 << 32)

/* The frame's class must be loaded. A location of -1, as a native method has, gives no line. `obsolete` is NULL, or
 * stands for the frame's method, and must outlast the facts. False if the JVM gives no answer or memory ran out; deinit
 * is needed either way. */
bool frame_facts_init(struct frame_facts *facts, jvmtiEnv *jvmti, JNIEnv *jni, jvmtiFrameInfo frame,
                      struct obsolete_method *obsolete, bool reads_smap);
void frame_facts_deinit(struct frame_facts *facts);

/* The frame's line in its class file, or 0. */
uint32_t frame_facts_line(jvmtiEnv *jvmti, jvmtiFrameInfo frame);
