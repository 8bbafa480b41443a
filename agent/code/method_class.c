/* Asks JVMTI about a class. */
#include "agent/code/method_class.h"

#include "agent/code/kotlin_smap.h"
#include "agent/jvmti_text.h"
#include "base/cleanup.h"
#include "format/java_names.h"

bool method_class_can_read_smap(jvmtiEnv *jvmti) {
    jvmtiCapabilities held = {0};
    (*jvmti)->GetCapabilities(jvmti, &held);
    return held.can_get_source_debug_extension;
}

bool method_class_ask(struct buffer *strings, jvmtiEnv *jvmti, jclass class, bool reads_smap) {
    AUTO(jvmti_text) struct jvmti_text signature = {jvmti, NULL};
    AUTO(jvmti_text) struct jvmti_text source = {jvmti, NULL};
    AUTO(jvmti_text) struct jvmti_text smap = {jvmti, NULL};
    if ((*jvmti)->GetClassSignature(jvmti, class, &signature.text, NULL))
        return false;
    (*jvmti)->GetSourceFileName(jvmti, class, &source.text);
    if (reads_smap)
        (*jvmti)->GetSourceDebugExtension(jvmti, class, &smap.text);
    buffer_clear(strings);
    buffer_append_string(strings, signature.text);
    java_append_source_path(strings, signature.text, source.text);
    buffer_append_byte(strings, 0);
    if (!reads_smap && source.text && kotlin_smap_applies(source.text))
        kotlin_smap_ask(strings, jvmti, class);
    buffer_append_string(strings, smap.text ? smap.text : "");
    return !strings->failed;
}

struct method_class *method_class_create(const struct buffer *strings) {
    struct method_class *class = malloc(sizeof *class + strings->size);
    if (!class)
        return NULL;
    *class = (struct method_class){.signature = class->strings};
    memcpy(class->strings, strings->data, strings->size);
    class->path = strchr(class->signature, 0) + 1;
    const char *smap_text = strchr(class->path, 0) + 1;
    if (*smap_text)
        smap_init(&class->smap, smap_text, class->signature);
    return class;
}

void method_class_destroy(struct method_class *class) {
    smap_deinit(&class->smap);
    free(class);
}
