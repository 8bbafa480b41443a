/* perf-jvm fold. */
#include "report/fold.h"

#include "base/cleanup.h"
#include "cli/reading.h"

static bool write_result(FILE *out, struct profile *profile, struct profile *base, const struct reading *reading,
                         UNUSED void *argument, struct error *error) {
    return fold_write(out, profile, base, &reading->report, error);
}

static int run(const struct command *command, int argc, char **argv) {
    struct reading reading;
    reading_init(&reading, command, "-");
    reading_next_flag(&reading, argc, argv, REPORT_LETTERS, (const struct option[]){REPORT_FLAGS, BASE_FLAGS, {0}});
    /* Folded stacks do not name their unit, so scripts rely on it. */
    reading.report.selection.keeps_samples = !reading.base && !reading.report.base_time;
    return reading_compare(&reading, write_result, NULL);
}

const struct command fold_command = {
    "fold",
    "Print folded stacks, for flamegraph.pl and speedscope",
    "fold [--base OTHER] [FLAGS]\n"
    "Prints a line for each distinct stack: \"process;frame;frame count\". Java frames end in _[j], inlined ones in\n"
    "_[i], and the kernel's in _[k].\n\n"
    "  --base OTHER        Print this recording's count first, for a differential flame graph\n" BASE_TIME_HELP
    "  -o FILE             Write here, not to standard output\n" REPORT_HELP,
    run,
};
