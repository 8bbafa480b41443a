/* From JDK 26 on, a name also tells the stub's group: "call_stub" has become "Stub Generator call_stub_stub", and then
 * "call_stub_stub (stub gen)". */
#include "profile/symbols/stub_names.h"

#include <stdbool.h>
#include <string.h>
#include <strings.h>

#include "base/cleanup.h"

static const char *const groups[] = {"Stub Generator ", "Shared Runtime "};

/* By how a name starts, after its group. */
static const struct {
    const char *start;
    enum stub_role role;
} roles[] = {
    {"call_stub", STUB_CALLS_JAVA},
    {"I2C/C2I", STUB_ADAPTER},
    {"vtable stub", STUB_DISPATCH},
    {"itable stub", STUB_DISPATCH},
    {"vtable chunks", STUB_DISPATCH},
    {"InlineCacheBuffer", STUB_DISPATCH},
    {"SafepointBlob", STUB_SAFEPOINT},
    {"polling_page", STUB_SAFEPOINT},
    {"cont_returnBarrier", STUB_CONTINUATION_BASE},
    {"Cont thaw return barrier", STUB_CONTINUATION_BASE},
};

static bool starts_with(const char *name, const char *start) {
    return !strncasecmp(name, start, strlen(start));
}

/* A native method, in either of the agent's spellings. */
static bool enters_continuation(const char *name) {
    return strstr(name, "enterSpecial(") && strstr(name, "Continuation") && strstr(name, "internal");
}

enum stub_role stub_names_role(const char *name) {
    if (enters_continuation(name))
        return STUB_CONTINUATION_BASE;
    if (name[strcspn(name, ".;")]) /* a method */
        return STUB_ORDINARY;
    for (size_t i = 0; i < ARRAY_LENGTH(groups); i++)
        if (starts_with(name, groups[i]))
            name += strlen(groups[i]);
    for (size_t i = 0; i < ARRAY_LENGTH(roles); i++)
        if (starts_with(name, roles[i].start))
            return roles[i].role;
    return STUB_ORDINARY;
}
