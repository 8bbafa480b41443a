/* perf-jvm flame. */
#include "report/flame.h"

#include "base/cleanup.h"
#include "base/text.h"
#include "cli/reading.h"

enum { FLAG_SOURCE_PATH = FLAG_OWN };

static bool write_result(FILE *out, struct profile *profile, struct profile *base, const struct reading *reading,
                         void *options, struct error *error) {
    return flame_write(out, profile, base, &reading->report, options, error);
}

static int run(const struct command *command, int argc, char **argv) {
    static const struct option names[] = {
        REPORT_FLAGS, BASE_FLAGS, {"source-path", required_argument, NULL, FLAG_SOURCE_PATH}, {0}};
    AUTO(buffer) struct buffer typed = {0};
    buffer_append_text(&typed, "perf-jvm flame");
    for (int i = 1; i < argc; i++) {
        buffer_append_byte(&typed, ' ');
        text_append_shell_word(&typed, argv[i]);
    }
    struct reading reading;
    reading_init(&reading, command, "flame.html");
    AUTO(buffer) struct buffer source_path = {0};
    while (reading_next_flag(&reading, argc, argv, REPORT_LETTERS, names) == FLAG_SOURCE_PATH)
        buffer_printf(&source_path, "%s:", optarg);
    struct flame_options options = {must_text(&typed), must_text(&source_path), reading.output};
    int exit_code = reading_compare(&reading, write_result, &options);
    if (exit_code == EXIT_SUCCESS && source_path.size)
        cli_message("the page holds the sampled lines of the sources that were found; mind who gets it");
    return reading_announce(&reading, exit_code);
}

const struct command flame_command = {
    "flame",
    "Write one HTML page with a flame graph, a timeline and tables, for every event",
    "flame [-o FILE] [--base OTHER] [--source-path DIR:JAR:...] [FLAGS]\n"
    "Writes a page that works offline: a flame graph, a timeline and heat map, methods with their callers and lines,\n"
    "search and filters. It holds every event; --event says which it shows first.\n\n"
    "  -o FILE             The page (default flame.html); - is standard output\n"
    "  --base OTHER        Show the change from this recording\n" BASE_TIME_HELP
    "  --source-path PATH  Put the sampled lines' source in the page, from these folders and jars, joined with "
    "':'\n" REPORT_HELP,
    run,
};
