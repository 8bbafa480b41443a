/* The one part of jvm.h that may have to attach. */
#include "base/cleanup.h"
#include "capture/jvm/flags.h"
#include "capture/jvm/jattach.h"
#include "capture/jvm/jvm.h"
#include "capture/jvm/turn.h"

bool jvm_has_flag(const struct jvm *jvm, const char *name) {
    enum flag_value value = flags_peek(jvm, name);
    if (value != FLAG_UNKNOWN)
        return value == FLAG_ON;
    struct error ignored; /* the attach that follows meets the same fault, and reports it */
    AUTO_CLOSE int turn = turn_open_taken(jvm, &ignored);
    if (turn < 0)
        return false;
    AUTO(buffer) struct buffer output = {0};
    struct jattach_answer answer;
    if (!jattach_run(jvm, (const char *[]){"printflag", name, NULL}, &output, &answer, &ignored))
        return false;
    return !strncmp(answer.text, "-XX:+", strlen("-XX:+"));
}
