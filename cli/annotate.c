/* perf-jvm annotate. */
#include "report/annotate.h"

#include "base/cleanup.h"
#include "cli/reading.h"

enum { FLAG_SOURCE_PATH = FLAG_OWN, FLAG_ASM };

/* With a leading '-' among its letters, getopt gives this for a word that is no flag. */
enum { OPERAND = 1 };

static bool write_result(FILE *out, struct profile *profile, const struct reading *reading, void *options,
                         struct error *error) {
    return annotate_write(out, profile, &reading->report, options, error);
}

static int run(const struct command *command, int argc, char **argv) {
    static const struct option names[] = {REPORT_FLAGS,
                                          {"source-path", required_argument, NULL, FLAG_SOURCE_PATH},
                                          {"asm", no_argument, NULL, FLAG_ASM},
                                          {0}};
    struct reading reading;
    reading_init(&reading, command, "-");
    struct annotate_options options = {0};
    AUTO(buffer) struct buffer source_path = {0};
    for (int flag; (flag = reading_next_flag(&reading, argc, argv, "-" REPORT_LETTERS, names)) != -1;) {
        if (flag == FLAG_SOURCE_PATH)
            buffer_printf(&source_path, "%s:", optarg);
        else if (flag == FLAG_ASM)
            options.has_instructions = true;
        else if (flag == OPERAND && !options.method)
            options.method = optarg;
        else
            cli_usage_error(command, "unexpected \"%s\"; name one method, and the recording with -i", optarg);
    }
    if (!options.method)
        cli_usage_error(command, "name a method, such as HashMap.get; \"perf-jvm report\" lists the hottest");
    reading.profile.needs_recording = options.has_instructions ? "--asm" : NULL;
    options.source_path = must_text(&source_path);
    options.output = reading.output;
    options.screen = reading_screen(&reading);
    return reading_run(&reading, write_result, &options);
}

const struct command annotate_command = {
    "annotate",
    "Show a method's source with the cost of each line, and its hot instructions",
    "annotate METHOD [--source-path DIR:JAR:...] [--asm] [FLAGS]\n"
    "Prints the method's lines with their self and total, summed over the interpreter, every compiled version, and\n"
    "every method into which it was inlined. METHOD is any unambiguous tail of a name, such as HashMap.get.\n\n"
    "  --source-path PATH  Folders and source jars, joined with ':'. After them come this folder, its Maven and\n"
    "                      Gradle folders, and the JDK's src.zip\n"
    "  --asm               Also show its hot instructions; needs objdump\n"
    "  -o FILE             Write here, not to standard output\n" REPORT_HELP,
    run,
};
