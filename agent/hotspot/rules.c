/* What holds on every processor. */
#include "agent/hotspot/rules.h"

#include "base/cleanup.h"

#if defined __x86_64__
const struct rules_processor *const rules_own_processor = &rules_x86_64;
#elif defined __aarch64__
const struct rules_processor *const rules_own_processor = &rules_aarch64;
#else
const struct rules_processor *const rules_own_processor = NULL;
#endif

void rules_add_row(const struct rules_code *code, size_t at, enum sidecar_rule rule, uint32_t size, bool is_optional) {
    if (at < code->size)
        buffer_append(code->rows, &(struct rule_row){(uint32_t)at, size, rule, is_optional}, sizeof(struct rule_row));
}

static bool starts_with(const char *name, const char *start) {
    return !strncmp(name, start, strlen(start));
}

static bool is_leaf_stub(const char *name) {
    static const char *const prefixes[] = {"vtable stub",  "itable stub",       "InlineCacheBuffer",
                                           "jni_fast_Get", "flush_icache_stub", "native signature handlers"};
    for (size_t i = 0; i < ARRAY_LENGTH(prefixes); i++)
        if (starts_with(name, prefixes[i]))
            return true;
    return false;
}

void rules_find(const struct rules_processor *processor, const struct rules_code *code, const char *stub_name) {
    if (stub_name && !strcmp(stub_name, "Interpreter")) {
        rules_add_row(code, 0, SIDECAR_RULE_INTERPRETER, 0, false);
        return;
    }
    rules_add_row(code, 0, SIDECAR_RULE_STACK, processor->call_size, false);
    /* A method with no frame is a method handle's intrinsic, which only jumps on. */
    if (stub_name ? is_leaf_stub(stub_name) : !code->frame_size)
        return;
    if (stub_name && starts_with(stub_name, "I2C/C2I")) {
        processor->scan_adapters(code);
        return;
    }
    if (processor->scan(code, stub_name))
        return;
    buffer_clear(code->rows);
    if (code->frame_size >= 2 * sizeof(uint64_t))
        rules_add_row(code, 0, SIDECAR_RULE_AT_CALLS, code->frame_size, false);
}
