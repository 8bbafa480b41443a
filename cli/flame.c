/* perf-jvm flame. */
#include "report/flame.h"

#include "base/cleanup.h"
#include "cli/reading.h"

static bool write_result(FILE *out, struct profile *profile, const struct reading *reading, void *base_path,
                         struct error *error) {
    if (!base_path)
        return flame_write(out, profile, NULL, &reading->report, error);
    struct profile_options options = reading->profile;
    options.input = base_path;
    AUTO(profile) struct profile *base = profile_create(&options, error);
    if (!base || !reading_check_output(reading, base, error))
        return false;
    if (!flame_write(out, profile, base, &reading->report, error))
        return false;
    reading_print_warnings(base);
    return true;
}

static int run(const struct command *command, int argc, char **argv) {
    static const struct option names[] = {REPORT_FLAGS, {"base", required_argument, NULL, FLAG_OWN}, {0}};
    struct reading reading;
    reading_init(&reading, command, "flame.html");
    char *base_path = NULL;
    while (reading_next_flag(&reading, argc, argv, REPORT_LETTERS, names) != -1)
        base_path = optarg;
    return reading_announce(&reading, reading_run(&reading, write_result, base_path));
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
