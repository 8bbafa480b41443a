/* perf-jvm dump: prints or validates a file that an agent wrote. */
#include "base/cleanup.h"
#include "base/file.h"
#include "cli/cli.h"
#include "report/listing.h"

static int run(const struct command *command, int argc, char **argv) {
    static const struct option names[] = {{"check", no_argument, NULL, 'c'}, {0}};
    bool is_check = false;
    while (cli_next_flag(command, argc, argv, "", names) != -1)
        is_check = true;
    if (argc - optind != 1)
        cli_usage_error(command, "dump takes one file");
    const char *path = argv[optind];
    struct error error;
    AUTO(file_view) struct file_view file;
    if (!file_view_init(&file, path, &error))
        return cli_fail(&error);
    uint64_t count = 0;
    enum record_status status =
        listing_write(is_check ? NULL : stdout, path, cursor_over(file.data, file.size), &count, &error);
    if (status == RECORD_CUT && !is_check) {
        cli_message("warning: %s", error.text);
        return EXIT_SUCCESS;
    }
    if (status != RECORD_END)
        return cli_fail(&error);
    if (is_check)
        printf("%s: valid, %llu records\n", path, (unsigned long long)count);
    return EXIT_SUCCESS;
}

const struct command dump_command = {
    "dump",
    "Print or validate a jitdump from any runtime, or a sidecar",
    "dump [--check] FILE\n"
    "Prints each record of a jitdump or a sidecar, with its offset.\n\n"
    "  --check  Print no records. Exit 1, naming the offset, if one is cut, damaged or out of place.\n",
    run,
};
