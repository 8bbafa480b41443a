/* Any release of the agent may be the one that runs in the JVM. */
#include "capture/jvm/loader.h"

#include <fcntl.h>

#include "base/cleanup.h"
#include "base/process.h"
#include "base/text.h"
#include "capture/jvm/jattach.h"
#include "capture/jvm/library.h"
#include "format/agent_options.h"

#define LIBRARY_NAME "libperf-jvmti.so"
#define PAUSES_OPTION ",pauses"

enum {
    LONGEST_OPTIONS = 1000,
    LONGEST_ARGUMENT = 1023, /* HotSpot drops a request with a longer one */
    NOT_LOADED = -1,         /* in place of an agent_status */
};

bool loader_find_library(char path[PATH_MAX], struct error *error) {
    static const char *const places[] = {LIBRARY_NAME, "../lib/perf-jvm/" LIBRARY_NAME};
    for (size_t i = 0; i < ARRAY_LENGTH(places); i++)
        if (process_find_beside_self(places[i], path))
            return true;
    char own[PATH_MAX];
    if (!process_find_beside_self(".", own))
        return error_system(error, "cannot tell where perf-jvm is installed");
    return error_set(error, LIBRARY_NAME " is in neither %s nor %s/../lib/perf-jvm; build or install again", own, own);
}

/* From JDK 9, the answer holds what the JVM's loader said. */
static void explain_not_loaded(const struct jvm *jvm, const struct jattach_answer *answer, struct error *error) {
    if (strstr(answer->text, "EnableDynamicAgentLoading")) {
        jvm_error_permanent(error,
                            "JVM %d runs with -XX:-EnableDynamicAgentLoading; restart it without that flag, or with "
                            "-agentpath",
                            jvm->pid);
        return;
    }
    AUTO(buffer) struct buffer lines = {0}, said = {0};
    buffer_append_text(&lines, answer->text);
    text_replace(&lines, 0, '\n', ' ');
    text_append_clean(&said, buffer_text(&lines), lines.size);
    static const char *const mismatches[] = {"GLIBC_", "ELF", "Possible cause", "Error relocating"};
    bool is_mismatch = false;
    for (size_t i = 0; i < ARRAY_LENGTH(mismatches); i++)
        is_mismatch |= strstr(answer->text, mismatches[i]) != NULL;
    if (is_mismatch)
        jvm_error_permanent(
            error, "JVM %d did not load the agent, which must be built for its processor and C library; it says: %s",
            jvm->pid, buffer_text(&said));
    else if (said.size)
        error_format(error, 0, "JVM %d did not load the agent; it says: %s", jvm->pid, buffer_text(&said));
    else
        error_format(error, 0,
                     "JVM %d did not load the agent, and gives no reason (code %ld); starting that java with "
                     "-agentpath shows it",
                     jvm->pid, answer->code);
}

static void explain_status(const struct jvm *jvm, long status, struct error *error) {
    if (status >= AGENT_CANNOT_WRITE)
        error_format(error, 0, "the agent in JVM %d cannot write its files (%s); name a folder with dir=PATH", jvm->pid,
                     strerror((int)(status - AGENT_CANNOT_WRITE)));
    else if (status == AGENT_REFUSED)
        jvm_error_permanent(error,
                            "JVM %d does not grant a capability that these options need after start-up; it is as it "
                            "was; give them with -agentpath instead",
                            jvm->pid);
    else if (status == AGENT_TOO_MANY)
        error_format(error, 0,
                     "the agent in JVM %d has been asked for events, counts or points too often; detach it first",
                     jvm->pid);
    else if (status == AGENT_BUSY)
        error_format(error, 0, "an earlier load of the agent into JVM %d has not ended; a debugger may hold its thread",
                     jvm->pid);
    else if (status == AGENT_NONE_HELD)
        error_format(error, 0, "no such thread is held in JVM %d", jvm->pid);
    else if (status == AGENT_BAD_OPTION)
        jvm_error_permanent(
            error,
            "JVM %d has loaded an older release of the agent, such as 0.1.0, which refuses these options: it "
            "knows neither wall, lock, alloc nor live, and cannot be monitored; it stays until the JVM ends, "
            "so restart that, or go without them",
            jvm->pid);
    else
        error_format(error, 0, "the agent in JVM %d answers with code %ld", jvm->pid, status);
}

/* Returns the agent's status, or NOT_LOADED. Sets the error unless it is AGENT_OK. */
static long load(const struct library *library, const struct agent_request *request, const char *options,
                 struct error *error) {
    AUTO(buffer) struct buffer argument = {0}, output = {0};
    if (request->sender != AGENT_SENDER_OTHER)
        agent_request_append(&argument, request);
    /* Options that leave no room for the request go without: the user's need none. */
    if (request->sender == AGENT_SENDER_USER && argument.size + strlen(options) > LONGEST_ARGUMENT)
        buffer_clear(&argument);
    size_t room =
        LONGEST_ARGUMENT - argument.size < LONGEST_OPTIONS ? LONGEST_ARGUMENT - argument.size : LONGEST_OPTIONS;
    if (strlen(options) > room) {
        jvm_error_permanent(error, "the options are %zu bytes long; attach takes %zu", strlen(options), room);
        return NOT_LOADED;
    }
    buffer_append_text(&argument, options);
    const char *words[] = {"load", library->path, "true", buffer_text(&argument), NULL};
    struct jattach_answer answer;
    if (!jattach_run(library->jvm, words, &output, &answer, error))
        return NOT_LOADED;
    long status = jattach_agent_status(&answer);
    if (status == NOT_LOADED)
        explain_not_loaded(library->jvm, &answer, error);
    else if (status != AGENT_OK)
        explain_status(library->jvm, status, error);
    return status;
}

static long send_options(const struct jvm *jvm, struct agent_request request, const char *options,
                         struct error *error) {
    char original[PATH_MAX];
    if (!loader_find_library(original, error))
        return NOT_LOADED;
    AUTO(library) struct library library;
    long status = NOT_LOADED;
    if (library_init(&library, jvm, original, error))
        status = load(&library, &request, options, error);
    /* We are still here, so the JVM's file system does not show it our lock. */
    if (status == AGENT_WITHDRAWN) {
        request.ticket = 0;
        status = load(&library, &request, options, error);
    }
    /* The options were checked, so the JVM has taken the library for a 0.1.0 that it loaded by this name. */
    if (status == AGENT_BAD_OPTION)
        status = load(&library, &(struct agent_request){0}, options, error);
    if (status != AGENT_OK && jvm_has_exited(jvm))
        error_format(error, 0, "JVM %d has exited", jvm->pid);
    return status;
}

bool loader_send(const struct jvm *jvm, struct agent_request request, const char *options, struct error *error) {
    long status = send_options(jvm, request, options, error);
    return status == AGENT_OK || (status == AGENT_NONE_HELD && request.sender == AGENT_SENDER_LEAVING);
}

/* The last dir= wins. */
static long send_with_dir(const struct jvm *jvm, struct agent_request request, const char *options, const char *dir,
                          struct error *error) {
    AUTO(buffer) struct buffer all = {0};
    buffer_printf(&all, "%s,dir=", options);
    agent_options_append_value(&all, dir);
    return send_options(jvm, request, buffer_text(&all), error);
}

static long send_with_usable_dir(const struct jvm *jvm, struct agent_request request, const char *options,
                                 const char *dir, struct error *error) {
    char here[PATH_MAX];
    if (dir && jvm->shares_files && getcwd(here, sizeof here)) {
        /* The user means a path from their own folder and home, not from the JVM's. */
        AUTO(buffer) struct buffer absolute = {0};
        buffer_printf(&absolute, "%s/%s", here, dir);
        return send_with_dir(jvm, request, options, *dir == '/' ? dir : buffer_text(&absolute), error);
    }
    long status = send_options(jvm, request, options, error);
    for (size_t i = 0; !dir && status >= AGENT_CANNOT_WRITE && i < ARRAY_LENGTH(library_temporary_folders); i++)
        if (library_folder_is_usable(jvm, library_temporary_folders[i]))
            status = send_with_dir(jvm, request, options, library_temporary_folders[i], error);
    return status;
}

/* A recorder asks for the pauses by itself, and would rather do without than fail on an agent that predates them. */
static long send_without_pauses(const struct jvm *jvm, struct agent_request request, const char *options,
                                const char *dir, struct error *error) {
    const char *pauses = strstr(options, PAUSES_OPTION);
    if (!pauses)
        return AGENT_BAD_OPTION;
    AUTO(buffer) struct buffer others = {0};
    buffer_printf(&others, "%.*s%s", (int)(pauses - options), options, pauses + strlen(PAUSES_OPTION));
    return send_with_usable_dir(jvm, request, buffer_text(&others), dir, error);
}

bool loader_attach(const struct jvm *jvm, struct agent_request request, const char *options, bool *has_stopped,
                   struct error *error) {
    AUTO(agent_options) struct agent_options parsed;
    if (!agent_options_init(&parsed, options, error))
        return false;
    AUTO_CLOSE int found = jvm_find_file(jvm, "/tmp");
    AUTO_CLOSE int ticket_holder = openat(found, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    request.ticket = agent_request_take_ticket(ticket_holder, request.ticket);
    long status = send_with_usable_dir(jvm, request, options, parsed.dir, error);
    bool needs_sampler = sampling_wishes_any(&parsed.sampling) || parsed.sampling.keeps_thread;
    if (status == AGENT_BAD_OPTION && request.sender == AGENT_SENDER_JOINING && !needs_sampler)
        status = send_without_pauses(jvm, request, options, parsed.dir, error);
    *has_stopped = status == AGENT_HAS_STOPPED;
    return status == AGENT_OK || *has_stopped;
}
