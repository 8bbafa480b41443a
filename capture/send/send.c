/* What each answer means is laid down in OTLP's specification, under "OTLP/HTTP Response". */
#include "capture/send/send.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/hash.h"
#include "capture/send/curl.h"
#include "capture/send/http_head.h"
#include "capture/send/secrets.h"
#include "format/otlp_response.h"

enum { MOST_REQUEST = 64 << 20 }; /* before compression, as the specification recommends */

#define SEND_LESS "send less at a time, with --time, --event or --pid"
#define CHECK_CREDENTIALS "check the credentials in OTEL_EXPORTER_OTLP_HEADERS"

struct failure_type {
    unsigned code;
    enum send_outcome outcome;
    const char *cure; /* may be NULL */
};

/* Any other status of 300 or more is SEND_FAILED, but see judge_failure. */
static const struct failure_type statuses[] = {
    {401, SEND_FAILED, CHECK_CREDENTIALS},
    {403, SEND_FAILED, CHECK_CREDENTIALS},
    {404, SEND_FAILED, "check the path, and that the receiver has a pipeline for profiles"},
    {413, SEND_REJECTED, SEND_LESS},
    {429, SEND_TRY_AGAIN, NULL},
    {502, SEND_TRY_AGAIN, NULL},
    {503, SEND_TRY_AGAIN, NULL},
    {504, SEND_TRY_AGAIN, NULL},
};

/* By curl's exit codes. Any other is taken for trouble in the network, which may pass. */
static const struct failure_type curl_failures[] = {
    {1, SEND_FAILED, "check that this is the receiver's HTTP port, usually 4318, and not that for gRPC"},
    {2, SEND_FAILED, NULL},
    {3, SEND_FAILED, "check the URL"},
    {4, SEND_FAILED, NULL},
    {51, SEND_FAILED, "use the name that is in the receiver's certificate"},
    {58, SEND_FAILED, "check OTEL_EXPORTER_OTLP_CLIENT_CERTIFICATE and OTEL_EXPORTER_OTLP_CLIENT_KEY"},
    {60, SEND_FAILED, "check the host's name, or name the authority's certificate in OTEL_EXPORTER_OTLP_CERTIFICATE"},
    {77, SEND_FAILED, "name a file of certificates, as PEM, in OTEL_EXPORTER_OTLP_CERTIFICATE"},
};

/* What will be told of one try. */
struct verdict {
    struct send_result result;
    char event[128];     /* follows the address; "" if there is nothing to tell */
    struct cursor quote; /* the words of the receiver or of curl */
    const char *cure;
};

#define SET_EVENT(verdict, ...) snprintf((verdict)->event, sizeof(verdict)->event, __VA_ARGS__)

static struct cursor contents(const struct buffer *buffer) {
    return cursor_over(buffer->data, buffer->size);
}

static void classify(struct verdict *verdict, const struct failure_type *types, size_t count, unsigned code) {
    for (size_t i = 0; i < count; i++) {
        if (types[i].code == code) {
            verdict->result.outcome = types[i].outcome;
            verdict->cure = types[i].cure;
        }
    }
}

static bool is_markup(struct cursor body) {
    while (cursor_left(&body) && isspace(*body.at))
        cursor_take(&body, 1);
    return cursor_left(&body) && *body.at == '<';
}

static void judge_success(struct verdict *verdict, const struct http_head *head, struct cursor body) {
    verdict->result.outcome = SEND_ACCEPTED;
    if (!cursor_left(&body))
        return;
    struct otlp_response response;
    if (!head->is_protobuf || !otlp_response_read_success(body, &response)) {
        SET_EVENT(verdict, "answered %u, but not as an OTLP receiver does", head->status);
        verdict->cure = "check that the profiles have arrived";
        verdict->result.is_web_page = is_markup(body);
        return;
    }
    verdict->quote = response.message;
    if (response.rejected_profiles) {
        verdict->result.outcome = SEND_PARTLY_ACCEPTED;
        verdict->result.rejected_profiles = response.rejected_profiles;
        SET_EVENT(verdict, "rejected %" PRIu64 " of the profiles", response.rejected_profiles);
    } else if (cursor_left(&response.message)) {
        SET_EVENT(verdict, "says");
    }
}

static void judge_failure(struct verdict *verdict, const struct http_head *head, struct cursor body) {
    verdict->result.outcome = SEND_FAILED;
    SET_EVENT(verdict, "answered %u", head->status);
    if (head->status < 400) {
        verdict->cure = "redirects are not followed, so name the receiver's own URL";
        return;
    }
    classify(verdict, statuses, ARRAY_LENGTH(statuses), head->status);
    if (verdict->result.outcome == SEND_TRY_AGAIN)
        verdict->result.retry_after = head->retry_after;
    struct otlp_response response;
    if (!head->is_protobuf)
        verdict->quote = body;
    else if (otlp_response_read_failure(body, &response))
        verdict->quote = response.message;
    if (head->status != 400 && head->status != 422)
        return;
    /* One with a text or a page may be a proxy's for a header, or an HTTPS server's for an http:// URL. */
    if (head->is_protobuf || !cursor_left(&body))
        verdict->result.outcome = SEND_REJECTED;
    else
        verdict->result.may_be_for_content = true;
}

static void judge_silence(struct verdict *verdict, const struct curl_result *curl) {
    verdict->result.outcome = SEND_TRY_AGAIN;
    SET_EVENT(verdict, "gave no answer");
    verdict->quote = contents(&curl->complaint);
    if (!curl->has_finished && !curl->code && !curl->complaint.size)
        SET_EVENT(verdict, "gave no answer before curl was killed");
    classify(verdict, curl_failures, ARRAY_LENGTH(curl_failures), curl->code);
}

/* A refusal counts even if the connection then broke, as it does when a server will not read a large request. A success
 * does not, since it may be a proxy's answer to CONNECT. */
static void judge(struct verdict *verdict, const struct curl_result *curl) {
    struct http_head head = http_head_read(contents(&curl->head), time(NULL));
    if (curl->is_too_long) {
        verdict->result.outcome = SEND_FAILED;
        SET_EVENT(verdict, "gave an answer that is too long to be an OTLP receiver's");
    } else if (head.status >= 300) {
        judge_failure(verdict, &head, contents(&curl->body));
    } else if (head.status && !curl->code && curl->has_finished) {
        judge_success(verdict, &head, contents(&curl->body));
    } else {
        judge_silence(verdict, curl);
    }
}

static struct send_result tell(struct verdict *verdict, const struct endpoint *endpoint) {
    if (!*verdict->event)
        return verdict->result;
    AUTO(buffer) struct buffer text = {0};
    buffer_printf(&text, "%s %s", endpoint->url.address, verdict->event);
    if (cursor_left(&verdict->quote)) {
        buffer_append_text(&text, ": ");
        secrets_append_without(&text, verdict->quote, endpoint);
    }
    if (verdict->cure)
        buffer_printf(&text, "; %s", verdict->cure);
    snprintf(verdict->result.text, sizeof verdict->result.text, "%s", must_text(&text));
    return verdict->result;
}

bool send_check(struct error *error) {
    return curl_check(error);
}

struct send_result send_once(const struct endpoint *endpoint, struct cursor request) {
    struct verdict verdict = {.quote = cursor_over(NULL, 0)};
    AUTO(curl_result) struct curl_result curl = {0};
    struct error error;
    if (cursor_left(&request) > MOST_REQUEST) {
        verdict.result.outcome = SEND_REJECTED;
        SET_EVENT(&verdict, "was not sent the request, which is larger than %d MiB", MOST_REQUEST >> 20);
        verdict.cure = SEND_LESS;
    } else if (curl_post(endpoint, request, &curl, &error)) {
        judge(&verdict, &curl);
    } else {
        verdict.result.outcome = SEND_TRY_AGAIN;
        SET_EVENT(&verdict, "was not sent the request");
        verdict.quote = cursor_over(error.text, strlen(error.text));
    }
    return tell(&verdict, endpoint);
}

/* The jitter only has to keep machines out of step, for which the clock's nanoseconds are random enough. It is added to
 * Retry-After too, which a receiver gives to all its senders alike. */
uint64_t send_backoff(unsigned failures, uint64_t retry_after) {
    enum { MOST_DOUBLINGS = 6 };
    uint64_t half = SECOND / 2;
    for (unsigned doublings = 0; doublings + 1 < failures && doublings < MOST_DOUBLINGS; doublings++)
        half *= 2;
    uint64_t jitter = hash_combine(clock_now(), (uint64_t)getpid()) % half;
    return (retry_after > half ? retry_after : half) + jitter;
}
