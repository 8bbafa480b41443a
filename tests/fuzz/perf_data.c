/* Any bytes as a recording, through one of fold, jfr and inject. */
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
    struct report_options report = {.by_thread = true, .has_lines = true};
    if (size % 3 == 0)
        fold_write(fuzz_nowhere(), profile, size % 4 ? NULL : profile, &report, &error);
    else if (size % 3 == 1)
        jfr_write(fuzz_nowhere(), profile, &(struct report_options){0}, 1024, &error);
    else
        inject_write(fuzz_nowhere(), profile, &(struct inject_options){.folder = "injected", .is_pipe = size % 2},
                     &error);
    return 0;
}
