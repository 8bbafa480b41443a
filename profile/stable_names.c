/* Each generator has a fixed mark, and then a counter, a hash or random letters, which end a part of the name. */
#include "profile/stable_names.h"

#include "base/cleanup.h"
#include "base/memory.h"

#define DIGITS "0123456789"
#define HEX DIGITS "abcdef"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define BETWEEN_NAMES ".( "

enum { ANY = 64 };

enum context {
    ANYWHERE,
    AT_START,  /* of a class's or package's own name */
    IN_NESTED, /* after a '$' in the same name */
    IN_CGLIB_METHOD,
};

static const struct pattern {
    const char *mark;
    const char *varying; /* its characters */
    uint8_t least, most; /* how many of them */
    uint8_t dropped;     /* how many of the mark's last characters go too */
    enum context context;
} patterns[] = {
    /* The JDK */
    {"$Proxy", DIGITS, 1, ANY, 0, AT_START},
    {"jdk.proxy", DIGITS, 1, ANY, 0, AT_START},
    {"jdk.MHProxy", DIGITS, 1, ANY, 0, AT_START},
    {"reflect.GeneratedMethodAccessor", DIGITS, 1, ANY, 0, AT_START},
    {"reflect.GeneratedConstructorAccessor", DIGITS, 1, ANY, 0, AT_START},
    {"reflect.GeneratedSerializationConstructorAccessor", DIGITS, 1, ANY, 0, AT_START},
    {"LambdaForm$MH", DIGITS, 1, ANY, 0, AT_START},
    {"LambdaForm$DMH", DIGITS, 1, ANY, 0, AT_START},
    {"LambdaForm$BMH", DIGITS, 1, ANY, 0, AT_START},
    {"LambdaForm$NFI", DIGITS, 1, ANY, 0, AT_START},
    {"LambdaForm$VH", DIGITS, 1, ANY, 0, AT_START},
    {"$$Lambda$", DIGITS, 1, ANY, 1, ANYWHERE},
    /* CGLIB, also within Spring and Mockito; Guice; Javassist */
    {"CGLIB$$", HEX "_", 1, ANY, 2, IN_NESTED},
    {"$", DIGITS, 1, ANY, 1, IN_CGLIB_METHOD},
    {"ByGuice$$", HEX, 1, ANY, 2, IN_NESTED},
    {"_$$_jvst", HEX "_", 1, ANY, 0, ANYWHERE},
    {"_$$_javassist_", DIGITS, 1, ANY, 1, ANYWHERE},
    /* Byte Buddy, also within Mockito and Hibernate */
    {"$ByteBuddy$", DIGITS LETTERS, 8, 8, 1, ANYWHERE},
    {"$MockitoMock$", DIGITS LETTERS, 1, ANY, 1, ANYWHERE},
    {"$HibernateProxy$", DIGITS LETTERS, 8, 8, 1, ANYWHERE},
    {"$HibernateBasicProxy$", DIGITS LETTERS, 8, 8, 1, ANYWHERE},
    {"$HibernateInstantiator$", DIGITS LETTERS, 8, 8, 1, ANYWHERE},
    {"$auxiliary$", DIGITS LETTERS, 8, 8, 1, ANYWHERE},
    {"$original$", DIGITS LETTERS, 8, 8, 1, ANYWHERE},
    {"$accessor$", DIGITS LETTERS, 8, 8, 1, ANYWHERE},
    /* Clojure */
    {"$eval", DIGITS, 1, ANY, 0, ANYWHERE},
    {"__", DIGITS, 1, ANY, 2, IN_NESTED},
    /* Groovy, which names a script with no file by the time */
    {"script", DIGITS, 10, ANY, 0, AT_START},
};

static const char *start_of_name(const char *text, const char *at) {
    while (at > text && !strchr(BETWEEN_NAMES, at[-1]))
        at--;
    return at;
}

static bool is_in_context(const struct pattern *pattern, const char *text, const char *at) {
    const char *start = start_of_name(text, at);
    switch (pattern->context) {
    case AT_START:
        return at == start;
    case IN_NESTED:
        return memchr(start, '$', (size_t)(at - start));
    case IN_CGLIB_METHOD:
        return !strncmp(start, "CGLIB$", strlen("CGLIB$"));
    default:
        return true;
    }
}

/* Clojure's macros put "__auto__" after the counter. */
static bool ends_part(const char *at) {
    return !*at || strchr(".$(),[", *at) || !strncmp(at, "__auto__", strlen("__auto__"));
}

/* In a name that has been through here before, one of Byte Buddy's marks follows another, with as many letters. */
static bool is_next_mark(const char *at) {
    return !strncmp(at, "accessor", strlen("accessor")) || !strncmp(at, "original", strlen("original")) ||
           !strncmp(at, "auxiliary", strlen("auxiliary"));
}

static void strip(const struct pattern *pattern, char *text) {
    for (char *at = strstr(text, pattern->mark); at; at = strstr(at + 1, pattern->mark)) {
        char *varying = at + strlen(pattern->mark);
        size_t length = strspn(varying, pattern->varying);
        char *rest = varying + length;
        bool has_form = length >= pattern->least && length <= pattern->most && ends_part(rest);
        if (!has_form || is_next_mark(varying) || !is_in_context(pattern, text, at))
            continue;
        memmove(varying - pattern->dropped, rest, strlen(rest) + 1);
        if (!*at)
            return;
    }
}

static bool may_vary(const char *text) {
    const char *first = strchr(text, '$');
    return strpbrk(text, DIGITS) || (first && strchr(first + 1, '$'));
}

void stable_names_apply(struct buffer *name) {
    char *text = must_text(name);
    if (!may_vary(text))
        return;
    for (size_t i = 0; i < ARRAY_LENGTH(patterns); i++)
        strip(&patterns[i], text);
    name->size = strlen(text);
}
