/* Functions that a new glibc's headers or libgcc make the agent call, and that glibc 2.17 or musl lacks. The link takes
 * these in their place, and does not export them. */
#include <sys/stat.h>

#if defined(__GLIBC__) && (defined(__x86_64__) || defined(__aarch64__))
#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Before 2.33 these were __xstat and __fxstat. On both processors, struct stat is the kernel's own. */
#if __GLIBC_PREREQ(2, 33)
int stat(const char *restrict path, struct stat *restrict status) {
    return (int)syscall(SYS_newfstatat, AT_FDCWD, path, status, 0);
}

int fstat(int fd, struct stat *status) {
    return (int)syscall(SYS_fstat, fd, status);
}
#endif

/* From 2.38, <stdlib.h> renames these to versions that also read "0b101", which the agent has no use for. */
#define STAND_IN_FOR_C23(type, name)                                                                                   \
    type plain_##name(const char *text, char **end, int base) __asm__(#name);                                          \
    type c23_##name(const char *text, char **end, int base) __asm__("__isoc23_" #name);                                \
    type c23_##name(const char *text, char **end, int base) {                                                          \
        return plain_##name(text, end, base);                                                                          \
    }

STAND_IN_FOR_C23(long, strtol)
STAND_IN_FOR_C23(long long, strtoll)
STAND_IN_FOR_C23(unsigned long, strtoul)
STAND_IN_FOR_C23(unsigned long long, strtoull)

/* libgcc asks by this name, which musl does not export, whether the processor has the LSE atomics. */
#ifdef __aarch64__
unsigned long getauxval_for_libgcc(unsigned long type) __asm__("__getauxval");
unsigned long getauxval_for_libgcc(unsigned long type) {
    return getauxval(type);
}
#endif

#endif
