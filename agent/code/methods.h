/* Names and line tables of Java methods, kept for as long as compiled code refers to them. Not thread-safe. */
#pragma once

#include <jvmti.h>

#include "agent/code/smap.h"
#include "agent/hotspot/method_layout.h"
#include "base/map.h"

/* What the methods of a class share. Classes with the same name, source file and SMAP share one of these. */
struct method_class {
    uint64_t key;
    uint32_t references;
    uint32_t number; /* in the sidecar */
    struct smap smap;
    const char *signature, *path, *smap_text; /* the last is "" if there is no SMAP */
    char strings[];
};

struct method_line {
    uint16_t start, line; /* both fit, by the class file format */
};

struct method {
    jmethodID id;
    uint64_t batch;    /* in which it was last used */
    uintptr_t version; /* see vm_method */
    uintptr_t pool;    /* its key among the witnesses, or 0 */
    struct method_class *owner;
    struct method_line *lines; /* sorted */
    uint32_t line_count;
    uint32_t references;
    uint32_t number; /* in the sidecar */
    uint32_t descriptor_offset;
    char name[]; /* then the descriptor */
};

/* The methods that one piece of compiled code refers to. */
struct method_set {
    size_t count;
    struct method *methods[];
};

struct method_cache {
    jvmtiEnv *jvmti;
    const struct vm *vm;
    struct map methods;   /* by jmethodID */
    struct map classes;   /* by key */
    struct map witnesses; /* a cached method of each class, by HotSpot's ConstantPool */
    struct method_layout layout;
    struct buffer used; /* struct method *, in this batch */
    struct buffer scratch;
    uint64_t batch;
    bool reads_smap;
};

struct source_position {
    const char *path; /* valid until the next batch */
    uint32_t line;    /* 0 if it is not known */
};

void method_cache_init(struct method_cache *cache, jvmtiEnv *jvmti, const struct vm *vm);

/* Every set must have been released. */
void method_cache_deinit(struct method_cache *cache);

/* The method, added to the current batch. The id must be that of a loaded class, as it is during its event.
 * NULL if the JVM gives no answer or memory ran out. */
struct method *method_cache_get(struct method_cache *cache, jmethodID id);

/* Ends the batch. Its methods stay cached until the set, which may be NULL, is released. */
struct method_set *method_cache_end_batch(struct method_cache *cache);
void method_cache_release(struct method_cache *cache, struct method_set *set);

/* Whether this JVM tells where bytecodes are. Any thread may ask. */
bool method_cache_has_bytecodes(const struct method_cache *cache);

/* The method must have a version, its class must be pinned by a reference, and the caller must be in native code: a
 * Method that a redefinition has just replaced is freed only by a later collection, and even then its memory stays
 * mapped while its class loader lives. */
struct method_bytecodes method_cache_bytecodes(const struct method_cache *cache, const struct method *method);

/* Index -1, the method's entry, gives its first line. */
struct source_position method_position(const struct method *method, jlocation bytecode_index);

static inline const char *method_descriptor(const struct method *method) {
    return method->name + method->descriptor_offset;
}

/* "pkg.Class.method(int)", or "Lpkg/Class;method(I)V". */
void method_append_symbol(struct buffer *out, const struct method *method, bool jvm_spelling);
