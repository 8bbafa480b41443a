/* perf-jvm flame. */
#include "report/flame.h"

#include "base/cleanup.h"
#include "cli/reading.h"

static bool write_result(FILE *out, struct profile *profile, struct profile *base, const struct reading *reading,
                         UNUSED void *argument, struct error *error) {
    return flame_write(out, profile, base, &reading->report, error);
}

static int run(const struct command *command, int argc, char **argv) {
    struct reading reading;
    reading_init(&reading, command, "flame.html");
    reading_next_flag(&reading, argc, argv, REPORT_LETTERS, (const struct option[]){REPORT_FLAGS, BASE_FLAG, {0}});
    return reading_announce(&reading, reading_compare(&reading, write_result, NULL));
}

const struct command flame_command = {
    "flame",
    "Write a flame graph, as one HTML page",
    "flame [-o FILE] [--base OTHER] [FLAGS]\n"
    "Writes a flame graph that works offline, with zoom, search, a callers view and a choice of thread.\n\n"
    "  -o FILE             The page (default flame.html); - is standard output\n"
    "  --base OTHER        Colour by the difference from this recording\n" REPORT_HELP,
    run,
};
