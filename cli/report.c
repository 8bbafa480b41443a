/* perf-jvm report. */
#include <strings.h>

#include "base/cleanup.h"
#include "cli/progress.h"
#include "cli/reading.h"
#include "report/table_output.h"

enum { FLAG_BY = FLAG_OWN, FLAG_SORT, FLAG_CALLERS, FLAG_CALLEES, FLAG_FORMAT, USUAL_ROWS = 20 };

struct request {
    struct table_options table;
    bool has_key, has_order, is_json;
};

static bool write_result(FILE *out, struct profile *profile, struct profile *base, const struct reading *reading,
                         void *argument, struct error *error) {
    const struct request *request = argument;
    AUTO(table) struct table table;
    if (!table_init(&table, profile, base, &reading->report, &request->table, error))
        return false;
    progress_clear();
    struct screen screen = reading_screen(reading);
    if (request->is_json)
        table_output_json(out, &table);
    else
        table_output_text(out, &table, &screen);
    return true;
}

/* The place of the flag's value among the words. */
static size_t choose(const struct command *command, const char *flag, const char *const *words, size_t count) {
    AUTO(buffer) struct buffer list = {0};
    for (size_t i = 0; i < count; i++) {
        if (!strcasecmp(optarg, words[i]))
            return i;
        buffer_printf(&list, "%s%s", !i ? "" : i + 1 < count ? ", " : " or ", words[i]);
    }
    cli_usage_error(command, "%s takes %s, not \"%s\"", flag, buffer_text(&list), optarg);
}

static size_t parse_rows(const struct command *command) {
    char *end;
    long count = strtol(optarg, &end, 10);
    if (end == optarg || end[strspn(end, " \t\r\n")] || count < 0)
        cli_usage_error(command, "-n takes a number of rows, or 0 for all; not \"%s\"", optarg);
    return (size_t)count;
}

static void take_flag(const struct command *command, struct request *request, int flag) {
    struct table_options *table = &request->table;
    switch (flag) {
    case FLAG_BY:
        table->key = (enum table_key)choose(command, "--by", table_key_names, TABLE_KEY_COUNT);
        request->has_key = true;
        break;
    case FLAG_SORT:
        table->sorts_by_total = choose(command, "--sort", (const char *[]){"self", "total"}, 2);
        request->has_order = true;
        break;
    case FLAG_FORMAT:
        request->is_json = choose(command, "--format", (const char *[]){"text", "json"}, 2);
        break;
    case 'n':
        table->most_rows = parse_rows(command);
        break;
    default:
        if (table->method)
            cli_usage_error(command, "give only one of --callers and --callees, once");
        table->view = flag == FLAG_CALLERS ? VIEW_CALLERS : VIEW_CALLEES;
        table->method = optarg;
    }
}

static void complete(const struct reading *reading, struct request *request) {
    struct table_options *table = &request->table;
    const struct report_options *report = &reading->report;
    if (!request->has_key && (report->by_thread || report->by_process))
        table->key = report->by_thread ? BY_THREAD : BY_PROCESS;
    if (!request->has_order)
        table->sorts_by_total = table->view != VIEW_ALL;
    if (table->view != VIEW_ALL && (table->key == BY_THREAD || table->key == BY_PROCESS))
        cli_usage_error(reading->command, "a %s calls nothing; to see which run a method, use --include",
                        table_key_names[table->key]);
}

static int run(const struct command *command, int argc, char **argv) {
    static const struct option names[] = {
        REPORT_FLAGS,
        BASE_FLAGS,
        {"by", required_argument, NULL, FLAG_BY},
        {"sort", required_argument, NULL, FLAG_SORT},
        {"rows", required_argument, NULL, 'n'},
        {"callers", required_argument, NULL, FLAG_CALLERS},
        {"callees", required_argument, NULL, FLAG_CALLEES},
        {"format", required_argument, NULL, FLAG_FORMAT},
        {0},
    };
    struct reading reading;
    reading_init(&reading, command, "-");
    struct request request = {.table.most_rows = USUAL_ROWS};
    for (int flag; (flag = reading_next_flag(&reading, argc, argv, REPORT_LETTERS "n:", names)) != -1;)
        take_flag(command, &request, flag);
    complete(&reading, &request);
    return reading_compare(&reading, write_result, &request);
}

const struct command report_command = {
    "report",
    "Print a table of where the time or the bytes go",
    "report [--by WHAT] [--callers METHOD | --callees METHOD] [--base OTHER] [FLAGS]\n"
    "Prints each method's self, which it took itself, and its total, with all that it called. METHOD is any\n"
    "unambiguous tail of a name, such as HashMap.get.\n\n"
    "  --by WHAT           Rows by method (the default), line, class, package, thread, process or kind\n"
    "  --sort self|total   The default is self, and total for callers and callees\n"
    "  -n ROWS             How many (default 20); 0 is all\n"
    "  --callers METHOD    Its direct callers\n"
    "  --callees METHOD    What it calls directly\n"
    "  --base OTHER        Before and after, with this recording as before\n" BASE_TIME_HELP
    "  --format text|json  The default is text\n"
    "  -o FILE             Write here, not to standard output\n" REPORT_HELP,
    run,
};
