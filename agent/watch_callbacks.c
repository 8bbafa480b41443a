/* Each callback says what its event's arguments are, and which triggers it feeds. */
#include "agent/watch_callbacks.h"

#include "agent/instance.h"
#include "agent/watch/events.h"
#include "agent/watch/triggers.h"
#include "base/cleanup.h"
#include "format/java_names.h"

/* Declares `watch`, and returns from the callback if it has been detached. */
#define WITH_WATCH                                                                                                     \
    WITH_AGENT;                                                                                                        \
    struct watch *watch = instance_watch(agent, jvmti);                                                                \
    if (!watch)                                                                                                        \
    return

/* Runs the statement or block that follows, with `event`, if the event is wanted, and then sends it. */
#define IF_STORED(type, jni, thread)                                                                                   \
    for (AUTO(watch_event) struct watch_event event = watch_event_begin(watch, EVENT_##type, jni, thread);             \
         watch_event_is_open(&event); watch_event_send(&event))

#define AT(method, location) (&(struct trigger){watch, jni, method, location})

static void store_bare(struct watch *watch, enum event_type type, JNIEnv *jni, jthread thread) {
    AUTO(watch_event) struct watch_event event = watch_event_begin(watch, type, jni, thread);
    if (watch_event_is_open(&event))
        watch_event_send(&event);
}

void watch_callbacks_vm_event(struct watch *watch, enum event_type type, JNIEnv *jni) {
    store_bare(watch, type, jni, NULL);
}

static void JNICALL on_vm_start(jvmtiEnv *jvmti, JNIEnv *jni) {
    WITH_WATCH;
    store_bare(watch, EVENT_VM_START, jni, NULL);
}

static void JNICALL on_thread_start(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread) {
    WITH_WATCH;
    store_bare(watch, EVENT_THREAD_START, jni, thread);
}

static void JNICALL on_thread_end(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread) {
    WITH_WATCH;
    store_bare(watch, EVENT_THREAD_END, jni, thread);
}

static void JNICALL on_class_file(jvmtiEnv *jvmti, JNIEnv *jni, UNUSED jclass redefined, UNUSED jobject loader,
                                  const char *name, UNUSED jobject domain, jint size, UNUSED const unsigned char *bytes,
                                  UNUSED jint *new_size, UNUSED unsigned char **new_bytes) {
    WITH_WATCH;
    IF_STORED (CLASS_FILE_LOAD_HOOK, jni, NULL) {
        AUTO(buffer) struct buffer signature = {0};
        AUTO(buffer) struct buffer readable = {0};
        buffer_printf(&signature, "L%s;", name ? name : "?");
        java_append_type(&readable, buffer_text(&signature));
        watch_event_add_text(&event, "class", buffer_text(&readable));
        watch_event_add_number(&event, "size", size);
    }
}

static void JNICALL on_class_load(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jclass class) {
    WITH_WATCH;
    IF_STORED (CLASS_LOAD, jni, thread) {
        watch_event_add_class(&event, class);
    }
    triggers_class(AT(NULL, 0), POINT_LOAD, class);
}

static void JNICALL on_class_prepare(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jclass class) {
    WITH_WATCH;
    IF_STORED (CLASS_PREPARE, jni, thread) {
        watch_event_add_class(&event, class);
    }
    watch_add_class(watch, jni, class);
    triggers_class(AT(NULL, 0), POINT_PREPARE, class);
}

static void JNICALL on_method_entry(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jmethodID method) {
    WITH_WATCH;
    IF_STORED (METHOD_ENTRY, jni, thread) {
        watch_event_add_method(&event, "method", method);
    }
    triggers_method_entry(AT(method, 0));
}

static void JNICALL on_method_exit(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jmethodID method, jboolean is_popped,
                                   UNUSED jvalue result) {
    WITH_WATCH;
    IF_STORED (METHOD_EXIT, jni, thread) {
        watch_event_add_method(&event, "method", method);
        watch_event_add_text(&event, "by", is_popped ? "exception" : "return");
    }
}

static void JNICALL on_single_step(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jmethodID method, jlocation location) {
    WITH_WATCH;
    IF_STORED (SINGLE_STEP, jni, thread) {
        watch_event_add_place(&event, method, location);
    }
}

static void JNICALL on_native_bind(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jmethodID method, void *address,
                                   void **bound) {
    WITH_WATCH;
    IF_STORED (NATIVE_METHOD_BIND, jni, thread) {
        watch_event_add_method(&event, "method", method);
        watch_event_add_address(&event, address);
    }
    watch_bind(watch, jni, method, address, bound);
}

void watch_callbacks_native_entry(jmethodID method, JNIEnv *jni) {
    WITH_AGENT;
    for (size_t i = 0; agent && i < agent->watch_count; i++) {
        struct watch *watch = agent->watches[i];
        triggers_native_entry(AT(method, 0));
    }
}

static void JNICALL on_exception(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jmethodID method, jlocation location,
                                 jobject exception, jmethodID catcher, UNUSED jlocation catch_location) {
    WITH_WATCH;
    IF_STORED (EXCEPTION, jni, thread) {
        watch_event_add_object(&event, "exception", exception);
        watch_event_add_place(&event, method, location);
        if (catcher)
            watch_event_add_method(&event, "catcher", catcher);
    }
    triggers_throw(AT(method, location), exception, catcher);
}

static void JNICALL on_catch(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jmethodID method, jlocation location,
                             jobject exception) {
    WITH_WATCH;
    IF_STORED (EXCEPTION_CATCH, jni, thread) {
        watch_event_add_object(&event, "exception", exception);
        watch_event_add_place(&event, method, location);
    }
    triggers_catch(AT(method, location), exception);
}

static void JNICALL on_method_load(jvmtiEnv *jvmti, jmethodID method, jint size, const void *address,
                                   UNUSED jint map_length, UNUSED const jvmtiAddrLocationMap *map,
                                   UNUSED const void *info) {
    WITH_WATCH;
    if (code_log_is_replaying(&agent->code))
        return; /* JDK 8 sends a replay to every environment */
    IF_STORED (COMPILED_METHOD_LOAD, NULL, NULL) {
        watch_event_add_method(&event, "method", method);
        watch_event_add_address(&event, address);
        watch_event_add_number(&event, "size", size);
    }
}

/* The method's class may be gone, so its id must not be used. */
static void JNICALL on_method_unload(jvmtiEnv *jvmti, UNUSED jmethodID method, const void *address) {
    WITH_WATCH;
    IF_STORED (COMPILED_METHOD_UNLOAD, NULL, NULL) {
        watch_event_add_address(&event, address);
    }
}

static void JNICALL on_stub(jvmtiEnv *jvmti, const char *name, const void *address, jint size) {
    WITH_WATCH;
    IF_STORED (DYNAMIC_CODE_GENERATED, NULL, NULL) {
        watch_event_add_text(&event, "name", name);
        watch_event_add_address(&event, address);
        watch_event_add_number(&event, "size", size);
    }
}

static void JNICALL on_data_dump(jvmtiEnv *jvmti) {
    WITH_WATCH;
    store_bare(watch, EVENT_DATA_DUMP_REQUEST, NULL, NULL);
    watch_write_counts(watch);
}

static void JNICALL on_contended_enter(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jobject object) {
    WITH_WATCH;
    IF_STORED (MONITOR_CONTENDED_ENTER, jni, thread) {
        watch_event_add_object(&event, "monitor", object);
        watch_event_add_virtual_thread(&event, thread);
    }
}

static void JNICALL on_contended_entered(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jobject object) {
    WITH_WATCH;
    IF_STORED (MONITOR_CONTENDED_ENTERED, jni, thread) {
        watch_event_add_object(&event, "monitor", object);
        watch_event_add_virtual_thread(&event, thread);
    }
}

static void JNICALL on_wait(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jobject object, jlong timeout) {
    WITH_WATCH;
    IF_STORED (MONITOR_WAIT, jni, thread) {
        watch_event_add_object(&event, "monitor", object);
        watch_event_add_number(&event, "timeout_ms", timeout);
        watch_event_add_virtual_thread(&event, thread);
    }
}

static void JNICALL on_waited(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jobject object, jboolean has_timed_out) {
    WITH_WATCH;
    IF_STORED (MONITOR_WAITED, jni, thread) {
        watch_event_add_object(&event, "monitor", object);
        watch_event_add_text(&event, "by", has_timed_out ? "timeout" : "notify");
        watch_event_add_virtual_thread(&event, thread);
    }
}

static void JNICALL on_exhausted(jvmtiEnv *jvmti, JNIEnv *jni, UNUSED jint flags, UNUSED const void *reserved,
                                 const char *description) {
    WITH_WATCH;
    IF_STORED (RESOURCE_EXHAUSTED, jni, NULL) {
        watch_event_add_text(&event, "description", description);
    }
}

static void JNICALL on_allocation(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, UNUSED jobject object, jclass class,
                                  jlong size) {
    WITH_WATCH;
    IF_STORED (VM_OBJECT_ALLOC, jni, thread) {
        watch_event_add_class(&event, class);
        watch_event_add_number(&event, "size", size);
    }
}

/* These two run at a safepoint, where JNI and nearly all of JVMTI are forbidden. */
static void JNICALL on_collection_start(jvmtiEnv *jvmti) {
    WITH_WATCH;
    store_bare(watch, EVENT_GARBAGE_COLLECTION_START, NULL, NULL);
}

static void JNICALL on_collection_finish(jvmtiEnv *jvmti) {
    WITH_WATCH;
    store_bare(watch, EVENT_GARBAGE_COLLECTION_FINISH, NULL, NULL);
}

static void JNICALL on_breakpoint(jvmtiEnv *jvmti, JNIEnv *jni, UNUSED jthread thread, jmethodID method,
                                  jlocation location) {
    WITH_WATCH;
    triggers_breakpoint(AT(method, location));
}

static void JNICALL on_field_read(jvmtiEnv *jvmti, JNIEnv *jni, UNUSED jthread thread, jmethodID method,
                                  jlocation location, jclass class, UNUSED jobject object, jfieldID field) {
    WITH_WATCH;
    triggers_field(AT(method, location), POINT_READ, class, field);
}

static void JNICALL on_field_write(jvmtiEnv *jvmti, JNIEnv *jni, UNUSED jthread thread, jmethodID method,
                                   jlocation location, jclass class, UNUSED jobject object, jfieldID field,
                                   UNUSED char type, UNUSED jvalue value) {
    WITH_WATCH;
    triggers_field(AT(method, location), POINT_WRITE, class, field);
}

const jvmtiEventCallbacks watch_callbacks = {
    .VMStart = on_vm_start,
    .ThreadStart = on_thread_start,
    .ThreadEnd = on_thread_end,
    .ClassFileLoadHook = on_class_file,
    .ClassLoad = on_class_load,
    .ClassPrepare = on_class_prepare,
    .MethodEntry = on_method_entry,
    .MethodExit = on_method_exit,
    .SingleStep = on_single_step,
    .NativeMethodBind = on_native_bind,
    .Exception = on_exception,
    .ExceptionCatch = on_catch,
    .CompiledMethodLoad = on_method_load,
    .CompiledMethodUnload = on_method_unload,
    .DynamicCodeGenerated = on_stub,
    .DataDumpRequest = on_data_dump,
    .MonitorContendedEnter = on_contended_enter,
    .MonitorContendedEntered = on_contended_entered,
    .MonitorWait = on_wait,
    .MonitorWaited = on_waited,
    .ResourceExhausted = on_exhausted,
    .VMObjectAlloc = on_allocation,
    .GarbageCollectionStart = on_collection_start,
    .GarbageCollectionFinish = on_collection_finish,
    .Breakpoint = on_breakpoint,
    .FieldAccess = on_field_read,
    .FieldModification = on_field_write,
};
