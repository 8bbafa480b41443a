/* Asks JVMTI about a method once, and again if its class is redefined. */
#include "agent/code/methods.h"

#include "agent/hotspot/class_version.h"
#include "agent/jvmti_text.h"
#include "agent/local_refs.h"
#include "base/cleanup.h"
#include "base/text.h"
#include "format/java_names.h"

void method_source_init(struct method_source *source, JavaVM *java_vm, jvmtiEnv *jvmti, const struct vm *vm) {
    *source = (struct method_source){.java_vm = java_vm, .jvmti = jvmti, .vm = vm};
    source->is_hotspot = vm_type_size(vm, "Method");
    source->reads_smap = method_class_can_read_smap(jvmti);
    method_layout_init(&source->layout, vm);
}

void method_cache_init(struct method_cache *cache, const struct method_source *source) {
    *cache = (struct method_cache){.source = source, .batch = 1};
}

void method_cache_deinit(struct method_cache *cache) {
    map_deinit(&cache->methods);
    map_deinit(&cache->classes);
    map_deinit(&cache->witnesses);
    buffer_deinit(&cache->used);
    buffer_deinit(&cache->scratch);
}

/* NULL where classes do not count their redefinitions. */
static JNIEnv *find_jni(const struct method_source *source) {
    JNIEnv *jni;
    if (!source->is_hotspot || (*source->java_vm)->GetEnv(source->java_vm, (void **)&jni, JNI_VERSION_1_6) != JNI_OK)
        return NULL;
    return jni;
}

/* Of the method's class; -1 if the JVM gives no answer. */
static jint count_redefinitions(struct method_cache *cache, JNIEnv *jni, jmethodID id) {
    jvmtiEnv *jvmti = cache->source->jvmti;
    jclass class;
    if ((*jvmti)->GetMethodDeclaringClass(jvmti, id, &class))
        return -1;
    if (!cache->redefinitions)
        cache->redefinitions = class_version_find_field(jni, class);
    jint count = -1;
    if (cache->redefinitions)
        count = (*jni)->GetIntField(jni, class, cache->redefinitions);
    (*jni)->DeleteLocalRef(jni, class);
    return count;
}

/* The Method's address is the cheaper one, where it can be had. */
static uintptr_t find_version(struct method_cache *cache, jmethodID id) {
    const struct method_source *source = cache->source;
    if (source->vm->ids_are_pointers)
        return vm_method(source->vm, id);
    JNIEnv *jni = find_jni(source);
    if (!jni)
        return 0;
    return (uintptr_t)count_redefinitions(cache, jni, id) + 1;
}

/* `strings` holds the signature, the path and the SMAP. */
static struct method_class *intern_class(struct method_cache *cache, const struct buffer *strings) {
    uint64_t key = hash_bytes(0, strings->data, strings->size) >> 1;
    struct method_class *class = map_get(&cache->classes, key).pointer;
    if (class) {
        if (strcmp(class->signature, (const char *)strings->data) != 0)
            return NULL;
        class->references++;
        return class;
    }
    class = method_class_create(strings);
    if (!class)
        return NULL;
    union map_value *slot = map_insert(&cache->classes, key);
    if (!slot) {
        method_class_destroy(class);
        return NULL;
    }
    class->key = key;
    class->references = 1;
    slot->pointer = class;
    return class;
}

static struct method_class *acquire_class(struct method_cache *cache, jmethodID id) {
    jvmtiEnv *jvmti = cache->source->jvmti;
    jclass class; /* a local reference, which the JVM drops when the event ends */
    if ((*jvmti)->GetMethodDeclaringClass(jvmti, id, &class))
        return NULL;
    if (!method_class_ask(&cache->scratch, jvmti, class, cache->source->reads_smap))
        return NULL;
    return intern_class(cache, &cache->scratch);
}

static void release_class(struct method_cache *cache, struct method_class *class) {
    class->references--;
    if (class->references)
        return;
    map_remove(&cache->classes, class->key);
    method_class_destroy(class);
}

/* Native methods, hidden classes and classes built with -g:none have no table. */
static void fetch_lines(jvmtiEnv *jvmti, struct method *method) {
    jint count = 0;
    jvmtiLineNumberEntry *entries = NULL;
    (*jvmti)->GetLineNumberTable(jvmti, method->id, &count, &entries);
    free(method->lines);
    method->lines = NULL;
    if (entries)
        method->lines = malloc((size_t)count * sizeof *method->lines);
    method->line_count = method->lines ? (uint32_t)count : 0;
    for (uint32_t i = 0; i < method->line_count; i++)
        method->lines[i] = (struct method_line){(uint16_t)entries[i].start_location, (uint16_t)entries[i].line_number};
    line_table_sort(method->lines, method->line_count);
    jvmti_free(jvmti, entries);
}

/* Methods that share a constant pool are of one version of one class, so the JVM need not be asked about it again.
 * The pool's address can be reused, but not while the witness is neither unloaded nor redefined. */
static const struct method *find_witness(const struct method_cache *cache, uintptr_t pool) {
    const struct method *witness = map_get(&cache->witnesses, pool).pointer;
    if (!witness || witness->batch < cache->first_trusted)
        return NULL;
    return vm_method(cache->source->vm, witness->id) == witness->version ? witness : NULL;
}

static void retire_witness(struct method_cache *cache, struct method *method) {
    if (method->pool && map_get(&cache->witnesses, method->pool).pointer == method)
        map_remove(&cache->witnesses, method->pool);
    method->pool = 0;
}

static void appoint_witness(struct method_cache *cache, struct method *method, uintptr_t pool) {
    union map_value *slot = map_insert(&cache->witnesses, pool);
    if (!slot)
        return;
    slot->pointer = method;
    method->pool = pool;
}

/* Gives a new method its class. False if the JVM gives no answer or memory ran out. */
static bool find_owner(struct method_cache *cache, struct method *method) {
    const struct method_source *source = cache->source;
    uintptr_t pool = method_layout_pool(&source->layout, source->vm, method->id, method->version);
    const struct method *witness = find_witness(cache, pool);
    if (witness) {
        method->owner = witness->owner;
        method->owner->references++;
        return true;
    }
    method->owner = acquire_class(cache, method->id);
    if (!method->owner)
        return false;
    if (pool)
        appoint_witness(cache, method, pool);
    return true;
}

/* With its names and version only. */
static struct method *allocate_method(struct method_cache *cache, jmethodID id) {
    jvmtiEnv *jvmti = cache->source->jvmti;
    AUTO(jvmti_text) struct jvmti_text name = {jvmti, NULL};
    AUTO(jvmti_text) struct jvmti_text descriptor = {jvmti, NULL};
    if ((*jvmti)->GetMethodName(jvmti, id, &name.text, &descriptor.text, NULL))
        return NULL;
    size_t name_size = strlen(name.text) + 1;
    size_t descriptor_size = strlen(descriptor.text) + 1;
    struct method *method = malloc(sizeof *method + name_size + descriptor_size);
    if (!method)
        return NULL;
    *method = (struct method){.id = id, .descriptor_offset = (uint32_t)name_size};
    method->version = find_version(cache, id);
    memcpy(method->name, name.text, name_size);
    memcpy(method->name + name_size, descriptor.text, descriptor_size);
    return method;
}

static void destroy_method(struct method_cache *cache, struct method *method) {
    retire_witness(cache, method);
    release_class(cache, method->owner);
    free(method->lines);
    free(method);
}

static struct method *create_method(struct method_cache *cache, jmethodID id) {
    struct method *method = allocate_method(cache, id);
    if (!method)
        return NULL;
    if (!find_owner(cache, method)) {
        free(method);
        return NULL;
    }
    union map_value *slot = map_insert(&cache->methods, (uintptr_t)id);
    if (!slot) {
        destroy_method(cache, method);
        return NULL;
    }
    slot->pointer = method;
    fetch_lines(cache->source->jvmti, method);
    return method;
}

static void release_method(struct method_cache *cache, struct method *method) {
    method->references--;
    if (method->references)
        return;
    map_remove(&cache->methods, (uintptr_t)method->id);
    destroy_method(cache, method);
}

/* Only the code that was made of a Method keeps its address from being reused. Once code of another version holds the
 * entry too, a later version may come back to that address. */
static void distrust(struct method_cache *cache, struct method *method) {
    retire_witness(cache, method);
    method->version = 0;
}

static void fetch_again(struct method_cache *cache, struct method *method) {
    distrust(cache, method);
    fetch_lines(cache->source->jvmti, method);
    struct method_class *owner = acquire_class(cache, method->id);
    if (owner) {
        if (owner != method->owner)
            method->number = 0;
        release_class(cache, method->owner);
        method->owner = owner;
    }
}

/* Redefining a class changes its lines, file and SMAP under the same method ids, and no event tells of it. Where the
 * method has no version to compare, they are fetched for each batch. */
static void refresh(struct method_cache *cache, struct method *method) {
    bool is_trusted = method->version && method->batch >= cache->first_trusted;
    if (!is_trusted || method->version != find_version(cache, method->id))
        fetch_again(cache, method);
}

struct method *method_cache_get(struct method_cache *cache, jmethodID id) {
    __builtin_prefetch(id);
    struct method *method = map_get(&cache->methods, (uintptr_t)id).pointer;
    if (method && method->batch == cache->batch)
        return method;
    if (!id)
        return NULL;
    if (!buffer_reserve(&cache->used, sizeof(struct method *)))
        return NULL;
    if (method)
        refresh(cache, method);
    else
        method = create_method(cache, id);
    if (!method)
        return NULL;
    buffer_append(&cache->used, &method, sizeof(struct method *));
    method->references++;
    method->batch = cache->batch;
    return method;
}

void method_cache_prefetch(const struct method_cache *cache, const jmethodID *ids, size_t count) {
    for (size_t i = 0; i < count; i++) {
        map_prefetch(&cache->methods, (uintptr_t)ids[i]);
        __builtin_prefetch(ids[i]);
    }
    for (size_t i = 0; i < count; i++) {
        const struct method *method = map_get(&cache->methods, (uintptr_t)ids[i]).pointer;
        if (!method)
            continue;
        __builtin_prefetch(method);
        __builtin_prefetch(&method->number);
    }
    for (size_t i = 0; i < count; i++) {
        const struct method *method = map_get(&cache->methods, (uintptr_t)ids[i]).pointer;
        if (!method)
            continue;
        __builtin_prefetch(method->lines);
        __builtin_prefetch(method->owner);
    }
}

bool method_cache_drop_redefined_lines(struct method_cache *cache) {
    JNIEnv *jni = find_jni(cache->source);
    if (!jni)
        return false;
    size_t count = cache->used.size / sizeof(struct method *);
    /* For -Xcheck:jni: each method may have left a reference to its class, and may leave another. */
    local_refs_reserve(&(struct local_refs){jni}, (jint)(2 * count));
    struct method **used = (struct method **)cache->used.data;
    bool has_any = false;
    for (size_t i = 0; i < count; i++) {
        if (count_redefinitions(cache, jni, used[i]->id) == 0)
            continue;
        fetch_again(cache, used[i]);
        used[i]->line_count = 0;
        has_any = true;
    }
    return has_any;
}

struct method_set *method_cache_end_batch(struct method_cache *cache) {
    struct method **used = (struct method **)cache->used.data;
    size_t count = cache->used.size / sizeof(struct method *);
    struct method_set *set = malloc(sizeof *set + cache->used.size);
    for (size_t i = 0; i < count; i++) {
        if (set)
            set->methods[i] = used[i];
        else
            release_method(cache, used[i]);
    }
    if (set) {
        set->next = NULL;
        set->count = count;
    }
    buffer_clear(&cache->used);
    cache->batch++;
    return set;
}

void method_cache_release(struct method_cache *cache, struct method_set *list) {
    while (list) {
        struct method_set *set = list;
        list = set->next;
        for (size_t i = 0; i < set->count; i++)
            release_method(cache, set->methods[i]);
        free(set);
    }
}

struct source_position method_position(const struct method *method, jlocation bytecode_index) {
    struct source_position position = {method->owner->path, 0};
    if (!method->line_count)
        return position;
    const struct method_line *entry = method->lines;
    for (size_t count = method->line_count; count > 1; count -= count / 2)
        entry += entry[count / 2].start <= bytecode_index ? count / 2 : 0;
    /* Kotlin's null checks come before the first entry, and have no line. */
    if (bytecode_index >= 0 && entry->start > bytecode_index)
        return position;
    return method_class_position(method->owner, entry->line);
}

void method_append_symbol(struct buffer *out, const struct method *method, bool jvm_spelling) {
    const char *signature = method->owner->signature;
    if (jvm_spelling) {
        text_append_clean(out, signature, strlen(signature));
        java_append_name(out, method->name);
        text_append_clean(out, method_descriptor(method), strlen(method_descriptor(method)));
        return;
    }
    java_append_type(out, signature);
    buffer_append_byte(out, '.');
    java_append_name(out, method->name);
    java_append_parameters(out, method_descriptor(method));
}
