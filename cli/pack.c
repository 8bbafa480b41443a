/* perf-jvm pack. */
#include "report/pack.h"

#include "base/cleanup.h"
#include "cli/reading.h"

static bool write_result(FILE *out, struct profile *profile, const struct reading *reading, UNUSED void *argument,
                         struct error *error) {
    return pack_write(out, profile, &reading->report.selection, error);
}

static int run(const struct command *command, int argc, char **argv) {
    struct reading reading;
    reading_init(&reading, command, "profile.jvmprof");
    reading_next_flag(&reading, argc, argv, REPORT_LETTERS, (const struct option[]){SELECTING_FLAGS, {0}});
    reading_refuse_terminal(&reading);
    return reading_announce(&reading, reading_run(&reading, write_result, NULL));
}

const struct command pack_command = {
    "pack",
    "Write every sample, resolved, to one small file that needs no other",
    "pack [-o FILE] [FLAGS]\n"
    "Writes the samples of every event with their times, threads and lines, the JVM's pauses and the warnings. It "
    "holds\n"
    "no code and no stack contents. Every reader but inject, events and \"annotate --asm\" takes it with -i.\n\n"
    "  -o FILE             The pack (default profile.jvmprof); - is standard output\n" SELECTING_HELP
    "  --event NAME        Only this event\n",
    run,
};
