/* The processors whose stacks can be unwound. */
#include "profile/unwind/processor.h"

#include <string.h>
#include <sys/utsname.h>

#include "base/cleanup.h"

static const struct processor *const processors[] = {&processor_x86_64, &processor_aarch64};

const struct processor *processor_named(const char *name) {
    struct utsname system = {0};
    uname(&system);
    for (size_t i = 0; i < ARRAY_LENGTH(processors); i++)
        if (!strcmp(processors[i]->name, *name ? name : system.machine))
            return processors[i];
    return NULL;
}
