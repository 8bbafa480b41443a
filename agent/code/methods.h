/* Names and line tables of Java methods, kept for as long as compiled code refers to them. A cache is for one thread at
 * a time. */
#pragma once

#include "agent/code/method_class.h"
#include "agent/hotspot/line_table.h"
#include "agent/hotspot/method_layout.h"
#include "base/map.h"

struct method {
    jmethodID id;
    uint64_t batch;             /* in which it was last used */
    uintptr_t version;          /* changes with a redefinition; 0 if it is not known, or not to be trusted */
    uintptr_t pool;             /* its key among the witnesses, or 0 */
    struct method_class *owner; /* classes with the same name, source file and SMAP share one */
    struct method_line *lines;  /* sorted */
    uint32_t line_count;
    uint32_t references;
    uint32_t number; /* in the sidecar */
    uint32_t descriptor_offset;
    char name[]; /* then the descriptor */
};

/* The methods that one piece of compiled code refers to. */
struct method_set {
    struct method_set *next; /* in a list of sets to release */
    size_t count;
    struct method *methods[];
};

/* Where methods are looked up. It does not change, so caches can share it. */
struct method_source {
    JavaVM *java_vm;
    jvmtiEnv *jvmti;
    const struct vm *vm;
    struct method_layout layout;
    bool reads_smap;
    bool is_hotspot;
};

struct method_cache {
    const struct method_source *source;
    struct map methods;   /* by jmethodID */
    struct map classes;   /* by key */
    struct map witnesses; /* a cached method of each class, by HotSpot's ConstantPool */
    struct buffer used;   /* struct method *, in this batch */
    struct buffer scratch;
    jfieldID redefinitions; /* see class_version.h; NULL until it is needed */
    uint64_t batch;
    uint64_t first_trusted; /* see method_cache_trust_from */
};

void method_source_init(struct method_source *source, JavaVM *java_vm, jvmtiEnv *jvmti, const struct vm *vm);

void method_cache_init(struct method_cache *cache, const struct method_source *source);

/* Every set must have been released. */
void method_cache_deinit(struct method_cache *cache);

/* The method, added to the current batch. The id must be that of a loaded class, as it is during its event.
 * NULL if the JVM gives no answer or memory ran out. */
struct method *method_cache_get(struct method_cache *cache, jmethodID id);

/* Starts to fetch what method_cache_get and method_position will read for these ids. The JVM's thread comes with cold
 * processor caches, and waits less for many misses at once than for one after another. */
void method_cache_prefetch(const struct method_cache *cache, const jmethodID *ids, size_t count);

/* Versions can be compared only while events come in order: a Method's address is reused after its code's unload is
 * queued. From now on, what was last used before this batch is asked for again. 0 trusts all. */
static inline void method_cache_trust_from(struct method_cache *cache, uint64_t batch) {
    cache->first_trusted = batch;
}

static inline uint64_t method_cache_batch(const struct method_cache *cache) {
    return cache->batch;
}

/* For code that may be older than its methods' classes. The methods of the batch whose classes have been redefined are
 * asked for again, and have no lines until the next batch. False if there is none. */
bool method_cache_drop_redefined_lines(struct method_cache *cache);

/* Ends the batch. Its methods stay cached until the set, which may be NULL, is released. */
struct method_set *method_cache_end_batch(struct method_cache *cache);

/* Releases each set of the list. It does not call the JVM. */
void method_cache_release(struct method_cache *cache, struct method_set *list);

/* Index -1, the method's entry, gives its first line. The path is valid until the next batch. */
struct source_position method_position(const struct method *method, jlocation bytecode_index);

static inline const char *method_descriptor(const struct method *method) {
    return method->name + method->descriptor_offset;
}

/* "pkg.Class.method(int)", or "Lpkg/Class;method(I)V". */
void method_append_symbol(struct buffer *out, const struct method *method, bool jvm_spelling);
