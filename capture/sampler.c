/* perf runs in a process group of its own, so Ctrl-C ends the program first, and perf records that too. */
#include "capture/sampler.h"

#include <fcntl.h>
#include <ftw.h>
#include <linux/perf_event.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/process.h"
#include "base/text.h"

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

bool sampler_check(const struct sampler_options *options, pid_t pid, struct error *error) {
    if (!process_is_on_path("perf"))
        return error_set(error,
                         "perf is not installed; install linux-perf (Debian) or linux-tools-$(uname -r) (Ubuntu)");
    int refusal = probe(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, options->is_system_wide ? -1 : pid, false);
    if (refusal != EACCES && refusal != EPERM)
        return true;
    return error_set(error,
                     "perf may not record %s; run as root, or allow it with \"sudo sysctl "
                     "kernel.perf_event_paranoid=%d\"; a container also needs --cap-add PERFMON",
                     options->is_system_wide ? "the whole system" : "here", options->is_system_wide ? 0 : 1);
}

static bool make_channels(struct sampler *sampler, struct error *error) {
    /* Not under TMPDIR, whose name could hold a character that --control takes for a separator. */
    char folder[] = "/tmp/perf-jvm.XXXXXX";
    if (!mkdtemp(folder))
        return error_system(error, "cannot create a folder in /tmp");
    sampler->folder = must(strdup(folder));
    sampler->control = must_format("%s/control", folder);
    sampler->acknowledgements = must_format("%s/ack", folder);
    sampler->log = must_format("%s/log", folder);
    return (!mkfifo(sampler->control, 0600) && !mkfifo(sampler->acknowledgements, 0600)) ||
           error_system(error, "cannot create a FIFO in %s", folder);
}

static _Noreturn void run_perf(const struct sampler *sampler, const struct sampler_options *options, pid_t target) {
    VECTOR(const char *) words = {0};
    const char *event = options->event                                                       ? options->event
                        : probe(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, 0, false) == 0 ? "cycles"
                                                                                             : "cpu-clock";
    const char *const groups[][12] = {
        {"perf", "record", "-k1", "-o", sampler->temporary, "-e", event, "-F",
         options->rate            ? options->rate
         : options->copies_stacks ? "199"
                                  : "999",
         "--control", must_format("fifo:%s,%s", sampler->control, sampler->acknowledgements)},
        {options->copies_stacks ? "--call-graph=dwarf,32768" : "-g", options->copies_stacks ? "-z"
                                                                     : SAMPLER_KNOWS_FRAMES ? "--user-regs=bx,r13"
                                                                                            : NULL},
        {options->is_system_wide ? "-a" : must_format("--pid=%d", target)},
        /* Recent kernels refuse their own frames to an ordinary user, and perf does not fall back from that. */
        {probe(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, 0, true) ? "--user-callchains" : NULL},
        /* This also moves the tracking of mappings to an event of its own, which stays on while sampling is off. */
        {options->is_controlled ? "--delay=-1" : NULL},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(groups); i++)
        for (const char *const *word = groups[i]; *word; word++)
            vector_push(&words, *word);
    vector_for_each (word, &options->perf_arguments) {
        vector_push(&words, *word);
    }
    vector_push(&words, NULL);

    setpgid(0, 0);
    signal(SIGINT, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    prctl(PR_SET_PDEATHSIG, SIGINT);
    dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
    dup2(open(sampler->log, O_WRONLY | O_CREAT | O_APPEND, 0600), STDOUT_FILENO);
    dup2(STDOUT_FILENO, STDERR_FILENO);
    execvp("perf", (char *const *)words.items);
    perror("perf");
    _exit(127);
}

bool sampler_has_ended(struct sampler *sampler) {
    siginfo_t child = {0};
    if (sampler->pid && !waitid(P_PID, (id_t)sampler->pid, &child, WEXITED | WNOHANG | WNOWAIT) && child.si_pid) {
        sampler->exit_code = process_wait(sampler->pid);
        sampler->pid = 0;
    }
    return !sampler->pid;
}

static bool fail_with_log(const struct sampler *sampler, struct error *error) {
    AUTO(buffer) struct buffer log = {0};
    file_read(sampler->log, &log, error);
    const char *usage = strstr(buffer_text(&log), " Usage: perf");
    log.size = usage ? (size_t)(usage - buffer_text(&log)) : log.size;
    text_replace(&log, 0, '\n', ' ');
    return error_set(error, "perf record failed: %.900s", buffer_text(&log));
}

/* Returns when perf has obeyed, which for the first command is when it has started. */
static bool command(struct sampler *sampler, const char *text, struct error *error) {
    AUTO_CLOSE int control = open(sampler->control, O_RDWR | O_CLOEXEC);
    AUTO_CLOSE int answers = open(sampler->acknowledgements, O_RDWR | O_CLOEXEC);
    if (answers < 0 || dprintf(control, "%s\n", text) < 0)
        return error_system(error, "cannot use the FIFOs in %s", sampler->folder);
    char answer[16];
    while (!sampler_has_ended(sampler))
        if (poll(&(struct pollfd){answers, POLLIN, 0}, 1, 50) > 0 && read(answers, answer, sizeof answer) > 0)
            return true;
    return fail_with_log(sampler, error);
}

/* perf renames an event when it falls back, and acknowledges a wrong name without acting, so it is asked. */
static bool learn_event_name(struct sampler *sampler, struct error *error) {
    AUTO(buffer) struct buffer log = {0};
    if (!file_read(sampler->log, &log, error))
        return false;
    size_t before = log.size;
    if (!command(sampler, "evlist", error) || !file_read(sampler->log, &log, error))
        return false;
    const char *list = buffer_text(&log) + before;
    sampler->event = must(strndup(list, strcspn(list, "\n")));
    return true;
}

bool sampler_init(struct sampler *sampler, const struct sampler_options *options, pid_t target, struct error *error) {
    *sampler = (struct sampler){.temporary = must_format("%s.%d.tmp", options->output, getpid())};
    if (!make_channels(sampler, error))
        return false;
    pid_t pid = fork();
    if (pid < 0)
        return error_system(error, "cannot run perf");
    if (!pid)
        run_perf(sampler, options, target);
    sampler->pid = pid;
    if (!command(sampler, "enable", error) || (options->is_controlled && !learn_event_name(sampler, error)))
        return false;
    AUTO_FREE char *pause = options->starts_paused ? must_format("disable %s", sampler->event) : NULL;
    return !pause || command(sampler, pause, error);
}

static int remove_entry(const char *path, UNUSED const struct stat *status, UNUSED int type, UNUSED struct FTW *place) {
    return remove(path);
}

static void remove_tree(const char *path) {
    if (path)
        nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

bool sampler_publish(struct sampler *sampler, const char *output, struct error *error) {
    AUTO_FREE char *folder = must_format("%s.jvm", output);
    AUTO_FREE char *old = must_format("%s.old", output), *old_folder = must_format("%s.old.jvm", output);
    if (!access(output, F_OK)) {
        remove_tree(old);
        remove_tree(old_folder);
        if (rename(output, old) || (rename(folder, old_folder) && errno != ENOENT))
            return error_system(error, "cannot keep the earlier recording as %s", old);
    }
    return !rename(sampler->temporary, output) || error_system(error, "cannot create %s", output);
}

static void stop(struct sampler *sampler) {
    if (sampler_has_ended(sampler))
        return;
    kill(sampler->pid, SIGINT);
    sampler->exit_code = process_wait(sampler->pid);
    sampler->pid = 0;
}

bool sampler_finish(struct sampler *sampler, struct error *error) {
    stop(sampler);
    /* perf ends by raising again the signal that stopped it. */
    return !sampler->exit_code || sampler->exit_code == 128 + SIGINT || fail_with_log(sampler, error);
}

void sampler_deinit(struct sampler *sampler) {
    stop(sampler);
    remove_tree(sampler->temporary);
    remove_tree(sampler->folder);
    char *owned[] = {sampler->folder, sampler->control,   sampler->acknowledgements,
                     sampler->log,    sampler->temporary, sampler->event};
    for (size_t i = 0; i < ARRAY_LENGTH(owned); i++)
        free(owned[i]);
}
