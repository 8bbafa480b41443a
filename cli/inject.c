/* perf-jvm inject. */
#include "report/inject.h"

#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/memory.h"
#include "cli/reading.h"

#define DEFAULT_OUTPUT "perf.jit.data"

static bool write_result(FILE *out, struct profile *profile, const struct reading *reading, void *source_path,
                         struct error *error) {
    bool is_stdout = !strcmp(reading->output, "-");
    AUTO_FREE char *folder =
        must_format("%s.jvm", is_stdout || !strncmp(reading->output, "/dev/", 5) ? DEFAULT_OUTPUT : reading->output);
    struct inject_options options = {folder, source_path, reading->report.omits_inlined, is_stdout || ftell(out) < 0};
    /* As private as perf makes its own recordings. */
    struct stat status;
    if (!is_stdout && !fstat(fileno(out), &status) && S_ISREG(status.st_mode))
        fchmod(fileno(out), 0600);
    return inject_write(out, profile, &options, error);
}

static int run(const struct command *command, int argc, char **argv) {
    static const struct option names[] = {
        READING_FLAGS, {"source-path", required_argument, NULL, FLAG_OWN}, {"jit", no_argument, NULL, 'j'}, {0}};
    struct reading reading;
    reading_init(&reading, command, DEFAULT_OUTPUT);
    reading.profile.skips_symbols = true;
    reading.profile.needs_recording = "inject";
    char *source_path = NULL;
    for (int flag; (flag = reading_next_flag(&reading, argc, argv, "i:o:j", names)) != -1;)
        source_path = flag == FLAG_OWN ? optarg : source_path;
    reading_refuse_terminal(&reading);
    return reading_run(&reading, write_result, source_path);
}

const struct command inject_command = {
    "inject",
    "Name generated code for stock perf, in place of \"perf inject --jit\"",
    "inject [-i IN] [-o OUT] [FLAGS]\n"
    "Writes a recording for perf report, script and annotate, with inlined frames and whole thread names. One ELF\n"
    "file for each process goes to OUT.jvm/.\n\n"
    "  -o FILE             The new recording (default " DEFAULT_OUTPUT "); - is standard output\n" READING_HELP
    "  --source-path DIRS  Source roots, joined with ':', so that perf annotate works from any folder\n"
    "  -j, --jit           Ignored\n",
    run,
};
