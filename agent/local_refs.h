/* A scope for JNI's local references: those made in it are dropped when it ends. No exception is left pending. */
#pragma once

#include <jni.h>
#include <stdbool.h>

enum { SPARE_LOCAL_REFS = 16 };

/* For AUTO(local_refs). */
struct local_refs {
    JNIEnv *jni; /* NULL if the JVM refused the scope */
};

/* With room for `count` references and a few more. Deinit is safe either way. */
static inline bool local_refs_init(struct local_refs *refs, JNIEnv *jni, jint count) {
    jint status = (*jni)->PushLocalFrame(jni, count + SPARE_LOCAL_REFS);
    (*jni)->ExceptionClear(jni);
    refs->jni = status == JNI_OK ? jni : NULL;
    return status == JNI_OK;
}

/* Declares references that JVMTI has just made in an open scope, or -Xcheck:jni warns. */
static inline void local_refs_reserve(struct local_refs *refs, jint count) {
    (*refs->jni)->EnsureLocalCapacity(refs->jni, count + SPARE_LOCAL_REFS);
    (*refs->jni)->ExceptionClear(refs->jni);
}

static inline void local_refs_deinit(struct local_refs *refs) {
    if (refs->jni)
        (*refs->jni)->PopLocalFrame(refs->jni, NULL);
}
