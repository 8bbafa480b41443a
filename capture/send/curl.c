/* curl's options, the request and the answer are all in files that exist only in memory. So no secret is on a command
 * line, and nothing is left behind however the tool ends. */
#include "capture/send/curl.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <zlib.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/process.h"

enum { OPTIONS, REQUEST, HEAD, BODY, FILE_COUNT };
enum { MOST_ANSWER = 4 << 20 }; /* as the specification recommends */

#define LAST_LINE "\nperf-jvm: curl has finished\n"

struct exchange {
    int files[FILE_COUNT];
};

static void exchange_deinit(struct exchange *exchange) {
    for (size_t i = 0; i < FILE_COUNT; i++)
        cleanup_close(&exchange->files[i]);
}

/* The descriptors keep clear of the standard three, which the child replaces. */
static bool create_files(struct exchange *exchange, struct error *error) {
    for (size_t i = 0; i < FILE_COUNT; i++) {
        AUTO_CLOSE int fd = memfd_create("perf-jvm-send", MFD_CLOEXEC);
        if (fd >= 0)
            exchange->files[i] = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
        if (exchange->files[i] < 0)
            return error_system(error, "cannot make a file in memory for curl");
    }
    return true;
}

static bool write_request(int fd, struct cursor message, bool compresses, struct error *error) {
    if (!compresses)
        return file_write_all(fd, "the request", message.at, cursor_left(&message), error);
    gzFile file = gzdopen(dup(fd), "wb4");
    if (!file)
        return error_system(error, "cannot compress the request");
    size_t written = gzfwrite(message.at, 1, cursor_left(&message), file);
    if (gzclose(file) != Z_OK || written != cursor_left(&message))
        return error_system(error, "cannot compress the request");
    return true;
}

static void put_option(struct buffer *options, const char *name, const char *value) {
    buffer_printf(options, "%s = \"", name);
    for (; *value; value++) {
        if (*value == '\n')
            buffer_append_text(options, "\\n");
        else if (*value == '"' || *value == '\\')
            buffer_printf(options, "\\%c", *value);
        else
            buffer_append_byte(options, (uint8_t)*value);
    }
    buffer_append_text(options, "\"\n");
}

static void put_target(struct buffer *options, const struct url *url) {
    AUTO_FREE char *whole = url->query ? must_format("%s?%s", url->address, url->query) : must(strdup(url->address));
    put_option(options, "url", whole);
    if (url->credentials)
        put_option(options, "user", url->credentials);
}

/* "NAME:" removes one of curl's own headers, and "NAME;" sends an empty one. */
static void put_headers(struct buffer *options, const struct endpoint *endpoint) {
    put_option(options, "user-agent", "perf-jvm/" PERF_JVM_VERSION);
    put_option(options, "header", "Content-Type: application/x-protobuf");
    put_option(options, "header", "Expect:");
    if (endpoint->compresses)
        put_option(options, "header", "Content-Encoding: gzip");
    vector_for_each (header, &endpoint->headers) {
        AUTO_FREE char *line = must_format("%s%s%s", header->key, *header->value ? ": " : ";", header->value);
        put_option(options, "header", line);
    }
}

/* In this one option, a colon would start a password. */
static void put_client_certificate(struct buffer *options, const char *path) {
    AUTO(buffer) struct buffer escaped = {0};
    for (; *path; path++)
        buffer_printf(&escaped, "%s%c", *path == ':' || *path == '\\' ? "\\" : "", *path);
    put_option(options, "cert", must_text(&escaped));
}

static void put_certificates(struct buffer *options, const struct endpoint *endpoint) {
    if (endpoint->certificate)
        put_option(options, "cacert", endpoint->certificate);
    if (endpoint->client_certificate)
        put_client_certificate(options, endpoint->client_certificate);
    if (endpoint->client_key)
        put_option(options, "key", endpoint->client_key);
}

/* Redirects are not followed, because curl would take the headers along to any host. */
static bool write_options(const struct exchange *exchange, const struct endpoint *endpoint, struct error *error) {
    AUTO(buffer) struct buffer options = {0};
    buffer_append_text(&options, "silent\nshow-error\ngloboff\n");
    buffer_printf(&options, "max-time = %" PRIu64 ".%03" PRIu64 "\n", endpoint->timeout / SECOND,
                  endpoint->timeout % SECOND / MILLISECOND);
    buffer_printf(&options, "data-binary = @/proc/self/fd/%d\n", exchange->files[REQUEST]);
    buffer_printf(&options, "dump-header = /proc/self/fd/%d\n", exchange->files[HEAD]);
    buffer_printf(&options, "output = /proc/self/fd/%d\n", exchange->files[BODY]);
    put_option(&options, "write-out", LAST_LINE);
    put_target(&options, &endpoint->url);
    put_headers(&options, endpoint);
    put_certificates(&options, endpoint);
    must_succeed(!options.failed);
    return file_write_all(exchange->files[OPTIONS], "curl's options", options.data, options.size, error);
}

static void pass_files(void *context) {
    const struct exchange *exchange = context;
    for (size_t i = 0; i < FILE_COUNT; i++)
        fcntl(exchange->files[i], F_SETFD, 0);
}

static bool is_too_long(const struct exchange *exchange) {
    struct stat head, body;
    if (fstat(exchange->files[HEAD], &head) || fstat(exchange->files[BODY], &body))
        return false;
    return head.st_size > MOST_ANSWER || body.st_size > MOST_ANSWER;
}

static bool may_go_on(void *context, struct error *error) {
    return !is_too_long(context) || error_set(error, "the answer is too long");
}

/* It prints "curl: (7) Failed to connect", and for some failures a paragraph of advice after that line. */
static void read_complaint(const char *output, struct curl_result *result) {
    static const char start[] = "curl: (";
    const char *line = strstr(output, start);
    if (line) {
        char *end;
        result->code = (unsigned)strtoul(line + strlen(start), &end, 10);
        output = end + strspn(end, ") ");
    }
    buffer_append(&result->complaint, output, strcspn(output, "\n"));
}

bool curl_check(struct error *error) {
    return process_is_on_path("curl") ||
           error_set(error, "sending needs the program curl, which is not on PATH; install it");
}

bool curl_post(const struct endpoint *endpoint, struct cursor message, struct curl_result *result,
               struct error *error) {
    AUTO(exchange) struct exchange exchange = {{-1, -1, -1, -1}};
    if (!create_files(&exchange, error))
        return false;
    if (!write_request(exchange.files[REQUEST], message, endpoint->compresses, error))
        return false;
    if (!write_options(&exchange, endpoint, error))
        return false;
    AUTO_FREE char *options = must_format("/proc/self/fd/%d", exchange.files[OPTIONS]);
    /* -q keeps ~/.curlrc out, which could switch on a trace, or switch off the check of certificates. */
    const char *const argv[] = {"curl", "-q", "--config", options, NULL};
    AUTO(buffer) struct buffer output = {0};
    bool has_finished =
        process_supervise(argv, &(struct process_supervisor){pass_files, may_go_on, &exchange}, &output, error);
    result->is_too_long = is_too_long(&exchange);
    if (result->is_too_long)
        return true;
    if (!has_finished)
        return false;
    result->has_finished = strstr(must_text(&output), LAST_LINE);
    read_complaint(must_text(&output), result);
    if (!file_read_all(exchange.files[HEAD], "the answer", &result->head, error))
        return false;
    return file_read_all(exchange.files[BODY], "the answer", &result->body, error);
}

void curl_result_deinit(struct curl_result *result) {
    buffer_deinit(&result->complaint);
    buffer_deinit(&result->head);
    buffer_deinit(&result->body);
}
