/* Decides how perf is run: from what the user asked for, the machine, and what this perf turns out to lack. */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/pool.h"

/* Whether the agent can describe this processor's frames. */
#if defined __x86_64__ || defined __aarch64__
#define PERF_PLAN_KNOWS_FRAMES true
#else
#define PERF_PLAN_KNOWS_FRAMES false
#endif

enum perf_stacks { STACKS_DEFAULT, STACKS_FRAME_POINTERS, STACKS_DWARF };

/* What the user asked for. */
struct perf_request {
    bool has_default_event; /* cycles or cpu-clock, which comes first */
    const char *events;     /* the others, in perf's syntax, or NULL */
    const char *rate;       /* NULL for the default */
    enum perf_stacks stacks;
    bool is_system_wide;
    VECTOR(const char *) arguments;
};

/* The flags that perf can do without, as bits. */
enum perf_extra {
    EXTRA_CONTROL = 1 << 0,
    EXTRA_NO_SYNTHESIS = 1 << 1,
    EXTRA_NO_BPF_EVENTS = 1 << 2,
    EXTRA_LARGE_BUFFERS = 1 << 3,
    EXTRA_COMPRESSION = 1 << 4,
    EXTRA_GROUP = 1 << 5,
};

struct perf_plan {
    const struct perf_request *request;
    pid_t target;
    bool copies_stacks;
    unsigned default_rate;
    bool is_gated;
    bool is_endless;  /* it is one of many that "monitor" runs, each for its target alone */
    bool widens;      /* perf records the whole system, and only the target's family is kept */
    bool writes_file; /* perf cannot use a pipe */
    bool stays_as_is; /* what perf writes cannot be finished */
    unsigned extras;  /* those that it has not refused */
};

/* Is told what the user should know at once, as one line. */
typedef void perf_plan_notify(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Fails for an argument that cannot work with a recorder. Nothing is run. */
bool perf_plan_check_arguments(const struct perf_request *request, struct error *error);

/* Fails, with the cure, if there is no perf, or the kernel will not let us sample the process; 0 is ourselves. */
bool perf_plan_check_machine(const struct perf_request *request, pid_t pid, struct error *error);

/* Whether stacks are copied. The default is to, if that `is_better` for this JVM and can be done. */
bool perf_plan_copies_stacks(const struct perf_request *request, bool is_better);

/* The default rate for a command, which is lower on a machine that could not copy stacks at the usual one. */
unsigned perf_plan_rate_for_command(const struct perf_request *request, perf_plan_notify *notify);

/* Fills in the last four fields. It also raises our own limit on descriptors, which perf inherits. */
bool perf_plan_complete(struct perf_plan *plan, perf_plan_notify *notify, struct error *error);

/* Drops the extras that perf's messages complain of. False if they name none. */
bool perf_plan_fall_back(struct perf_plan *plan, const char *messages);

/* The bytes that perf has for each processor's samples. */
uint64_t perf_plan_buffer_size(const struct perf_plan *plan);

/* perf's command line, ended by NULL. The pool owns it. `control` is the descriptors for commands and answers,
 * and `group` that of the control group to sample, or -1. */
const char **perf_plan_command(const struct perf_plan *plan, const char *output, const int control[2], int group,
                               struct pool *memory);

enum { PERF_PLAN_USUAL_RATE = 999, PERF_PLAN_LOW_RATE = 199 };
