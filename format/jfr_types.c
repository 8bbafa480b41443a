/* Names are those of the JDK's types, and of async-profiler's for "profiler.". Its converter reads fields by their
 * place, whatever is declared, so none may be moved or left out. */
#include "format/jfr_types.h"

#include "base/cleanup.h"
#include "base/pool.h"
#include "format/jfr_wire.h"

enum field_form { FORM_PLAIN, FORM_CONSTANT, FORM_ARRAY };

struct field {
    const char *name;
    enum jfr_type type;
    enum field_form form;
    const char *label;
    enum jfr_type meaning; /* an annotation, or 0 */
    const char *unit;      /* its value, if it has one */
};

struct type {
    const char *name, *label, *description;
    const char *category[3];
    struct field fields[8];
    bool is_simple; /* readers show its one field in its place */
};

// clang-format off
#define VALUE(field_name, field_type, text) {.name = field_name, .type = field_type, .label = text}
#define CONSTANT(field_name, field_type, text) {.name = field_name, .type = field_type, .form = FORM_CONSTANT, .label = text}
#define ARRAY(field_name, field_type, text) {.name = field_name, .type = field_type, .form = FORM_ARRAY, .label = text}
#define MEASURE(name, text, meaning, unit) {name, JFR_LONG, FORM_PLAIN, text, meaning, unit}
#define COUNT(name, text) {name, JFR_INT, FORM_PLAIN, text, JFR_UNSIGNED, NULL}
// clang-format on

#define START_TIME MEASURE("startTime", "Start Time", JFR_TIMESTAMP, "TICKS")
#define DURATION MEASURE("duration", "Duration", JFR_TIMESPAN, "TICKS")
#define SAMPLED_THREAD CONSTANT("sampledThread", JFR_THREAD, "Thread")
#define EVENT_THREAD CONSTANT("eventThread", JFR_THREAD, "Event Thread")
#define STACK_TRACE CONSTANT("stackTrace", JFR_STACK_TRACE, "Stack Trace")
#define THREAD_STATE CONSTANT("state", JFR_THREAD_STATE, "Thread State")
#define OBJECT_CLASS CONSTANT("objectClass", JFR_CLASS, "Object Class")
#define ADDRESS MEASURE("address", "Address", JFR_MEMORY_ADDRESS, NULL)
#define SLICE_OF_A_WAIT "A slice of a sampled wait for a lock. The durations add up; one wait may be many events"

static const struct type types[JFR_TYPE_COUNT] = {
    [JFR_BOOLEAN] = {.name = "boolean"},
    [JFR_INT] = {.name = "int"},
    [JFR_LONG] = {.name = "long"},
    [JFR_STRING] = {.name = "java.lang.String"},

    [JFR_LABEL] = {"jdk.jfr.Label", .fields = {VALUE("value", JFR_STRING, NULL)}},
    [JFR_DESCRIPTION] = {"jdk.jfr.Description", .fields = {VALUE("value", JFR_STRING, NULL)}},
    [JFR_CATEGORY] = {"jdk.jfr.Category", .fields = {ARRAY("value", JFR_STRING, NULL)}},
    [JFR_CONTENT_TYPE] = {.name = "jdk.jfr.ContentType"},
    [JFR_TIMESTAMP] = {"jdk.jfr.Timestamp", .fields = {VALUE("value", JFR_STRING, NULL)}},
    [JFR_TIMESPAN] = {"jdk.jfr.Timespan", .fields = {VALUE("value", JFR_STRING, NULL)}},
    [JFR_DATA_AMOUNT] = {"jdk.jfr.DataAmount", .fields = {VALUE("value", JFR_STRING, NULL)}},
    [JFR_MEMORY_ADDRESS] = {.name = "jdk.jfr.MemoryAddress"},
    [JFR_UNSIGNED] = {.name = "jdk.jfr.Unsigned"},

    [JFR_SYMBOL] = {"jdk.types.Symbol", "Symbol", .fields = {VALUE("string", JFR_STRING, "String")}, .is_simple = true},
    [JFR_PACKAGE] = {"jdk.types.Package", "Package", .fields = {CONSTANT("name", JFR_SYMBOL, "Name")}},
    [JFR_CLASS_LOADER] = {"jdk.types.ClassLoader", "Java Class Loader",
                          .fields = {CONSTANT("type", JFR_CLASS, "Type"), CONSTANT("name", JFR_SYMBOL, "Name")}},
    [JFR_CLASS] = {"java.lang.Class", "Java Class",
                   .fields = {CONSTANT("classLoader", JFR_CLASS_LOADER, "Class Loader"),
                              CONSTANT("name", JFR_SYMBOL, "Name"), CONSTANT("package", JFR_PACKAGE, "Package"),
                              VALUE("modifiers", JFR_INT, "Modifiers")}},
    [JFR_METHOD] = {"jdk.types.Method", "Java Method",
                    .fields = {CONSTANT("type", JFR_CLASS, "Type"), CONSTANT("name", JFR_SYMBOL, "Name"),
                               CONSTANT("descriptor", JFR_SYMBOL, "Descriptor"),
                               VALUE("modifiers", JFR_INT, "Modifiers"), VALUE("hidden", JFR_BOOLEAN, "Hidden")}},
    [JFR_FRAME_TYPE] = {"jdk.types.FrameType", "Frame Type",
                        .fields = {VALUE("description", JFR_STRING, "Description")}, .is_simple = true},
    [JFR_STACK_FRAME] = {"jdk.types.StackFrame", "Stack Frame",
                         .fields = {CONSTANT("method", JFR_METHOD, "Method"),
                                    VALUE("lineNumber", JFR_INT, "Line Number"),
                                    VALUE("bytecodeIndex", JFR_INT, "Bytecode Index"),
                                    CONSTANT("type", JFR_FRAME_TYPE, "Frame Type")}},
    [JFR_STACK_TRACE] = {"jdk.types.StackTrace", "Stack Trace",
                         .fields = {VALUE("truncated", JFR_BOOLEAN, "Truncated"),
                                    ARRAY("frames", JFR_STACK_FRAME, "Stack Frames")}},
    [JFR_THREAD_GROUP] = {"jdk.types.ThreadGroup", "Thread Group",
                          .fields = {CONSTANT("parent", JFR_THREAD_GROUP, "Parent"),
                                     VALUE("name", JFR_STRING, "Name")}},
    [JFR_THREAD] = {"java.lang.Thread", "Thread",
                    .fields = {VALUE("osName", JFR_STRING, "OS Thread Name"),
                               VALUE("osThreadId", JFR_LONG, "OS Thread Id"),
                               VALUE("javaName", JFR_STRING, "Java Thread Name"),
                               VALUE("javaThreadId", JFR_LONG, "Java Thread Id"),
                               CONSTANT("group", JFR_THREAD_GROUP, "Thread Group")}},
    [JFR_THREAD_STATE] = {"jdk.types.ThreadState", "Thread State", .fields = {VALUE("name", JFR_STRING, "Name")},
                          .is_simple = true},

    [JFR_EXECUTION_SAMPLE] = {"jdk.ExecutionSample", "Method Profiling Sample",
                              "A thread on a CPU, in Java, native or kernel code",
                              .category = {"Java Virtual Machine", "Profiling"},
                              .fields = {START_TIME, SAMPLED_THREAD, STACK_TRACE, THREAD_STATE}},
    [JFR_WALL_CLOCK_SAMPLE] = {"profiler.WallClockSample", "Wall Clock Sample",
                               "Some of a thread's time, running or not. Add up the time spans, not the events",
                               .category = {"Java Virtual Machine", "Profiling"},
                               .fields = {START_TIME, SAMPLED_THREAD, STACK_TRACE, THREAD_STATE,
                                          COUNT("samples", "Milliseconds"),
                                          MEASURE("timeSpan", "Time Span", JFR_TIMESPAN, "TICKS")}},
    [JFR_MONITOR_ENTER] = {"jdk.JavaMonitorEnter", "Java Monitor Blocked", SLICE_OF_A_WAIT,
                           .category = {"Java Application"},
                           .fields = {START_TIME, DURATION, EVENT_THREAD, STACK_TRACE,
                                      CONSTANT("monitorClass", JFR_CLASS, "Monitor Class"),
                                      CONSTANT("previousOwner", JFR_THREAD, "Previous Monitor Owner"), ADDRESS}},
    [JFR_THREAD_PARK] = {"jdk.ThreadPark", "Java Thread Park", SLICE_OF_A_WAIT, .category = {"Java Application"},
                         .fields = {START_TIME, DURATION, EVENT_THREAD, STACK_TRACE,
                                    CONSTANT("parkedClass", JFR_CLASS, "Class Parked On"),
                                    MEASURE("timeout", "Park Timeout", JFR_TIMESPAN, "NANOSECONDS"),
                                    MEASURE("until", "Park Until", JFR_TIMESTAMP, "MILLISECONDS_SINCE_EPOCH"),
                                    ADDRESS}},
    [JFR_ALLOCATION_SAMPLE] = {"jdk.ObjectAllocationSample", "Object Allocation Sample",
                               "A new object, which stands for as many bytes as its weight",
                               .category = {"Java Application"},
                               .fields = {START_TIME, EVENT_THREAD, STACK_TRACE, OBJECT_CLASS,
                                          MEASURE("weight", "Sample Weight", JFR_DATA_AMOUNT, "BYTES")}},
    [JFR_LIVE_OBJECT] = {"profiler.LiveObject", "Live Object",
                         "An object that survived a collection, which stands for as many bytes as its weight",
                         .category = {"Java Application"},
                         .fields = {START_TIME, EVENT_THREAD, STACK_TRACE, OBJECT_CLASS,
                                    MEASURE("allocationSize", "Sample Weight", JFR_DATA_AMOUNT, "BYTES"),
                                    MEASURE("allocationTime", "Allocation Time", JFR_TIMESTAMP, "TICKS")}},
    [JFR_GC_PAUSE] = {"jdk.GCPhasePause", "GC Phase Pause", "The collector has stopped the program",
                      .category = {"Java Virtual Machine", "GC", "Phases"},
                      .fields = {START_TIME, DURATION, COUNT("gcId", "GC Identifier"),
                                 VALUE("name", JFR_STRING, "Name")}},
    [JFR_ACTIVE_SETTING] = {"jdk.ActiveSetting", "Recording Setting", .category = {"Flight Recorder"},
                            .fields = {START_TIME, VALUE("id", JFR_LONG, "Event Id"),
                                       VALUE("name", JFR_STRING, "Setting Name"),
                                       VALUE("value", JFR_STRING, "Setting Value")}},
};

/* The metadata is a tree of elements, whose names and attributes are numbers in a table of strings. */
struct element {
    struct pool *strings;
    struct buffer attributes, children;
    size_t attribute_count, child_count;
};

static void add_attribute(struct element *element, const char *key, const char *value) {
    jfr_put_number(&element->attributes, pool_add_text(element->strings, key));
    jfr_put_number(&element->attributes, pool_add_text(element->strings, value));
    element->attribute_count++;
}

static void add_number(struct element *element, const char *key, long value) {
    AUTO_FREE char *text = must_format("%ld", value);
    add_attribute(element, key, text);
}

/* Releases the child. */
static void add_child(struct element *parent, const char *name, struct element *child) {
    must_succeed(!child->attributes.failed && !child->children.failed);
    struct buffer *out = &parent->children;
    jfr_put_number(out, pool_add_text(parent->strings, name));
    jfr_put_number(out, child->attribute_count);
    buffer_append(out, child->attributes.data, child->attributes.size);
    jfr_put_number(out, child->child_count);
    buffer_append(out, child->children.data, child->children.size);
    parent->child_count++;
    buffer_deinit(&child->attributes);
    buffer_deinit(&child->children);
}

static void add_annotation(struct element *parent, enum jfr_type type, const char *value) {
    struct element annotation = {.strings = parent->strings};
    add_number(&annotation, "class", type);
    if (value)
        add_attribute(&annotation, "value", value);
    add_child(parent, "annotation", &annotation);
}

static void add_category(struct element *parent, const struct type *type) {
    struct element annotation = {.strings = parent->strings};
    add_number(&annotation, "class", JFR_CATEGORY);
    for (size_t i = 0; i < ARRAY_LENGTH(type->category) && type->category[i]; i++) {
        AUTO_FREE char *key = must_format("value-%zu", i);
        add_attribute(&annotation, key, type->category[i]);
    }
    add_child(parent, "annotation", &annotation);
}

static void add_field(struct element *parent, const struct field *field) {
    struct element element = {.strings = parent->strings};
    add_attribute(&element, "name", field->name);
    add_number(&element, "class", field->type);
    if (field->form == FORM_CONSTANT)
        add_attribute(&element, "constantPool", "true");
    if (field->form == FORM_ARRAY)
        add_number(&element, "dimension", 1);
    if (field->label)
        add_annotation(&element, JFR_LABEL, field->label);
    if (field->meaning)
        add_annotation(&element, field->meaning, field->unit);
    add_child(parent, "field", &element);
}

static void add_type(struct element *parent, enum jfr_type id) {
    const struct type *type = &types[id];
    struct element element = {.strings = parent->strings};
    add_attribute(&element, "name", type->name);
    add_number(&element, "id", id);
    if (type->is_simple)
        add_attribute(&element, "simpleType", "true");
    if (id >= JFR_LABEL && id <= JFR_UNSIGNED)
        add_attribute(&element, "superType", "java.lang.annotation.Annotation");
    /* Without this, "jfr print" shows bare numbers. */
    if (id >= JFR_TIMESTAMP && id <= JFR_UNSIGNED)
        add_annotation(&element, JFR_CONTENT_TYPE, NULL);
    if (id >= JFR_EXECUTION_SAMPLE) {
        add_attribute(&element, "superType", "jdk.jfr.Event");
        add_category(&element, type);
    }
    if (type->label)
        add_annotation(&element, JFR_LABEL, type->label);
    if (type->description)
        add_annotation(&element, JFR_DESCRIPTION, type->description);
    for (size_t i = 0; i < ARRAY_LENGTH(type->fields) && type->fields[i].name; i++)
        add_field(&element, &type->fields[i]);
    add_child(parent, "class", &element);
}

static void add_root(struct element *tree, long zone_offset) {
    struct element metadata = {.strings = tree->strings};
    for (enum jfr_type id = JFR_BOOLEAN; id < JFR_TYPE_COUNT; id++)
        add_type(&metadata, id);
    struct element region = {.strings = tree->strings};
    add_attribute(&region, "locale", "en_US");
    add_number(&region, "gmtOffset", zone_offset * 1000);
    struct element root = {.strings = tree->strings};
    add_child(&root, "metadata", &metadata);
    add_child(&root, "region", &region);
    add_child(tree, "root", &root);
}

void jfr_types_put_metadata(struct buffer *out, long zone_offset) {
    AUTO(pool) struct pool strings = {0};
    struct element tree = {.strings = &strings};
    add_root(&tree, zone_offset);
    must_succeed(!tree.children.failed);

    AUTO(buffer) struct buffer body = {0};
    jfr_put_number(&body, JFR_METADATA);
    jfr_put_number(&body, 0); /* its time */
    jfr_put_number(&body, 0); /* its duration */
    jfr_put_number(&body, 1); /* its version: every chunk has the same */
    jfr_put_number(&body, strings.entries.count);
    vector_for_each (text, &strings.entries) {
        jfr_put_string(&body, text->data);
    }
    buffer_append(&body, tree.children.data, tree.children.size);
    buffer_deinit(&tree.children);
    jfr_put_event(out, &body);
}
