/* perf-jvm events. */
#include "report/events.h"

#include <glob.h>
#include <strings.h>

#include "base/cleanup.h"
#include "base/rooted_path.h"
#include "cli/reading.h"

/* In an agent's folder, or in the folders inside this one. */
static void find_in_folder(struct pool *paths, const char *folder) {
    AUTO(buffer) struct buffer pattern = {0};
    for (const char *at = folder; *at; at++)
        buffer_printf(&pattern, strchr("*?[]{},\\", *at) ? "\\%c" : "%c", *at);
    buffer_append_text(&pattern, "/{,*/}jvm-*.sidecar");
    glob_t found;
    size_t count = 0;
    if (!glob(buffer_text(&pattern), GLOB_BRACE, NULL, &found))
        count = found.gl_pathc;
    for (size_t i = 0; i < count; i++)
        pool_add_text(paths, found.gl_pathv[i]);
    globfree(&found);
}

static bool find_sidecars(struct pool *paths, const struct reading *reading, struct error *error) {
    const char *input = reading->profile.input, *ending = strrchr(input, '.');
    if (reading->profile.more_input_count)
        return error_set(error, "events takes one input, not several");
    if (ending && !strcmp(ending, ".sidecar"))
        pool_add_text(paths, input);
    else
        find_in_folder(paths, input);
    if (paths->entries.count)
        return true;
    AUTO(profile) struct profile *profile = profile_create(&reading->profile, error);
    if (!profile || !reading_check_output(reading, profile, error))
        return false;
    for (size_t i = 0; profile_sidecar(profile, i); i++)
        pool_add_text(paths, profile_sidecar(profile, i));
    reading_print_warnings(profile);
    return true;
}

static bool print_all(FILE *out, const struct pool *paths, enum events_format format, const char *output,
                      struct error *error) {
    AUTO(events_printer) struct events_printer printer;
    events_printer_init(&printer, out, format);
    for (uint32_t i = 0; i < paths->entries.count; i++) {
        const char *path = pool_text(paths, i);
        AUTO(file_view) struct file_view file;
        if (!rooted_path_view(&file, path, (struct rooted_rules){{ROOT_ANY_OWNER, UINT64_MAX}, .may_be_link = true},
                              error))
            return false;
        if (file_is_same(path, output))
            return error_set(error, "%s is an input, and would be lost; name another file with -o", output);
        uint64_t before = printer.count;
        enum record_status status = events_print(&printer, path, cursor_over(file.data, file.size), error);
        if (status == RECORD_DAMAGED && printer.count == before)
            return false;
        if (status != RECORD_END)
            cli_message("warning: %s", error->text);
    }
    if (!printer.count)
        cli_message("warning: no events were stored; choose some with the agent's events= option");
    return true;
}

static bool write_events(const struct reading *reading, enum events_format format, struct error *error) {
    AUTO(pool) struct pool paths = {0};
    if (!find_sidecars(&paths, reading, error))
        return false;
    AUTO(output) struct output output;
    if (!output_init(&output, reading->output, error))
        return false;
    if (!print_all(output.stream, &paths, format, reading->output, error))
        return false;
    return output_commit(&output, error);
}

static enum events_format parse_format(const struct command *command, const char *text) {
    static const char *const formats[] = {[EVENTS_TEXT] = "text", [EVENTS_JSON] = "json", [EVENTS_TRACE] = "trace"};
    for (size_t i = 0; i < ARRAY_LENGTH(formats); i++)
        if (!strcasecmp(text, formats[i]))
            return (enum events_format)i;
    cli_usage_error(command, "--format takes text, json or trace, not \"%s\"", text);
}

static int run(const struct command *command, int argc, char **argv) {
    static const struct option names[] = {READING_FLAGS, {"format", required_argument, NULL, FLAG_OWN}, {0}};
    struct reading reading;
    reading_init(&reading, command, "-");
    reading.profile.needs_recording = "events";
    enum events_format format = EVENTS_TEXT;
    while (reading_next_flag(&reading, argc, argv, "i:o:", names) != -1)
        format = parse_format(command, optarg);
    struct error error;
    if (!write_events(&reading, format, &error))
        return cli_fail(&error);
    return EXIT_SUCCESS;
}

const struct command events_command = {
    "events",
    "Print the JVM events that the agent stored",
    "events [-i INPUT] [--format text|json|trace]\n"
    "Prints the events that the agent's events= option stored, on the clock of \"perf record -k1\".\n\n"
    "  -i INPUT            A recording (default perf.data), the agent's folder, or a sidecar\n"
    "  -o FILE             Write here, not to standard output\n"
    "  --format FORMAT     text, json (an object per line), or trace (for Perfetto)\n"
    "  --jit-dir DIR       Look for the agent's folders here first\n",
    run,
};
