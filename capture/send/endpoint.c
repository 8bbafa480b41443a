/* Each variable has a form for profiles, which replaces the general one. One that is empty counts as not set. */
#include "capture/send/endpoint.h"

#include <ctype.h>
#include <stdio.h>
#include <strings.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/text.h"

#define PROFILES_PATH "/v1development/profiles"

struct setting {
    char name[64];
    char *value; /* without blanks around it; NULL if it is not set */
    bool is_for_profiles;
};

static void setting_deinit(struct setting *setting) {
    free(setting->value);
}

static struct setting read_variable(const char *suffix, bool is_for_profiles) {
    struct setting setting = {.is_for_profiles = is_for_profiles};
    snprintf(setting.name, sizeof setting.name, "OTEL_EXPORTER_OTLP_%s%s", is_for_profiles ? "PROFILES_" : "", suffix);
    const char *given = getenv(setting.name);
    AUTO_FREE char *copy = must(strdup(given ? given : ""));
    const char *value = text_trim(copy);
    if (*value)
        setting.value = must(strdup(value));
    return setting;
}

static struct setting read_setting(const char *suffix) {
    struct setting setting = read_variable(suffix, true);
    return setting.value ? setting : read_variable(suffix, false);
}

bool endpoint_is_in_environment(void) {
    AUTO(setting) struct setting setting = read_setting("ENDPOINT");
    return setting.value != NULL;
}

/* All before the last "@" may be credentials, and all after the first "?" a query. */
static void overwrite_secrets(char *url) {
    char *query = url + strcspn(url, "?");
    char *sign = strrchr(url, '@');
    memset(query, 'x', strlen(query));
    if (sign)
        memset(url, 'x', (size_t)(sign - url));
}

static bool read_url(struct endpoint *endpoint, char *flag, struct error *error) {
    if (flag) {
        bool is_valid = url_init(&endpoint->url, flag, PROFILES_PATH, "--endpoint", error);
        overwrite_secrets(flag);
        return is_valid;
    }
    AUTO(setting) struct setting url = read_setting("ENDPOINT");
    if (!url.value)
        return error_set(error, "name a receiver with --endpoint or %s", url.name);
    AUTO(setting) struct setting protocol = read_setting("PROTOCOL");
    bool is_overridden = url.is_for_profiles && !protocol.is_for_profiles;
    if (protocol.value && !strcasecmp(protocol.value, "grpc") && !is_overridden)
        return error_set(error,
                         "%s is grpc, but profiles go over HTTP; name the receiver's HTTP port, usually 4318, "
                         "with --endpoint",
                         protocol.name);
    return url_init(&endpoint->url, url.value, url.is_for_profiles ? NULL : PROFILES_PATH, url.name, error);
}

static bool is_header_name(const char *text) {
    for (; *text; text++)
        if (!isalnum((uint8_t)*text) && !strchr("!#$%&'*+-.^_`|~", *text))
            return false;
    return true;
}

static bool is_header_value(const char *text) {
    for (; *text; text++)
        if (iscntrl((uint8_t)*text) && *text != '\t')
            return false;
    return true;
}

/* A malformed name is not quoted: in "Authorization: Basic dXNlcg==" it is the secret. */
static bool check_header(const struct otlp_pair *header, const char *variable, struct error *error) {
    static const char *const reserved[] = {"Content-Type", "Content-Encoding", "Content-Length"};
    if (!is_header_name(header->key))
        return error_set(error, "%s: a header's name holds a space, a colon or the like; write NAME=VALUE", variable);
    if (!is_header_value(header->value))
        return error_set(error, "%s: a header's value holds a line break or another control character", variable);
    for (size_t i = 0; i < ARRAY_LENGTH(reserved); i++)
        if (!strcasecmp(header->key, reserved[i]))
            return error_set(error, "%s: leave out %s, which follows from what is sent", variable, reserved[i]);
    return true;
}

static bool read_headers(struct endpoint *endpoint, struct error *error) {
    AUTO(setting) struct setting list = read_setting("HEADERS");
    if (list.value && !otlp_pairs_set_list(&endpoint->headers, list.value, list.name, error))
        return false;
    vector_for_each (header, &endpoint->headers) {
        if (!check_header(header, list.name, error))
            return false;
    }
    return true;
}

/* The value is not quoted, since it may be a key in place of its path. */
static bool read_path(char **path, const char *suffix, struct error *error) {
    AUTO(setting) struct setting setting = read_setting(suffix);
    if (!setting.value)
        return true;
    if (access(setting.value, R_OK))
        return error_system(error, "cannot read the file that %s names", setting.name);
    *path = must(strdup(setting.value));
    return true;
}

static bool read_certificates(struct endpoint *endpoint, struct error *error) {
    if (!read_path(&endpoint->certificate, "CERTIFICATE", error))
        return false;
    if (!read_path(&endpoint->client_certificate, "CLIENT_CERTIFICATE", error))
        return false;
    if (!read_path(&endpoint->client_key, "CLIENT_KEY", error))
        return false;
    if (endpoint->client_key && !endpoint->client_certificate)
        return error_set(error, "a client's key needs its certificate; set OTEL_EXPORTER_OTLP_CLIENT_CERTIFICATE too");
    return true;
}

static bool read_timeout(struct endpoint *endpoint, struct error *error) {
    AUTO(setting) struct setting setting = read_setting("TIMEOUT");
    if (!setting.value)
        return true;
    unsigned long long milliseconds = strtoull(setting.value, NULL, 10);
    if (setting.value[strspn(setting.value, "0123456789")] || milliseconds > INT32_MAX)
        return error_set(error, "%s takes milliseconds, such as 10000, not \"%s\"", setting.name, setting.value);
    endpoint->timeout = milliseconds * MILLISECOND;
    return true;
}

static bool read_compression(struct endpoint *endpoint, struct error *error) {
    AUTO(setting) struct setting setting = read_setting("COMPRESSION");
    if (!setting.value || !strcasecmp(setting.value, "gzip"))
        return true;
    if (strcasecmp(setting.value, "none") != 0)
        return error_set(error, "%s takes \"gzip\" or \"none\", not \"%s\"", setting.name, setting.value);
    endpoint->compresses = false;
    return true;
}

bool endpoint_init(struct endpoint *endpoint, char *flag, struct error *error) {
    *endpoint = (struct endpoint){.timeout = 10 * SECOND, .compresses = true};
    if (!read_url(endpoint, flag, error))
        return false;
    if (!read_headers(endpoint, error))
        return false;
    if (!read_certificates(endpoint, error))
        return false;
    if (!read_timeout(endpoint, error))
        return false;
    return read_compression(endpoint, error);
}

void endpoint_deinit(struct endpoint *endpoint) {
    url_deinit(&endpoint->url);
    otlp_pairs_deinit(&endpoint->headers);
    free(endpoint->certificate);
    free(endpoint->client_certificate);
    free(endpoint->client_key);
}
