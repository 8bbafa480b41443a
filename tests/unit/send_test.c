/* The parts of sending that need no receiver: URLs, settings, answers, secrets and pauses. */
#include <inttypes.h>

#include "base/clock.h"
#include "capture/send/http_head.h"
#include "capture/send/secrets.h"
#include "capture/send/send.h"
#include "format/otlp_response.h"
#include "format/protobuf.h"
#include "tests/unit/support.h"

#define PREFIX "OTEL_EXPORTER_OTLP_"

static struct cursor over_text(const char *text) {
    return cursor_over(text, strlen(text));
}

static struct cursor over_buffer(const struct buffer *buffer) {
    return cursor_over(buffer->data, buffer->size);
}

static void assert_same_bytes(struct cursor bytes, const struct buffer *expected) {
    assert_int_equal(cursor_left(&bytes), expected->size);
    assert_memory_equal(bytes.at, over_buffer(expected).at, expected->size);
}

static void check_url(const char *text, const char *address, const char *credentials, const char *query) {
    AUTO(url) struct url url = {0};
    struct error error;
    assert_true(url_init(&url, text, "/end", "URL", &error));
    assert_string_equal(url.address, address);
    assert_string_equal(url.credentials ? url.credentials : "none", credentials);
    assert_string_equal(url.query ? url.query : "none", query);
}

TEST(a_url_is_parted_into_its_address_and_its_secrets) {
    check_url("http://host", "http://host/end", "none", "none");
    check_url(" HTTPS://host:4318//\r\n", "https://host:4318/end", "none", "none");
    check_url("http://[::1]:1/base/end/#part", "http://[::1]:1/base/end", "none", "none");
    check_url("http://host/weekend?a=/b?", "http://host/weekend/end", "none", "a=/b?");
    check_url("http://me:p@ss%2F@host?key", "http://host/end", "me:p@ss/", "key");
    check_url("http://token@host", "http://host/end", "token:", "none");
}

TEST(a_wrong_url_is_refused_and_not_quoted) {
    static const char *const cases[][2] = {
        {"hunter:4318", "must start with http://"},
        {"ftp://hunter", "must start with http://"},
        {"http://me:hunter 2@host", "holds a space"},
        {"http://me:12/hunter@host", "in a password write those as %2F"},
        {"http://me:hunter", "has a port that is not a number"},
        {"http://hunter:65536", "has a port that is not a number"},
        {"http://hunter@/path", "names no host"},
        {"http://[hunter", "names no host"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        AUTO(url) struct url url = {0};
        struct error error;
        assert_false(url_init(&url, cases[i][0], "/end", "URL", &error));
        assert_contains(error.text, cases[i][1]);
        assert_null(strstr(error.text, "hunter"));
    }
}

TEST(no_password_gets_into_an_address) {
    static const char *const pieces[] = {"hunter", "@", ":", "/", "?", "#", "%", "%2F", "[", "]", "1"};
    AUTO(buffer) struct buffer password = {0};
    size_t accepted = 0;
    for (uint64_t seed = 1, round = 0; round < 5000; round++) {
        AUTO_FREE char *text =
            must_format("http://me:%s@host/path", random_text(&seed, &password, pieces, ARRAY_LENGTH(pieces), 5));
        AUTO(url) struct url url = {0};
        struct error error;
        if (!url_init(&url, text, NULL, "URL", &error))
            continue;
        assert_string_equal(url.address, "http://host/path");
        accepted++;
    }
    assert_in_range(accepted, 1000, 4000);
}

TEST(a_wrong_setting_is_named) {
    static const char *const cases[][3] = {
        {PREFIX "HEADERS", "a=1,hunter", "HEADERS: entry 2 is not KEY=VALUE"},
        {PREFIX "PROFILES_HEADERS", "a=hunter%0D%0Ab: c", "PROFILES_HEADERS: a header's value holds a line break"},
        {PREFIX "HEADERS", "content-type=hunter", "leave out Content-Type"},
        {PREFIX "TIMEOUT", "10s", "TIMEOUT takes milliseconds"},
        {PREFIX "COMPRESSION", "zstd", "COMPRESSION takes \"gzip\" or \"none\""},
        {PREFIX "PROTOCOL", "grpc", "PROTOCOL is grpc"},
        {PREFIX "CERTIFICATE", "-----BEGIN hunter", "cannot read the file that " PREFIX "CERTIFICATE names"},
        {PREFIX "CLIENT_KEY", "/dev/null", "a client's key needs its certificate"},
        {PREFIX "ENDPOINT", " ", "name a receiver"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        clearenv();
        setenv(PREFIX "ENDPOINT", "http://host.invalid", true);
        setenv(cases[i][0], cases[i][1], true);
        AUTO(endpoint) struct endpoint endpoint = {0};
        struct error error;
        assert_false(endpoint_init(&endpoint, NULL, &error));
        assert_contains(error.text, cases[i][2]);
        assert_null(strstr(error.text, "hunter"));
    }
}

static uint64_t seconds_of(const char *headers) {
    enum { NOW = 784111777 }; /* 1994-11-06 08:49:37 */
    AUTO_FREE char *text = must_format("HTTP/1.1 503 Busy\r\n%s\r\n\r\n", headers);
    return http_head_read(over_text(text), NOW).retry_after / SECOND;
}

TEST(retry_after_is_seconds_or_a_date_in_any_of_three_forms) {
    assert_int_equal(seconds_of("retry-after:  120 "), 120);
    assert_int_equal(seconds_of("Retry-After: Sun, 06 Nov 1994 08:50:37 GMT"), 60);
    assert_int_equal(seconds_of("Retry-After: Sunday, 06-Nov-94 08:50:37 GMT"), 60);
    assert_int_equal(seconds_of("Retry-After: Sun Nov  6 08:50:37 1994"), 60);
    assert_int_equal(seconds_of("Retry-After: Sun, 06 Nov 1994 08:50:37 GMT\r\nDate: Sun, 06 Nov 1994 08:50:30 GMT"),
                     7);
    assert_int_equal(seconds_of("Retry-After: 99999999999999999999999"), 24 * 60 * 60);
    assert_int_equal(seconds_of("Retry-After: Sun, 06 Nov 1994 08:00:00 GMT"), 0);
    assert_int_equal(seconds_of("Retry-After: -5"), 0);
    assert_int_equal(seconds_of("Retry-After: soon"), 0);
}

/* A final head, after some that must leave no trace. */
static struct http_head random_heads(uint64_t *seed, struct buffer *text) {
    static const char *const earlier[] = {
        "HTTP/1.1 100 Continue\r\n\r\n",
        "HTTP/1.0 200 Connection established\r\nRetry-After: 9\r\nContent-Type: application/x-protobuf\r\n\r\n"};
    static const char *const versions[] = {"1.0", "1.1", "2"};
    random_text(seed, text, earlier, ARRAY_LENGTH(earlier), 2);
    struct http_head head = {.status = 200 + (unsigned)random_below(seed, 400)};
    buffer_printf(text, "HTTP/%s %u \r\n", versions[random_below(seed, ARRAY_LENGTH(versions))], head.status);
    buffer_append_text(text, "X-Retry-After: 5\r\nVia: HTTP/1.1 500 proxy\r\n");
    if (random_below(seed, 2)) {
        head.retry_after = random_below(seed, 5000) * SECOND;
        buffer_printf(text, "RETRY-AFTER:\t%" PRIu64 "\r\n", head.retry_after / SECOND);
    }
    head.is_protobuf = random_below(seed, 2);
    buffer_printf(text, "content-type: Application/X-Protobuf%s\r\n\r\n", head.is_protobuf ? "; a=b" : "fer");
    return head;
}

TEST(random_heads_read_as_they_were_written_and_damaged_ones_stay_in_bounds) {
    AUTO(buffer) struct buffer text = {0};
    for (uint64_t seed = 2, round = 0; round < 5000; round++) {
        struct http_head written = random_heads(&seed, &text);
        struct http_head read = http_head_read(over_buffer(&text), 0);
        assert_int_equal(read.status, written.status);
        assert_int_equal(read.is_protobuf, written.is_protobuf);
        assert_int_equal(read.retry_after, written.retry_after);

        size_t size;
        AUTO_FREE uint8_t *damaged = random_damage(&seed, &text, &size);
        read = http_head_read(cursor_over(damaged, size), 0);
        assert_true(!read.status || (read.status >= 200 && read.status <= 999));
        assert_true(read.retry_after <= SECOND * 24 * 60 * 60);
    }
}

/* Fields of each wire type, as a later version might add them. */
static void put_unknown_fields(uint64_t *seed, struct buffer *out) {
    for (size_t left = random_below(seed, 3); left; left--) {
        unsigned number = 3 + (unsigned)random_below(seed, 3000);
        switch (random_below(seed, 4)) {
        case 0:
            protobuf_put_number(out, number, random_below(seed, UINT64_MAX));
            break;
        case 1:
            protobuf_put_fixed64(out, number, random_below(seed, UINT64_MAX));
            break;
        case 2:
            protobuf_put_pair(out, number, 7, 8);
            break;
        default:
            buffer_append_varint(out, number << 3 | PROTOBUF_FIXED32);
            buffer_append_text(out, "four");
        }
    }
}

/* Both a partial success and a status have a number in field 1, and their message in field 2. */
static uint64_t put_random_fields(uint64_t *seed, struct buffer *out, struct buffer *message) {
    buffer_clear(message);
    for (size_t left = random_below(seed, 200); left; left--)
        buffer_append_byte(message, (uint8_t)random_below(seed, 256));
    uint64_t number = random_below(seed, INT64_MAX);
    number >>= random_below(seed, 64);
    put_unknown_fields(seed, out);
    protobuf_put_number(out, 1, number);
    put_unknown_fields(seed, out);
    protobuf_put_bytes(out, 2, message->data, message->size);
    return number;
}

typedef bool response_reader(struct cursor body, struct otlp_response *response);

/* The body's last field is longer than a byte. */
static void check_damaged(uint64_t *seed, response_reader *read, const struct buffer *body) {
    struct otlp_response response;
    assert_false(read(cursor_over(body->data, body->size - 1), &response));
    size_t size;
    AUTO_FREE uint8_t *damaged = random_damage(seed, body, &size);
    if (!read(cursor_over(damaged, size), &response) || !cursor_left(&response.message))
        return;
    assert_true(response.message.at > damaged && response.message.end <= damaged + size);
    assert_true(response.rejected_profiles <= INT64_MAX);
}

TEST(random_responses_read_as_they_were_written_and_damaged_ones_stay_in_bounds) {
    AUTO(buffer) struct buffer fields = {0}, body = {0}, message = {0};
    for (uint64_t seed = 3, round = 0; round < 5000; round++) {
        uint64_t rejected = put_random_fields(&seed, &fields, &message);
        struct otlp_response response;
        assert_true(otlp_response_read_failure(over_buffer(&fields), &response));
        assert_int_equal(response.rejected_profiles, 0);
        assert_same_bytes(response.message, &message);
        check_damaged(&seed, otlp_response_read_failure, &fields);

        buffer_clear(&body);
        put_unknown_fields(&seed, &body);
        protobuf_put_message(&body, 1, &fields);
        put_unknown_fields(&seed, &body);
        assert_true(otlp_response_read_success(over_buffer(&body), &response));
        assert_int_equal(response.rejected_profiles, rejected);
        assert_same_bytes(response.message, &message);
        check_damaged(&seed, otlp_response_read_success, &body);
    }
}

static void check_shown(const char *text, const char *expected) {
    clearenv();
    setenv(PREFIX "HEADERS", "Authorization=Bearer hunter1,Tenant=7", true);
    char flag[] = "http://me:hunter2@host.invalid?key=hunter%33";
    AUTO(endpoint) struct endpoint endpoint = {0};
    struct error error;
    assert_true(endpoint_init(&endpoint, flag, &error));
    assert_null(strstr(flag, "hunter"));
    AUTO(buffer) struct buffer shown = {0};
    secrets_append_without(&shown, over_text(text), &endpoint);
    assert_string_equal(buffer_text(&shown), expected);
}

TEST(a_quote_is_one_line_without_secrets_also_where_it_is_cut) {
    check_shown("bad token \"hunter1\"\r\nfor tenant 7 of 77\n", "bad token \"***\"  for tenant *** of 77");
    check_shown("xhunter2x, hunter3, hunter%33\x1b[2J", "x***x, ***, *** [2J");
    AUTO_FREE char *text = must_format("%0396dhunter1 and more", 0);
    AUTO_FREE char *expected = must_format("%0396d***...", 0);
    check_shown(text, expected);
}

TEST(pauses_double_up_to_a_limit_vary_and_are_never_shorter_than_was_asked) {
    for (unsigned failures = 1; failures < 100; failures++) {
        uint64_t limit = SECOND << (failures < 7 ? failures - 1 : 6);
        assert_in_range(send_backoff(failures, 0), limit / 2, limit);
        assert_in_range(send_backoff(failures, 100 * SECOND), 100 * SECOND, 100 * SECOND + limit);
    }
    uint64_t first = send_backoff(1, 0);
    nanosleep(&(struct timespec){.tv_nsec = 20 * MILLISECOND}, NULL);
    assert_int_not_equal(send_backoff(1, 0), first);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_url_is_parted_into_its_address_and_its_secrets),
        cmocka_unit_test(a_wrong_url_is_refused_and_not_quoted),
        cmocka_unit_test(no_password_gets_into_an_address),
        cmocka_unit_test(a_wrong_setting_is_named),
        cmocka_unit_test(retry_after_is_seconds_or_a_date_in_any_of_three_forms),
        cmocka_unit_test(random_heads_read_as_they_were_written_and_damaged_ones_stay_in_bounds),
        cmocka_unit_test(random_responses_read_as_they_were_written_and_damaged_ones_stay_in_bounds),
        cmocka_unit_test(a_quote_is_one_line_without_secrets_also_where_it_is_cut),
        cmocka_unit_test(pauses_double_up_to_a_limit_vary_and_are_never_shorter_than_was_asked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
