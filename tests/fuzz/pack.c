/* Any bytes as a pack, through the readers. */
#include "report/pack.h"

#include "tests/fuzz/packs.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct cursor bytes = cursor_over(data, size);
    AUTO(buffer) struct buffer made = {0};
    if (!pack_is_in(bytes)) {
        fuzz_append_pack(&made, &bytes);
        bytes = cursor_over(made.data, made.size);
    }
    struct error error;
    struct profile_options options = {.input = "fuzz", .skips_symbols = true};
    AUTO(profile) struct profile *profile = profile_create_from_bytes(&options, bytes, &error);
    if (!profile)
        return 0;
    if (size % 7)
        fuzz_read(profile, size % 5 ? NULL : profile, size);
    else
        pack_write(fuzz_nowhere(), profile, &(struct selection_options){0}, &error);
    return 0;
}
