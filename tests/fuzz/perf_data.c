/* Any bytes as a recording, through fold, jfr and inject. */
#include "report/fold.h"
#include "report/inject.h"
#include "report/jfr.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct error error;
    struct profile_options options = {.input = "fuzz", .skips_symbols = true};
    AUTO(profile) struct profile *profile = profile_create_from_bytes(&options, cursor_over(data, size), &error);
    if (!profile)
        return 0;
    fold_write(fuzz_nowhere(), profile, profile, &(struct report_options){.by_thread = true, .has_lines = true},
               &error);
    jfr_write(fuzz_nowhere(), profile, &(struct report_options){0}, 1024, &error);
    inject_write(fuzz_nowhere(), profile, &(struct inject_options){.folder = "injected", .is_pipe = size % 2}, &error);
    return 0;
}
