/* Code that is not Java has no class or package, and counts for its kind. */
#include "report/row_names.h"

#include "base/cleanup.h"

const char *const table_key_names[TABLE_KEY_COUNT] = {"method", "line",    "class", "package",
                                                      "thread", "process", "kind"};

struct frame row_names_reduce(enum table_key key, const struct report_options *options, const struct frame *frame) {
    struct frame reduced = {.name = frame->name, .full_name = frame->full_name, .kind = frame->kind};
    if (key == BY_KIND) {
        reduced.maker = frame->maker;
    } else if (frame_is_method(frame) && !frame_is_unnamed_interpreted(frame)) {
        reduced.kind = FRAME_JAVA;
    }
    if (key == BY_LINE || (key == BY_METHOD && options->has_lines)) {
        reduced.file = frame->file;
        reduced.line = frame->line;
        reduced.is_elsewhere = frame->is_elsewhere;
    }
    return reduced;
}

/* NULL for a mark. A native method's wrapper, which no compiler made, is the JVM's code. */
static const char *kind_name(const struct frame *frame) {
    static const char *const kinds[FRAME_KIND_COUNT] = {[FRAME_INTERPRETED] = "interpreted",
                                                        [FRAME_JVM] = "JVM",
                                                        [FRAME_NATIVE] = "native",
                                                        [FRAME_KERNEL] = "kernel",
                                                        [FRAME_JAVA] = "Java"};
    static const char *const makers[] = {[MADE_BY_UNKNOWN] = "compiled",
                                         [MADE_BY_JVM] = "JVM",
                                         [MADE_BY_C1] = "C1",
                                         [MADE_BY_C2] = "C2",
                                         [MADE_BY_JVMCI] = "JVMCI"};
    return frame->kind == FRAME_COMPILED || frame->kind == FRAME_INLINED ? makers[frame->maker] : kinds[frame->kind];
}

static void append_owner(struct buffer *out, enum table_key key, const char *method) {
    const char *end = strrchr(method, '.');
    if (end && key == BY_PACKAGE)
        end = memrchr(method, '.', (size_t)(end - method));
    if (end)
        buffer_append(out, method, (size_t)(end - method));
    else
        buffer_append_text(out, key == BY_PACKAGE ? "[default package]" : method);
}

void row_names_append(struct buffer *out, enum table_key key, const struct profile *profile,
                      const struct report_options *options, const struct frame *frame) {
    const char *name = profile_text(profile, frame->name);
    if (frame->kind == FRAME_MARK) {
        buffer_append_text(out, name);
    } else if (key == BY_KIND) {
        buffer_append_text(out, kind_name(frame));
    } else if (key == BY_METHOD || key == BY_LINE) {
        tally_append_name(out, profile,
                          &(struct report_options){.has_signatures = options->has_signatures, .has_lines = true},
                          frame);
    } else if (frame->kind == FRAME_JAVA) {
        append_owner(out, key, name);
    } else {
        buffer_printf(out, "[%s]", kind_name(frame));
    }
}

static bool starts_with_any(const char *text, const char *const *starts) {
    for (; *starts; starts++)
        if (!strncmp(text, *starts, strlen(*starts)))
            return true;
    return false;
}

/* Threads' names serve where libjvm.so has no symbols, and frames where the threads have no names, or where the VM
 * thread collects. */
const char *row_names_service(const struct profile *profile, const struct frame *frame) {
    static const char *const compiler_threads[] = {"C1 Compiler", "C2 Compiler", "JVMCI Compiler", "JVMCI-native Co",
                                                   NULL};
    static const char *const compiler_frames[] = {"CompileBroker::compiler_thread_loop", NULL};
    static const char *const collector_threads[] = {
        "GC Thread#", "GC task thread", "G1 ",     "Gang worker#", "Concurrent Mark", "CMS ",        "ZWorker",
        "ZDriver",    "ZDirector",      "XWorker", "XDriver",      "XDirector",       "Shenandoah ", NULL};
    static const char *const collector_frames[] = {"ConcurrentGCThread::run",
                                                   "GCTaskThread::run",
                                                   "VM_G1",
                                                   "VM_GenCollect",
                                                   "VM_Parallel",
                                                   "VM_Serial",
                                                   "VM_CGC_",
                                                   "VM_CMS_",
                                                   "VM_Z",
                                                   "VM_X",
                                                   "VM_Shenandoah",
                                                   NULL};
    const char *name = profile_text(profile, frame->name);
    if (frame->kind != FRAME_MARK && frame->kind != FRAME_JVM)
        return NULL;
    if (starts_with_any(name, frame->kind == FRAME_MARK ? compiler_threads : compiler_frames))
        return "compilers";
    return starts_with_any(name, frame->kind == FRAME_MARK ? collector_threads : collector_frames) ? "collector" : NULL;
}
