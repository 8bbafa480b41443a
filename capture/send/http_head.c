/* A proxy's answer and "100 Continue" can come before the head that counts. */
#include "capture/send/http_head.h"

#include <strings.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"

enum { DAY_SECONDS = 24 * 60 * 60 };

/* They point into the text, and are "" where the head has none. */
struct fields {
    unsigned status;
    const char *content_type, *date, *retry_after;
};

static unsigned read_status(const char *line) {
    const char *code = line + strcspn(line, " ");
    code += strspn(code, " ");
    if (strspn(code, "0123456789") != 3 || *code < '2')
        return 0;
    return (unsigned)strtoul(code, NULL, 10);
}

static void read_line(struct fields *fields, char *line) {
    if (!strncmp(line, "HTTP/", strlen("HTTP/"))) {
        *fields = (struct fields){read_status(line), "", "", ""};
        return;
    }
    const char *name = strsep(&line, ":");
    if (!line)
        return;
    const char *value = text_trim(line);
    if (!strcasecmp(name, "Content-Type"))
        fields->content_type = value;
    else if (!strcasecmp(name, "Date"))
        fields->date = value;
    else if (!strcasecmp(name, "Retry-After"))
        fields->retry_after = value;
}

/* HTTP has one form for senders, and two old ones that a reader must take too. Gives `otherwise` for any other text. */
static time_t read_date(const char *text, time_t otherwise) {
    static const char *const forms[] = {"%a, %d %b %Y %T GMT", "%a, %d-%b-%y %T GMT", "%a %b %d %T %Y"};
    for (size_t i = 0; i < ARRAY_LENGTH(forms); i++) {
        struct tm parts = {0};
        const char *end = strptime(text, forms[i], &parts);
        if (end && !*end)
            return timegm(&parts);
    }
    return otherwise;
}

static uint64_t seconds_to_wait(const struct fields *fields, time_t now) {
    const char *text = fields->retry_after;
    if (!text[strspn(text, "0123456789")])
        return strtoull(text, NULL, 10);
    time_t sent = read_date(fields->date, now);
    time_t until = read_date(text, sent);
    return until > sent ? (uint64_t)(until - sent) : 0;
}

static bool is_protobuf(const char *type) {
    static const char wanted[] = "application/x-protobuf";
    return strcspn(type, "; \t") == strlen(wanted) && !strncasecmp(type, wanted, strlen(wanted));
}

struct http_head http_head_read(struct cursor text, time_t now) {
    AUTO_FREE char *copy = must(strndup((const char *)text.at, cursor_left(&text)));
    struct fields fields = {0, "", "", ""};
    for (char *rest = copy; rest;)
        read_line(&fields, strsep(&rest, "\n"));
    uint64_t seconds = seconds_to_wait(&fields, now);
    if (seconds > DAY_SECONDS)
        seconds = DAY_SECONDS;
    return (struct http_head){fields.status, is_protobuf(fields.content_type), seconds * SECOND};
}
