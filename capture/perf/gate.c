/* A request is a line, "enable EVENT" or "disable EVENT", which the agent writes at once. */
#include "capture/perf/gate.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "format/agent_options.h"

/* It is open for both directions, so that the agent finds a reader, and we never see its end. */
static int make_fifo(const char *path) {
    return mkfifo(path, 0600) ? -1 : open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
}

bool gate_init(struct gate *gate, bool is_open, struct error *error) {
    *gate = (struct gate){0};
    /* Not under TMPDIR, whose length would count against JAVA_TOOL_OPTIONS. */
    char folder[] = "/tmp/perf-jvm.XXXXXX";
    if (!mkdtemp(folder))
        return error_system(error, "cannot create a folder in /tmp");
    gate->folder = must(strdup(folder));
    gate->requests_path = must_format("%s/control", folder);
    gate->answers_path = must_format("%s/ack", folder);
    gate->requests = make_fifo(gate->requests_path);
    gate->answers = make_fifo(gate->answers_path);
    if (gate->requests < 0 || gate->answers < 0)
        return error_system(error, "cannot create a FIFO in %s", folder);
    if (is_open)
        vector_push(&gate->openings, PERIOD_ALWAYS);
    return true;
}

void gate_deinit(struct gate *gate) {
    if (!gate->folder)
        return;
    cleanup_close(&gate->requests);
    cleanup_close(&gate->answers);
    unlink(gate->requests_path);
    unlink(gate->answers_path);
    rmdir(gate->folder);
    free(gate->requests_path);
    free(gate->answers_path);
    free(gate->folder);
    free(gate->openings.items);
    *gate = (struct gate){0};
}

void gate_append_option(const struct gate *gate, struct buffer *out) {
    buffer_append_text(out, "control=");
    agent_options_append_value(out, gate->requests_path);
    buffer_append_byte(out, '+');
    agent_options_append_value(out, gate->answers_path);
    buffer_append_text(out, "+all");
}

bool gate_is_open(const struct gate *gate) {
    return gate_was_open(gate, UINT64_MAX);
}

bool gate_has_opened(const struct gate *gate) {
    return !gate->folder || gate->openings.count;
}

bool gate_take_request(struct gate *gate) {
    AUTO(buffer) struct buffer line = {0};
    for (uint8_t byte; read(gate->requests, &byte, 1) == 1 && byte != '\n';)
        buffer_append_byte(&line, byte);
    bool opens = !strcmp(buffer_text(&line), "enable all");
    if (!opens && strcmp(buffer_text(&line), "disable all") != 0)
        return false;
    uint64_t now = clock_kernel_now();
    if (opens && !gate_is_open(gate))
        vector_push(&gate->openings, (struct period){now, UINT64_MAX});
    else if (!opens && gate_is_open(gate))
        gate->openings.items[gate->openings.count - 1].until = now;
    return true;
}

void gate_answer(const struct gate *gate) {
    ssize_t ignored = write(gate->answers, "ack\n", sizeof "ack\n"); /* the agent gives up by itself */
    (void)ignored;
}

bool gate_was_open(const struct gate *gate, uint64_t time) {
    if (!gate->folder)
        return true;
    size_t rank = vector_rank(&gate->openings, from, time);
    return rank && period_holds(gate->openings.items[rank - 1], time);
}

static void append_overlap(struct buffer *out, struct period a, struct period b) {
    struct period common = period_common(a, b);
    if (period_length(common))
        buffer_printf(out, "%s%" PRIu64 " %" PRIu64, out->size ? " " : "", common.from, common.until);
}

void gate_append_openings(const struct gate *gate, struct period whole, struct buffer *out) {
    if (!gate->folder)
        append_overlap(out, whole, PERIOD_ALWAYS);
    vector_for_each (opening, &gate->openings) {
        append_overlap(out, whole, *opening);
    }
}
