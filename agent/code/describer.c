/* Ties a method cache to the numbers and records that are built from it. */
#include "agent/code/describer.h"

void describer_init(struct describer *describer, const struct method_source *source, atomic_uint *last_number) {
    *describer = (struct describer){.definitions.last_number = last_number};
    method_cache_init(&describer->methods, source);
    lines_writer_init(&describer->lines, &describer->methods, &describer->definitions);
}

void describer_deinit(struct describer *describer) {
    buffer_deinit(&describer->symbol);
    lines_writer_deinit(&describer->lines);
    definitions_deinit(&describer->definitions);
    method_cache_deinit(&describer->methods);
}

static bool describe(struct describer *describer, jmethodID id, const struct compiled_code *code, bool jvm_names) {
    const struct method *method = method_cache_get(&describer->methods, id);
    if (!method)
        return false;
    buffer_clear(&describer->symbol);
    method_append_symbol(&describer->symbol, method, jvm_names);
    lines_write(&describer->lines, code);
    return true;
}

bool describer_ask(struct describer *describer, jmethodID id, const struct compiled_code *code, bool jvm_names) {
    definitions_settle(&describer->definitions, false); /* those of an answer that went unused */
    return describe(describer, id, code, jvm_names);
}

void describer_drop_doubtful(struct describer *describer, jmethodID id, const struct compiled_code *code,
                             bool jvm_names) {
    if (method_cache_drop_redefined_lines(&describer->methods))
        describe(describer, id, code, jvm_names);
}
