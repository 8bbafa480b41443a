/* perf-jvm pprof. */
#include "report/pprof.h"

#include "base/cleanup.h"
#include "cli/reading.h"

static bool write_result(FILE *out, struct profile *profile, const struct reading *reading, UNUSED void *argument,
                         struct error *error) {
    return pprof_write(out, profile, &reading->report, error);
}

static int run(const struct command *command, int argc, char **argv) {
    struct reading reading;
    reading_init(&reading, command, "profile.pb.gz");
    reading_next_flag(&reading, argc, argv, REPORT_LETTERS, (const struct option[]){REPORT_FLAGS, {0}});
    reading_refuse_terminal(&reading);
    return reading_announce(&reading, reading_run(&reading, write_result, NULL));
}

const struct command pprof_command = {
    "pprof",
    "Write a profile for go tool pprof, Pyroscope and Parca",
    "pprof [-o FILE] [FLAGS]\n"
    "Writes a gzipped profile.proto, with files, lines, inlined frames and thread labels.\n\n"
    "  -o FILE             The profile (default profile.pb.gz); - is standard output\n" REPORT_HELP,
    run,
};
