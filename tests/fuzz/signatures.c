/* Any text as a signature, a descriptor and a symbol. */
#include "format/java_names.h"
#include "profile/frames.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    AUTO_FREE char *text = fuzz_text(data, size);
    AUTO(store) struct store store;
    store_init(&store);
    frames_of_symbol(&store, text, true);
    if (strpbrk(pool_text(&store.strings, frames_of_method(&store, text, text, text).full_name), ";\n"))
        abort();
    java_append_source_path(&store.scratch, text, size % 2 ? text : NULL);
    return 0;
}
