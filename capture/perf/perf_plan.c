/* perf is not asked for its version, which says little: distributions build it without parts, and backport others. */
#include "capture/perf/perf_plan.h"

#include <fnmatch.h>
#include <linux/capability.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "base/cleanup.h"
#include "base/process.h"
#include "base/procfs.h"
#include "capture/perf/cgroup.h"

enum {
    COPIES_PER_SECOND = 8000, /* on all processors together; each has 32 KB */
    LOWEST_RATE = 99,
    MOST_PIPED_DESCRIPTORS = 7000, /* in a pipe, the ids of all of an event's descriptors must fit one record */
    OTHER_DESCRIPTORS = 64,
};

#define LARGEST_BUFFER (8ULL << 20)
#define ALL_BUFFERS (128ULL << 20)
#define USUAL_BUFFER (512ULL << 10) /* perf's own choice, which every user may lock */

/* Patterns for perf's arguments. */
static const char *const own_output[] = {"-o*", "--output*", "--switch-output*", "--timestamp-filename", NULL};
static const char *const compression[] = {"-z*", "--compression-level*", NULL};
static const char *const needs_file[] = {"--threads*", "--overwrite", "--tail-synthesize",
                                         "--aio*",     "--max-size*", NULL};
static const char *const beyond_records[] = {"--kcore",   "*intel_pt/*", "*intel_bts/*",
                                             "*cs_etm/*", "*arm_spe*/*", NULL};
/* The buffer is all that is kept then, and stack copies would push the records of mappings out of it. */
static const char *const keeps_last_buffer[] = {"--overwrite", NULL};
static const char *const own_chains[] = {"fp", "fp,*", "lbr", "--call-graph=fp*", "--call-graph=lbr", NULL};

static bool matches_any(const char *const patterns[], const char *argument) {
    for (const char *const *pattern = patterns; *pattern; pattern++)
        if (!fnmatch(*pattern, argument, 0))
            return true;
    return false;
}

/* The first of the user's arguments that matches, or NULL. */
static const char *find_argument(const struct perf_request *request, const char *const patterns[]) {
    vector_for_each (argument, &request->arguments) {
        if (matches_any(patterns, *argument))
            return *argument;
    }
    return request->events && matches_any(patterns, request->events) ? request->events : NULL;
}

bool perf_plan_check_arguments(const struct perf_request *request, struct error *error) {
    const char *argument = find_argument(request, own_output);
    if (argument)
        return error_set(error,
                         "--perf-arg %s cannot work, because a recording is one file with its folder; name it with -o, "
                         "and for several, run \"perf-jvm record -p PID -d SECONDS\" for each",
                         argument);
    return true;
}

/* 0, or why the kernel refuses to count this. */
static int probe(uint32_t type, uint64_t config, pid_t pid, bool in_kernel_too) {
    struct perf_event_attr attr = {.type = type,
                                   .size = PERF_ATTR_SIZE_VER0,
                                   .config = config,
                                   .sample_period = 1000000,
                                   .disabled = 1,
                                   .exclude_kernel = !in_kernel_too,
                                   .exclude_hv = 1};
    AUTO_CLOSE int fd = (int)syscall(SYS_perf_event_open, &attr, pid, pid < 0 ? 0 : -1, -1, PERF_FLAG_FD_CLOEXEC);
    return fd < 0 ? errno : 0;
}

/* -1 is the whole system. */
static bool may_sample(pid_t pid, bool in_kernel_too) {
    int refusal = probe(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, pid, in_kernel_too);
    return refusal != EACCES && refusal != EPERM;
}

bool perf_plan_check_machine(const struct perf_request *request, pid_t pid, struct error *error) {
    if (!process_is_on_path("perf"))
        return error_set(error,
                         "perf is not installed; install linux-perf (Debian) or linux-tools-$(uname -r) (Ubuntu)");
    if (may_sample(request->is_system_wide ? -1 : pid, false))
        return true;
    return error_set(error,
                     "perf may not record %s; run as root, or allow it with \"sudo sysctl "
                     "kernel.perf_event_paranoid=%d\"; a container also needs --cap-add PERFMON",
                     request->is_system_wide ? "the whole system" : "here", request->is_system_wide ? 0 : 1);
}

bool perf_plan_copies_stacks(const struct perf_request *request, bool is_better) {
    if (request->stacks != STACKS_DEFAULT)
        return request->stacks == STACKS_DWARF;
    return is_better && PERF_PLAN_KNOWS_FRAMES && !find_argument(request, own_chains) &&
           !find_argument(request, beyond_records) && !find_argument(request, keeps_last_buffer);
}

static unsigned online_processors(void) {
    return (unsigned)sysconf(_SC_NPROCESSORS_ONLN);
}

/* Those that a command of ours can run on. */
static unsigned allowed_processors(void) {
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) ? online_processors() : (unsigned)CPU_COUNT(&allowed);
}

unsigned perf_plan_rate_for_command(const struct perf_request *request, perf_plan_notify *notify) {
    if (request->stacks == STACKS_DWARF)
        return PERF_PLAN_LOW_RATE;
    unsigned processors = request->is_system_wide ? online_processors() : allowed_processors();
    unsigned rate = COPIES_PER_SECOND / processors - 1;
    if (request->rate || !perf_plan_copies_stacks(request, true) || rate >= PERF_PLAN_USUAL_RATE)
        return PERF_PLAN_USUAL_RATE;
    rate = rate < LOWEST_RATE ? LOWEST_RATE : rate;
    notify("sampling at %u Hz, not %d, because stacks are copied on %u processors; choose with -F, or use --stacks fp",
           rate, PERF_PLAN_USUAL_RATE, processors);
    return rate;
}

static uint64_t raise_descriptor_limit(void) {
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
    return limit.rlim_max;
}

static uint64_t count_threads(pid_t pid) {
    AUTO(buffer) struct buffer status = {0};
    struct error ignored;
    procfs_read(pid, "status", &status, &ignored);
    return (uint64_t)procfs_number(buffer_text(&status), "Threads", 1);
}

/* For one process, perf opens each event once for each thread and processor. It adds an event of its own. */
static bool fit_descriptors(struct perf_plan *plan, perf_plan_notify *notify, struct error *error) {
    uint64_t limit = raise_descriptor_limit();
    uint64_t threads = count_threads(plan->target);
    uint64_t each = threads * online_processors();
    bool is_over_limit = 2 * each + OTHER_DESCRIPTORS > limit;
    if (plan->request->is_system_wide || (!is_over_limit && each <= MOST_PIPED_DESCRIPTORS))
        return true;
    if (!plan->writes_file && may_sample(-1, false)) {
        AUTO_CLOSE int group = plan->is_endless ? cgroup_open(plan->target) : -1;
        notify("process %d has too many threads (%llu) for perf to follow one by one, so it samples %s; only that "
               "process's samples are kept",
               plan->target, (unsigned long long)threads, group >= 0 ? "its control group" : "the whole system");
        plan->widens = true;
    } else if (each + OTHER_DESCRIPTORS > limit) {
        return error_set(error,
                         "perf needs a descriptor for each of process %d's %llu threads on each of %u processors, and "
                         "\"ulimit -Hn\" is %llu; raise that, or run as root",
                         plan->target, (unsigned long long)threads, online_processors(), (unsigned long long)limit);
    } else if (each > MOST_PIPED_DESCRIPTORS) {
        plan->writes_file = true;
    }
    return true;
}

bool perf_plan_complete(struct perf_plan *plan, perf_plan_notify *notify, struct error *error) {
    plan->stays_as_is = find_argument(plan->request, beyond_records);
    plan->writes_file = plan->stays_as_is || find_argument(plan->request, needs_file);
    if (!fit_descriptors(plan, notify, error))
        return false;
    plan->extras = EXTRA_CONTROL | EXTRA_NO_BPF_EVENTS;
    if (!plan->writes_file)
        plan->extras |= EXTRA_NO_SYNTHESIS;
    if (plan->copies_stacks)
        plan->extras |= EXTRA_LARGE_BUFFERS;
    if (plan->copies_stacks && plan->writes_file && !plan->stays_as_is)
        plan->extras |= EXTRA_COMPRESSION;
    if (plan->widens && plan->is_endless)
        plan->extras |= EXTRA_GROUP;
    return true;
}

bool perf_plan_fall_back(struct perf_plan *plan, const char *messages) {
    static const struct {
        enum perf_extra extra;
        const char *complaint;
    } complaints[] = {
        {EXTRA_CONTROL, "control"},    {EXTRA_NO_SYNTHESIS, "synth"},          {EXTRA_NO_BPF_EVENTS, "bpf-event"},
        {EXTRA_LARGE_BUFFERS, "mmap"}, {EXTRA_LARGE_BUFFERS, "mapping pages"}, {EXTRA_COMPRESSION, "compression"},
        {EXTRA_GROUP, "group"},
    };
    unsigned before = plan->extras;
    for (size_t i = 0; i < ARRAY_LENGTH(complaints); i++)
        if (strstr(messages, complaints[i].complaint))
            plan->extras &= ~(unsigned)complaints[i].extra;
    return plan->extras != before;
}

/* Root in a container usually may not. */
static bool may_lock_any_memory(void) {
    AUTO(buffer) struct buffer status = {0};
    struct error ignored;
    procfs_read(getpid(), "status", &status, &ignored);
    return procfs_mask(buffer_text(&status), "CapEff") >> CAP_IPC_LOCK & 1;
}

/* For each processor. perf's usual size holds 16 stack copies, which a busy machine overruns. */
uint64_t perf_plan_buffer_size(const struct perf_plan *plan) {
    enum { HIGHEST_LEAN_RATE = 99 };
    if (!(plan->extras & EXTRA_LARGE_BUFFERS))
        return USUAL_BUFFER;
    const char *rate = plan->request->rate;
    unsigned long asked = rate ? strtoul(rate, NULL, 10) : plan->default_rate;
    uint64_t thrift = plan->is_endless && asked && asked <= HIGHEST_LEAN_RATE ? 4 : 1;
    uint64_t all = ALL_BUFFERS / thrift;
    struct rlimit lockable;
    if (!may_lock_any_memory() && !getrlimit(RLIMIT_MEMLOCK, &lockable) && lockable.rlim_cur < all)
        all = lockable.rlim_cur;
    uint64_t size = LARGEST_BUFFER / thrift;
    while (size > USUAL_BUFFER && size * online_processors() > all)
        size /= 2;
    return size;
}

/* The interpreter's for its method and its bytecode, and the link register. */
#ifdef __aarch64__
#define LEAF_REGISTERS "x12,x22,lr"
#else
#define LEAF_REGISTERS "bx,r13"
#endif

struct words {
    VECTOR(const char *) list;
    struct pool *memory;
};

static void add(struct words *words, const char *word) {
    vector_push(&words->list, word);
}

/* Takes the word. */
static void add_made(struct words *words, char *word) {
    add(words, pool_text(words->memory, pool_add_text(words->memory, word)));
    free(word);
}

/* The packs of all hosts are read together, so "monitor" takes the one event that each has, and that counts time. */
static void add_events(struct words *words, const struct perf_plan *plan) {
    const struct perf_request *request = plan->request;
    if (request->has_default_event) {
        bool has_cycles = !plan->is_endless && !probe(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, 0, false);
        add(words, "-e");
        add(words, has_cycles ? "cycles" : "cpu-clock");
    }
    if (request->events) {
        add(words, "-e");
        add(words, request->events);
    }
}

static void add_sampling(struct words *words, const struct perf_plan *plan) {
    const struct perf_request *request = plan->request;
    add_events(words, plan);
    add(words, "-F");
    add_made(words, request->rate ? must(strdup(request->rate)) : must_format("%u", plan->default_rate));
    add(words, plan->copies_stacks ? "--call-graph=dwarf,32768" : "-g");
    if (!plan->copies_stacks && PERF_PLAN_KNOWS_FRAMES)
        add(words, "--user-regs=" LEAF_REGISTERS);
    /* Recent kernels refuse their own frames to an ordinary user, and perf does not fall back from that. */
    if (!may_sample(0, true))
        add(words, "--user-callchains");
    if (request->is_system_wide || plan->widens)
        add(words, "-a");
    else
        add_made(words, must_format("--pid=%d", plan->target));
}

/* Without it, each JVM's perf would copy the stacks of all. perf takes the name for a path below the mount of control
 * groups that it finds, so the way to the descriptor leads up from there. */
static void add_group(struct words *words, int group) {
    add_made(words, must_format("--cgroup=../../../../../../../../proc/self/fd/%d", group));
}

static void add_extras(struct words *words, const struct perf_plan *plan, const int control[2], int group) {
    if (plan->extras & EXTRA_CONTROL)
        add_made(words, must_format("--control=fd:%d,%d", control[0], control[1]));
    /* This moves the tracking of mappings to an event of its own, which stays on while sampling is off. */
    if (plan->extras & EXTRA_CONTROL && plan->is_gated)
        add(words, "--delay=-1");
    if (plan->extras & EXTRA_NO_SYNTHESIS)
        add(words, "--synth=no");
    /* perf waits a second at its end for the thread that follows BPF programs. The kernel still names them. */
    if (plan->extras & EXTRA_NO_BPF_EVENTS)
        add(words, "--no-bpf-event");
    if (plan->extras & EXTRA_LARGE_BUFFERS)
        add_made(words, must_format("--mmap-pages=%lluK", (unsigned long long)perf_plan_buffer_size(plan) >> 10));
    if (plan->extras & EXTRA_COMPRESSION)
        add(words, "--compression-level=1");
    if (group >= 0)
        add_group(words, group);
}

const char **perf_plan_command(const struct perf_plan *plan, const char *output, const int control[2], int group,
                               struct pool *memory) {
    struct words words = {.memory = memory};
    add(&words, "perf");
    add(&words, "record");
    add(&words, "-k1");
    add(&words, "-o");
    add(&words, plan->writes_file ? output : "-");
    add_sampling(&words, plan);
    add_extras(&words, plan, control, group);
    vector_for_each (argument, &plan->request->arguments) {
        if (plan->writes_file || !matches_any(compression, *argument))
            add(&words, *argument);
    }
    add(&words, NULL);
    const char **command = pool_copy(memory, words.list.items, words.list.count * sizeof *command);
    free(words.list.items);
    return command;
}
