/* The reference to the method's class keeps it loaded while the rest is asked for. */
#include "agent/sampling/frame_facts.h"

#include "base/cleanup.h"
#include "base/hash.h"

/* The table is in no order. 0 if no entry covers the location. */
static uint32_t find_line(jvmtiEnv *jvmti, jvmtiFrameInfo frame) {
    jint count;
    jvmtiLineNumberEntry *entries;
    if (frame.location < 0 || (*jvmti)->GetLineNumberTable(jvmti, frame.method, &count, &entries))
        return 0;
    jvmtiLineNumberEntry best = {0};
    for (jint i = 0; i < count; i++)
        if (entries[i].start_location <= frame.location && entries[i].start_location >= best.start_location)
            best = entries[i];
    jvmti_free(jvmti, entries);
    return (uint32_t)best.line_number;
}

/* The interpreter steps past a monitorenter before it takes the monitor, and so to the next line. */
static jlocation find_blocked_location(jvmtiEnv *jvmti, jmethodID method, jlocation location) {
    enum { MONITORENTER = 0xc2 };
    jint size;
    unsigned char *code;
    if ((*jvmti)->GetBytecodes(jvmti, method, &size, &code))
        return -1;
    bool is_past = location > 0 && location <= size && code[location - 1] == MONITORENTER;
    jvmti_free(jvmti, code);
    return is_past ? location - 1 : location;
}

uint32_t frame_facts_line(jvmtiEnv *jvmti, jvmtiFrameInfo frame) {
    if (frame.location >= FRAME_IS_LOCKED_OUT)
        frame.location = find_blocked_location(jvmti, frame.method, frame.location - FRAME_IS_LOCKED_OUT);
    return find_line(jvmti, frame);
}

static bool ask(struct frame_facts *facts, jvmtiEnv *jvmti, jclass class, jvmtiFrameInfo frame, bool reads_smap) {
    AUTO(buffer) struct buffer strings = {0};
    if (!method_class_ask(&strings, jvmti, class, reads_smap))
        return false;
    facts->owner_hash = hash_bytes(0, strings.data, strings.size);
    facts->owner = method_class_create(&strings);
    if (!facts->owner)
        return false;
    if ((*jvmti)->GetMethodName(jvmti, frame.method, &facts->name.text, &facts->descriptor.text, NULL))
        return false;
    uint32_t line = frame_facts_line(jvmti, frame);
    facts->position =
        line ? method_class_position(facts->owner, line) : (struct source_position){facts->owner->path, 0};
    return true;
}

bool frame_facts_init(struct frame_facts *facts, jvmtiEnv *jvmti, JNIEnv *jni, jvmtiFrameInfo frame, bool reads_smap) {
    *facts = (struct frame_facts){.name = {jvmti, NULL}, .descriptor = {jvmti, NULL}};
    jclass class;
    if (!frame.method || (*jvmti)->GetMethodDeclaringClass(jvmti, frame.method, &class))
        return false;
    bool is_answered = ask(facts, jvmti, class, frame, reads_smap);
    (*jni)->DeleteLocalRef(jni, class);
    return is_answered;
}

void frame_facts_deinit(struct frame_facts *facts) {
    if (facts->owner)
        method_class_destroy(facts->owner);
    jvmti_text_deinit(&facts->name);
    jvmti_text_deinit(&facts->descriptor);
}
