/* Text that could be read in two ways is refused, so that no part of a password is taken for a host or a path. */
#include "capture/send/url.h"

#include <strings.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "format/otlp_pairs.h"

/* Steps over the scheme, and returns it in lower case, or NULL. */
static const char *take_scheme(char **text) {
    static const char *const schemes[] = {"http://", "https://"};
    for (size_t i = 0; i < ARRAY_LENGTH(schemes); i++) {
        if (!strncasecmp(*text, schemes[i], strlen(schemes[i]))) {
            *text += strlen(schemes[i]);
            return schemes[i];
        }
    }
    return NULL;
}

static bool has_blank_or_control(const char *text) {
    for (; *text; text++)
        if ((uint8_t)*text <= ' ' || *text == 0x7f)
            return true;
    return false;
}

static bool is_port(const char *text) {
    unsigned long number = strtoul(text, NULL, 10);
    return !text[strspn(text, "0123456789")] && number >= 1 && number <= UINT16_MAX;
}

static bool check_host(const char *host, const char *name, struct error *error) {
    size_t length = *host == '[' ? strcspn(host, "]") + 1 : strcspn(host, ":");
    if (!length || length > strlen(host))
        return error_set(error, "%s names no host", name);
    const char *rest = host + length;
    if (*rest && (*rest != ':' || (rest[1] && !is_port(rest + 1))))
        return error_set(error, "%s has a port that is not a number from 1 to 65535", name);
    return true;
}

static void append_path(struct buffer *address, const char *path, const char *ending) {
    if (!ending) {
        buffer_printf(address, "/%s", path);
        return;
    }
    size_t length = strlen(path);
    while (length && path[length - 1] == '/')
        length--;
    size_t start = address->size;
    if (length)
        buffer_printf(address, "/%.*s", (int)length, path);
    size_t ending_length = strlen(ending);
    bool has_ending =
        address->size - start >= ending_length && !strcmp(must_text(address) + address->size - ending_length, ending);
    if (!has_ending)
        buffer_append_text(address, ending);
}

/* With no colon, curl would ask for a password on the terminal. */
static char *decode_credentials(const char *text) {
    char *credentials = must_format("%s%s", text, strchr(text, ':') ? "" : ":");
    otlp_percent_decode(credentials);
    return credentials;
}

bool url_init(struct url *url, const char *text, const char *ending, const char *name, struct error *error) {
    *url = (struct url){0};
    AUTO_FREE char *copy = must(strdup(text));
    char *rest = text_trim(copy);
    const char *scheme = take_scheme(&rest);
    if (!scheme)
        return error_set(error, "%s must start with http:// or https://, as in http://HOST:4318", name);
    if (has_blank_or_control(rest))
        return error_set(error, "%s holds a space or a control character; write a space as %%20", name);
    if (strchr(rest + strcspn(rest, "/?#"), '@'))
        return error_set(error,
                         "%s has \"@\" after \"/\", \"?\" or \"#\"; in a password write those as %%2F, %%3F and "
                         "%%23, and elsewhere write \"@\" as %%40",
                         name);
    rest[strcspn(rest, "#")] = 0;
    char *path = strsep(&rest, "?");
    if (rest)
        url->query = must(strdup(rest));
    char *host = strsep(&path, "/");
    char *sign = strrchr(host, '@');
    if (sign) {
        *sign = 0;
        url->credentials = decode_credentials(host);
        host = sign + 1;
    }
    if (!check_host(host, name, error))
        return false;
    AUTO(buffer) struct buffer address = {0};
    buffer_printf(&address, "%s%s", scheme, host);
    append_path(&address, path ? path : "", ending);
    url->address = must(strdup(must_text(&address)));
    return true;
}

void url_deinit(struct url *url) {
    free(url->address);
    free(url->credentials);
    free(url->query);
}
