/* Any text as an SMAP. */
#include "agent/code/smap.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    AUTO_FREE char *text = fuzz_text(data, size);
    AUTO(smap) struct smap smap;
    smap_init(&smap, text, "Lp/A;");
    for (uint32_t i = 0; i < 20; i++) {
        const char *path = "";
        if (smap_translate(&smap, &path, &(uint32_t){i}) && strchr(path, '\n'))
            abort();
    }
    return 0;
}
