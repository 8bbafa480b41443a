/* What the commands that read a recording share: flags, the progress line, warnings, and a safe output file. */
#pragma once

#include "base/output.h"
#include "cli/cli.h"
#include "report/screen.h"
#include "report/tally.h"

enum reading_flag {
    FLAG_JIT_DIR = 256,
    FLAG_SYMFS,
    FLAG_KALLSYMS,
    FLAG_NO_INLINE,
    FLAG_PID,
    FLAG_THREAD,
    FLAG_TIME,
    FLAG_EVENT,
    FLAG_WEIGHT,
    FLAG_BY_THREAD,
    FLAG_SIGNATURES,
    FLAG_LINES,
    FLAG_DURING,
    FLAG_INCLUDE,
    FLAG_EXCLUDE,
    FLAG_JAVA_ONLY,
    FLAG_BY_PROCESS,
    FLAG_BASE,
    FLAG_BASE_TIME,
    FLAG_OWN, /* and up, for a command's own flags */
};

// clang-format off
#define INPUT_FLAGS                                                                                                    \
    {"input", required_argument, NULL, 'i'}, {"output", required_argument, NULL, 'o'},                                 \
    {"jit-dir", required_argument, NULL, FLAG_JIT_DIR}, {"symfs", required_argument, NULL, FLAG_SYMFS}

#define READING_FLAGS INPUT_FLAGS, {"no-inline", no_argument, NULL, FLAG_NO_INLINE}

#define SELECTING_FLAGS                                                                                                \
    INPUT_FLAGS, {"kallsyms", required_argument, NULL, FLAG_KALLSYMS}, {"pid", required_argument, NULL, FLAG_PID},     \
    {"thread", required_argument, NULL, FLAG_THREAD}, {"time", required_argument, NULL, FLAG_TIME},                    \
    {"include", required_argument, NULL, FLAG_INCLUDE}, {"exclude", required_argument, NULL, FLAG_EXCLUDE},            \
    {"during", required_argument, NULL, FLAG_DURING}, {"event", required_argument, NULL, FLAG_EVENT},                  \
    {"java-only", no_argument, NULL, FLAG_JAVA_ONLY}

#define REPORT_FLAGS                                                                                                   \
    SELECTING_FLAGS, {"no-inline", no_argument, NULL, FLAG_NO_INLINE},                                                 \
    {"weight", required_argument, NULL, FLAG_WEIGHT}, {"by-process", no_argument, NULL, FLAG_BY_PROCESS},              \
    {"by-thread", no_argument, NULL, FLAG_BY_THREAD}, {"signatures", no_argument, NULL, FLAG_SIGNATURES},              \
    {"lines", no_argument, NULL, FLAG_LINES}

#define BASE_FLAGS {"base", required_argument, NULL, FLAG_BASE}, {"base-time", required_argument, NULL, FLAG_BASE_TIME}
// clang-format on

#define REPORT_LETTERS "i:o:p:e:"

#define SEARCH_HELP                                                                                                    \
    "  --jit-dir DIR       Look for the agent's folders here first\n"                                                  \
    "  --symfs DIR         Look for native files under this root\n"

#define BASE_TIME_HELP                                                                                                 \
    "  --base-time RANGE   Compare with this time, as in --time: of OTHER, or else of the same input\n"

#define READING_HELP                                                                                                   \
    "  -i FILE             The recording (default perf.data); - is standard input\n" SEARCH_HELP                       \
    "  --no-inline         Leave out inlined frames\n"

#define SELECTING_HELP                                                                                                 \
    "  -i FILE             A recording (default perf.data), a pack, or a folder of packs; - is standard input.\n"      \
    "                      Several are merged\n" SEARCH_HELP "  --kallsyms FILE     The recorded kernel's symbols\n"   \
    "  --pid PID,...       Only these processes; a JVM's main class or jar will do for its pid\n"                      \
    "  --thread GLOB       Only threads with this name\n"                                                              \
    "  --include GLOB      Only stacks with such a frame; may be repeated, for any of them\n"                          \
    "  --exclude GLOB      Only stacks without such a frame; may be repeated\n"                                        \
    "  --time START,END    Only this time: +2,+3.5 from the start, -10m, from the end, 16:15:10,16:15:12,\n"           \
    "                      ISO 8601, or seconds as perf prints them; also 10%-50% or 10%/2\n"                          \
    "  --during SPAN       Only during \"gc\", or a thread's \"contention\" for a monitor, which needs events=\n"      \
    "  --java-only         Count native, JVM and kernel frames for the Java method that called them\n"

#define REPORT_HELP                                                                                                    \
    SELECTING_HELP                                                                                                     \
    "  --event NAME        cpu, wall, lock, lock-holder, alloc, live or one of perf's (default: record's first)\n"     \
    "  --weight WHAT       Count \"samples\", or their \"period\"; wall and the like count that: nanoseconds or "      \
    "bytes\n"                                                                                                          \
    "  --no-inline         Leave out inlined frames\n"                                                                 \
    "  --by-process        Tell processes apart, by a JVM's main class or jar and the pid\n"                           \
    "  --by-thread         Add the thread's name after the process's\n"                                                \
    "  --signatures        Add parameters to Java frames\n"                                                            \
    "  --lines             Add :LINE to Java frames\n"

enum { READING_MOST_INPUTS = 1000 };

/* It points into itself, so it must not be moved. */
struct reading {
    const struct command *command;
    struct profile_options profile;
    struct report_options report;
    const char *inputs[READING_MOST_INPUTS];
    size_t input_count;
    const char *output;
    const char *base; /* the recording to compare with, or NULL */
};

void reading_init(struct reading *reading, const struct command *command, const char *default_output);

/* Takes the shared flags, and returns the next of the command's own, or -1 when all are read and checked. */
int reading_next_flag(struct reading *reading, int argc, char **argv, const char *letters, const struct option *names);

/* Writes a result from the profile. */
typedef bool reading_writer(FILE *out, struct profile *profile, const struct reading *reading, void *argument,
                            struct error *error);

/* Reads the recording, has the output written, and prints the warnings. Returns the exit code. */
int reading_run(const struct reading *reading, reading_writer *writer, void *argument);

/* The middle one of those steps. */
bool reading_write(const struct reading *reading, struct profile *profile, reading_writer *writer, void *argument,
                   struct error *error);

/* reading_writer and reading_run for a command with --base. `base` is NULL without that flag. */
typedef bool reading_comparer(FILE *out, struct profile *profile, struct profile *base, const struct reading *reading,
                              void *argument, struct error *error);
int reading_compare(const struct reading *reading, reading_comparer *comparer, void *argument);

/* Fails if the output leads to a file that the profile reads. */
bool reading_check_output(const struct reading *reading, const struct profile *profile, struct error *error);

void reading_print_warnings(const struct profile *profile);

/* For a result that people read: where it goes. From now on a closed pipe ends the tool quietly. */
struct screen reading_screen(const struct reading *reading);

/* For a binary result: exits with EXIT_USAGE if it would go to a terminal. */
void reading_refuse_terminal(const struct reading *reading);

/* Says which file was written, if one was. Returns the exit code. */
int reading_announce(const struct reading *reading, int exit_code);
