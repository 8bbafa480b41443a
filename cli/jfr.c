/* perf-jvm jfr. */
#include "report/jfr.h"

#include <ctype.h>
#include <strings.h>

#include "cli/reading.h"

enum { FLAG_CHUNK_SIZE = FLAG_OWN };
enum { KILOBYTE = 1 << 10, MEGABYTE = 1 << 20 };

/* Readers take a chunk's size for an int. */
static size_t parse_chunk_size(const struct command *command, const char *text) {
    char *suffix;
    size_t number = strtoul(text, &suffix, 10);
    size_t unit = 0;
    if (!strcasecmp(suffix, "K"))
        unit = KILOBYTE;
    if (!strcasecmp(suffix, "M"))
        unit = MEGABYTE;
    if (!isdigit((unsigned char)*text) || !number || !unit || number > 1024 * MEGABYTE / unit)
        cli_usage_error(command, "--chunk-size takes a size from 1K to 1024M, not \"%s\"", text);
    return number * unit;
}

static bool write_result(FILE *out, struct profile *profile, const struct reading *reading, void *chunk_size,
                         struct error *error) {
    return jfr_write(out, profile, &reading->report, *(const size_t *)chunk_size, error);
}

static int run(const struct command *command, int argc, char **argv) {
    static const struct option names[] = {REPORT_FLAGS, {"chunk-size", required_argument, NULL, FLAG_CHUNK_SIZE}, {0}};
    struct reading reading;
    reading_init(&reading, command, "profile.jfr");
    size_t chunk_size = 16 * MEGABYTE;
    while (reading_next_flag(&reading, argc, argv, REPORT_LETTERS, names) == FLAG_CHUNK_SIZE)
        chunk_size = parse_chunk_size(command, optarg);
    reading_refuse_terminal(&reading);
    return reading_announce(&reading, reading_run(&reading, write_result, &chunk_size));
}

const struct command jfr_command = {
    "jfr",
    "Write a JFR file for JDK Mission Control, IntelliJ and the JDK's jfr",
    "jfr [-o FILE] [--chunk-size SIZE] [FLAGS]\n"
    "Writes cpu, wall, lock, alloc, live and the collector's pauses as JFR events; --event picks just one.\n"
    "Lines, parameters and weights have fields of their own, so --lines, --signatures and --weight change nothing.\n\n"
    "  -o FILE             The file (default profile.jfr); - is standard output\n"
    "  --chunk-size SIZE   Begin a new chunk after this much, such as 512K (default 16M)\n" REPORT_HELP,
    run,
};
