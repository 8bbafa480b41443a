/* The reference to the method's class keeps it loaded while the rest is asked for. */
#include "agent/sampling/frame_facts.h"

#include "agent/hotspot/line_table.h"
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
static jlocation step_back(const uint8_t *code, size_t size, jlocation location) {
    enum { MONITORENTER = 0xc2 };
    bool is_past = location > 0 && (size_t)location <= size && code[location - 1] == MONITORENTER;
    return is_past ? location - 1 : location;
}

static jlocation find_blocked_location(jvmtiEnv *jvmti, jmethodID method, jlocation location) {
    jint size;
    unsigned char *code;
    if ((*jvmti)->GetBytecodes(jvmti, method, &size, &code))
        return -1;
    location = step_back(code, (size_t)size, location);
    jvmti_free(jvmti, code);
    return location;
}

static uint32_t find_obsolete_line(const struct obsolete_method *method, jlocation location) {
    if (location >= FRAME_IS_LOCKED_OUT)
        location = step_back(method->code.data, method->code.size, location - FRAME_IS_LOCKED_OUT);
    const struct method_line *lines = (const struct method_line *)method->lines.data;
    uint32_t line = 0;
    for (size_t i = 0; i < method->lines.size / sizeof *lines && lines[i].start <= location; i++)
        line = lines[i].line;
    return line;
}

uint32_t frame_facts_line(jvmtiEnv *jvmti, jvmtiFrameInfo frame) {
    if (frame.location >= FRAME_IS_LOCKED_OUT)
        frame.location = find_blocked_location(jvmti, frame.method, frame.location - FRAME_IS_LOCKED_OUT);
    return find_line(jvmti, frame);
}

static bool ask_for_owner(struct frame_facts *facts, jvmtiEnv *jvmti, jclass class, bool reads_smap) {
    AUTO(buffer) struct buffer strings = {0};
    if (!method_class_ask(&strings, jvmti, class, reads_smap))
        return false;
    facts->owner_hash = hash_bytes(0, strings.data, strings.size);
    facts->owner = method_class_create(&strings);
    return facts->owner != NULL;
}

static bool find_method(struct frame_facts *facts, jvmtiEnv *jvmti, jvmtiFrameInfo frame,
                        struct obsolete_method *obsolete) {
    struct jvmti_text *answers = facts->answers;
    if (!obsolete && (*jvmti)->GetMethodName(jvmti, frame.method, &answers[0].text, &answers[1].text, NULL))
        return false;
    facts->name = obsolete ? buffer_text(&obsolete->name) : answers[0].text;
    facts->descriptor = obsolete ? buffer_text(&obsolete->descriptor) : answers[1].text;
    uint32_t line = obsolete ? find_obsolete_line(obsolete, frame.location) : frame_facts_line(jvmti, frame);
    facts->position =
        line ? method_class_position(facts->owner, line) : (struct source_position){facts->owner->path, 0};
    return true;
}

bool frame_facts_init(struct frame_facts *facts, jvmtiEnv *jvmti, JNIEnv *jni, jvmtiFrameInfo frame,
                      struct obsolete_method *obsolete, bool reads_smap) {
    *facts = (struct frame_facts){.answers = {{jvmti, NULL}, {jvmti, NULL}}};
    jmethodID member = obsolete ? obsolete->sibling : frame.method;
    jclass class;
    if (!member || (*jvmti)->GetMethodDeclaringClass(jvmti, member, &class))
        return false;
    bool is_answered = ask_for_owner(facts, jvmti, class, reads_smap) && find_method(facts, jvmti, frame, obsolete);
    (*jni)->DeleteLocalRef(jni, class);
    return is_answered;
}

void frame_facts_deinit(struct frame_facts *facts) {
    if (facts->owner)
        method_class_destroy(facts->owner);
    jvmti_text_deinit(&facts->answers[0]);
    jvmti_text_deinit(&facts->answers[1]);
}
