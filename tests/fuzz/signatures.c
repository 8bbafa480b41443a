/* Any text as a signature, a descriptor and a symbol. */
#include "format/java_names.h"
#include "profile/frame.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    AUTO_FREE char *text = fuzz_text(data, size);
    AUTO(context) struct context context;
    context_init(&context);
    frame_of_symbol(&context, text, true);
    if (strpbrk(pool_text(&context.strings, frame_of_method(&context, text, text, text).full_name), ";\n"))
        abort();
    java_append_source_path(&context.scratch, text, size % 2 ? text : NULL);
    return 0;
}
