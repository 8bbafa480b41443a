/* Memory that JVMTI allocated, and that must go back to it. */
#pragma once

#include <jvmti.h>

/* For AUTO(jvmti_text): pass &text.text to JVMTI. */
struct jvmti_text {
    jvmtiEnv *jvmti;
    char *text;
};

static inline void jvmti_free(jvmtiEnv *jvmti, void *memory) {
    if (memory)
        (*jvmti)->Deallocate(jvmti, memory);
}

static inline void jvmti_text_deinit(struct jvmti_text *text) {
    jvmti_free(text->jvmti, text->text);
}
