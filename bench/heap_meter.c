/* Counts the heap that the agent holds. Linked into a copy of it with ld's --wrap; prints "heap PEAK NOW" at exit. */
#include <malloc.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#define WRAP(type, name, parameters)                                                                                   \
    type real_##name parameters __asm__("__real_" #name);                                                              \
    type wrap_##name parameters __asm__("__wrap_" #name);                                                              \
    type wrap_##name parameters

static atomic_long held, peak;

/* With the allocator's own word. */
static long size_of(void *block) {
    return block ? (long)(malloc_usable_size(block) + sizeof(size_t)) : 0;
}

static void *count(void *block) {
    long now = atomic_fetch_add(&held, size_of(block)) + size_of(block);
    if (now > peak)
        peak = now;
    return block;
}

WRAP(void *, malloc, (size_t size)) {
    return count(real_malloc(size));
}

WRAP(void *, calloc, (size_t number, size_t size)) {
    return count(real_calloc(number, size));
}

WRAP(void *, realloc, (void *block, size_t size)) {
    held -= size_of(block);
    return count(real_realloc(block, size));
}

WRAP(void, free, (void *block)) {
    held -= size_of(block);
    real_free(block);
}

WRAP(char *, strdup, (const char *text)) {
    return count(real_strdup(text));
}

WRAP(char *, realpath, (const char *path, char *out)) {
    return out ? real_realpath(path, out) : count(real_realpath(path, NULL));
}

WRAP(int, asprintf, (char **out, const char *format, ...)) {
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(out, format, arguments);
    va_end(arguments);
    if (length >= 0)
        count(*out);
    return length;
}

__attribute__((destructor)) static void report(void) {
    fprintf(stderr, "heap %ld %ld\n", (long)peak, (long)held);
}
