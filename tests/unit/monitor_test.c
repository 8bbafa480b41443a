/* monitor's state machines, with a clock and child processes that the tests control. The functions of errand.h are
 * defined here, so the linker does not take the real ones. The folders are real. */
#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>

#include "base/folder_tree.h"
#include "base/output.h"
#include "base/procfs.h"
#include "capture/monitor/courier.h"
#include "capture/monitor/packing.h"
#include "capture/monitor/rescue.h"
#include "capture/monitor/supervisor.h"
#include "capture/perf/destination.h"
#include "capture/perf/roster.h"
#include "capture/send/send.h"
#include "tests/unit/support.h"

#define MINUTE (60 * SECOND)
#define DAY (1440 * MINUTE)

struct child {
    bool has_ended;
    int signal;
    struct errand_result result;
};

static struct world {
    uint64_t now;
    VECTOR(struct child) children; /* a child's pid is its index plus 1 */
    bool runs_jobs;                /* at once and in this process; otherwise the test ends each child */
    bool cannot_fork;
    struct buffer said;
    char folder[32];
    struct archive archive;
    struct endpoint endpoint;
    struct monitor_options options;
} world;

bool errand_start(struct errand *errand, void (*job)(void *argument, struct errand_result *result), void *argument,
                  UNUSED int last_signal, struct error *error) {
    if (world.cannot_fork)
        return error_set(error, "cannot start a process");
    struct child child = {.has_ended = world.runs_jobs};
    if (world.runs_jobs)
        job(argument, &child.result);
    alarm(0); /* a packer's */
    vector_push(&world.children, child);
    errand->pid = (pid_t)world.children.count;
    return true;
}

bool errand_collect(struct errand *errand, bool waits, struct errand_result *result) {
    if (!errand->pid || !(waits || world.children.items[errand->pid - 1].has_ended))
        return false;
    *result = world.children.items[errand->pid - 1].result;
    errand->pid = 0;
    return true;
}

void errand_signal(const struct errand *errand, int number) {
    if (errand->pid)
        world.children.items[errand->pid - 1].signal = number;
}

void errand_deinit(struct errand *errand) {
    errand->pid = 0;
}

static void end_child(size_t pid, int outcome, uint64_t number, const char *text) {
    struct child *child = &world.children.items[pid - 1];
    assert_false(child->has_ended);
    *child = (struct child){.has_ended = true, .result = {.outcome = outcome, .number = number}};
    snprintf(child->result.error.text, sizeof child->result.error.text, "%s", text);
}

static void end_last_child(int outcome, uint64_t number, const char *text) {
    end_child(world.children.count, outcome, number, text);
}

__attribute__((format(printf, 1, 2))) static void note(const char *format, ...) {
    char line[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    buffer_printf(&world.said, "%s\n", line);
}

static size_t times_said(const char *text) {
    size_t count = 0;
    for (const char *at = buffer_text(&world.said); (at = strstr(at, text)); at++)
        count++;
    return count;
}

static size_t count_files(const char *pattern) {
    AUTO_FREE char *path = must_format("%s/%s", world.folder, pattern);
    glob_t found = {0};
    glob(path, 0, NULL, &found);
    size_t count = found.gl_pathc;
    globfree(&found);
    return count;
}

static int set_up(UNUSED void **state) {
    static char address[] = "http://receiver";
    world = (struct world){.now = 1000 * SECOND, .folder = "/tmp/monitor_test.XXXXXX", .endpoint.url.address = address};
    world.options = (struct monitor_options){
        .folder = world.folder, .keep = 7 * DAY, .max_size = 1 << 30, .endpoint = &world.endpoint, .notify = note};
    return !mkdtemp(world.folder) || !archive_init(&world.archive, world.folder, &(struct error){0});
}

static int tear_down(UNUSED void **state) {
    archive_deinit(&world.archive);
    destination_remove(world.folder);
    buffer_deinit(&world.said);
    free(world.children.items);
    return 0;
}

/* --- The supervisor. Any process that lives will do for a JVM. */

static void add_jvm(struct supervisor *supervisor, pid_t pid) {
    static char name[] = "Shop";
    supervisor->shared.options = &world.options;
    supervisor_add(supervisor, &(struct census_entry){{.pid = pid, .start_time = procfs_life(pid).start_time}, name});
    supervisor_step(supervisor, world.now);
}

/* Lets time pass until the next follower starts, and returns the seconds. */
static uint64_t await_follower(struct supervisor *supervisor) {
    size_t count = world.children.count;
    for (uint64_t seconds = 0; seconds < 10000; seconds++, world.now += SECOND) {
        supervisor_step(supervisor, world.now);
        if (world.children.count > count)
            return seconds;
    }
    return UINT64_MAX;
}

static uint64_t pause_after_crash(struct supervisor *supervisor, size_t follower, uint64_t worked_for) {
    uint64_t attached = world.now;
    world.now += worked_for;
    end_child(follower, ERRAND_CRASHED, attached, "Killed");
    return await_follower(supervisor);
}

TEST(each_jvm_has_a_pause_of_its_own_which_grows_and_shrinks) {
    AUTO(supervisor) struct supervisor supervisor = {0};
    add_jvm(&supervisor, getppid());
    add_jvm(&supervisor, getpid());
    static const uint64_t pauses[] = {2, 4, 8, 16, 32, 64, 128, 256, 300, 300, 300};
    for (size_t i = 0; i < ARRAY_LENGTH(pauses); i++)
        assert_int_equal(pause_after_crash(&supervisor, world.children.count, SECOND), pauses[i]);
    size_t troubled = world.children.count;
    assert_int_equal(pause_after_crash(&supervisor, 1, SECOND), 2);
    assert_int_equal(pause_after_crash(&supervisor, troubled, 3 * MINUTE), 75);
    assert_int_equal(pause_after_crash(&supervisor, world.children.count, DAY), 2);
}

TEST(a_jvm_that_does_not_answer_is_tried_for_as_long_as_it_lives_with_one_warning) {
    pid_t pid = fork();
    if (!pid) {
        alarm(60);
        pause();
    }
    AUTO(supervisor) struct supervisor supervisor = {0};
    add_jvm(&supervisor, pid);
    for (int i = 0; i < 30; i++) {
        end_last_child(FOLLOWER_NOT_ATTACHED, 0, "gave up after 10 s");
        assert_in_range(await_follower(&supervisor), 2, 300);
    }
    end_last_child(FOLLOWER_NOT_ATTACHED, 0, "its heap is full");
    supervisor_step(&supervisor, world.now);
    assert_int_equal(times_said("gave up"), 1);
    assert_int_equal(times_said("heap is full"), 1);
    assert_int_equal(supervisor.jvms.count, 1);
    kill(pid, SIGKILL);
    waitpid(pid, NULL, 0);
    supervisor_step(&supervisor, world.now);
    assert_int_equal(supervisor.jvms.count, 0);
    assert_false(supervisor.has_recorded);
}

TEST(a_jvm_is_left_alone_only_if_it_refuses_for_good_or_its_agent_is_detached) {
    AUTO(supervisor) struct supervisor supervisor = {0};
    world.cannot_fork = true;
    add_jvm(&supervisor, getpid());
    world.cannot_fork = false;
    assert_int_equal(await_follower(&supervisor), 2);
    end_last_child(FOLLOWER_SIGNALLED, world.now, "");
    assert_int_equal(await_follower(&supervisor), 4);
    assert_true(supervisor.has_recorded);
    end_last_child(FOLLOWER_DONE, world.now, "");
    assert_int_equal(await_follower(&supervisor), UINT64_MAX);

    add_jvm(&supervisor, getpid());
    end_last_child(FOLLOWER_REFUSED, 0, "attach is disabled");
    assert_int_equal(await_follower(&supervisor), UINT64_MAX);
    assert_int_equal(times_said("(Shop) is not monitored: attach is disabled"), 1);
}

TEST(at_the_end_only_a_crashed_follower_is_cleaned_up_after) {
    AUTO(supervisor) struct supervisor supervisor = {0};
    add_jvm(&supervisor, getppid());
    add_jvm(&supervisor, getpid());
    end_child(1, ERRAND_CRASHED, world.now, "Killed");
    assert_true(supervisor_step(&supervisor, world.now));
    supervisor_finish(&supervisor);
    assert_int_equal(world.children.items[1].signal, SIGTERM);
    assert_int_equal(world.children.count, 3);
}

/* --- The courier. A pack's title is one letter. */

static void add_packs(const char *titles) {
    AUTO_FREE char *path = must_format("%s/pack", world.archive.own_folder);
    struct error error;
    for (; *titles; titles++) {
        assert_true(output_save(path, "?", 1, &error));
        assert_true(archive_add(&world.archive, path, (uint64_t)*titles * DAY, (char[]){*titles, 0}, true, &error));
    }
}

static const char *unsent_titles(void) {
    static char titles[32];
    AUTO(pool) struct pool names = {0};
    archive_list_unsent(&world.archive, &names);
    memset(titles, 0, sizeof titles);
    for (uint32_t i = 0; i < names.entries.count; i++)
        titles[i] = strchr(pool_text(&names, i), '-')[1];
    return titles;
}

/* Lets time pass until a pack is being sent, and gives that the outcome. Returns the seconds. */
static uint64_t answer(struct courier *courier, int outcome, uint64_t retry_after) {
    uint64_t start = world.now;
    for (courier_step(courier, world.now); !courier->errand.pid; courier_step(courier, world.now)) {
        world.now += SECOND;
        assert_true(world.now < start + DAY);
    }
    end_last_child(outcome, retry_after, outcome == SEND_ACCEPTED ? "" : "trouble");
    courier_step(courier, world.now);
    return (world.now - start) / SECOND;
}

TEST(a_pack_is_crossed_off_only_when_it_is_accepted_or_refused_for_its_content) {
    AUTO(courier) struct courier courier = {.options = &world.options, .archive = &world.archive};
    add_packs("abcde");
    static const struct {
        int failure, end;
        const char *before, *after;
    } steps[] = {{SEND_FAILED, SEND_ACCEPTED, "abcde", "bcde"},
                 {ERRAND_CRASHED, SEND_REJECTED, "bcde", "cde"},
                 {SEND_TRY_AGAIN, SEND_PARTLY_ACCEPTED, "cde", "de"},
                 {SEND_FAILED, COURIER_NOTHING_TO_SEND, "de", "e"}};
    for (size_t i = 0; i < ARRAY_LENGTH(steps); i++) {
        answer(&courier, steps[i].failure, 0);
        assert_string_equal(unsent_titles(), steps[i].before);
        answer(&courier, steps[i].end, 0);
        assert_string_equal(unsent_titles(), steps[i].after);
    }
}

TEST(hours_of_wrong_credentials_lose_no_pack_and_are_told_once) {
    AUTO(courier) struct courier courier = {.options = &world.options, .archive = &world.archive};
    add_packs("abc");
    for (uint64_t end = world.now + DAY / 4; world.now < end;)
        assert_in_range(answer(&courier, SEND_FAILED, 0), 0, 3600);
    assert_string_equal(unsent_titles(), "abc");
    assert_int_equal(times_said("warning"), 1);
    for (int i = 0; i < 3; i++)
        answer(&courier, SEND_ACCEPTED, 0);
    assert_string_equal(unsent_titles(), "");
    assert_int_equal(times_said("takes packs again"), 1);
}

TEST(a_pack_that_always_fails_holds_up_no_other_and_is_still_tried) {
    AUTO(courier) struct courier courier = {.options = &world.options, .archive = &world.archive};
    add_packs("abc");
    for (int i = 0; i < 3; i++)
        answer(&courier, ERRAND_CRASHED, 0);
    answer(&courier, SEND_ACCEPTED, 0);
    assert_string_equal(unsent_titles(), "ab");
    assert_int_equal(answer(&courier, SEND_ACCEPTED, 0), 0);
    assert_string_equal(unsent_titles(), "a");
    assert_in_range(answer(&courier, ERRAND_CRASHED, 0), 55, 60);
    assert_int_equal(answer(&courier, SEND_ACCEPTED, 0), 120);
    assert_string_equal(unsent_titles(), "");
}

TEST(a_refusal_in_plain_text_is_for_the_content_only_if_it_is_repeated_after_another_pack_was_taken) {
    AUTO(courier) struct courier courier = {.options = &world.options, .archive = &world.archive};
    add_packs("ab");
    for (int i = 0; i < 20; i++)
        answer(&courier, COURIER_MAYBE_REJECTED, 0);
    assert_string_equal(unsent_titles(), "ab");
    answer(&courier, SEND_ACCEPTED, 0);
    assert_int_equal(strlen(unsent_titles()), 1);
    answer(&courier, COURIER_MAYBE_REJECTED, 0);
    add_packs("c");
    answer(&courier, COURIER_MAYBE_REJECTED, 0);
    assert_string_equal(unsent_titles(), "c");
}

TEST(a_receiver_that_is_away_gets_the_oldest_pack_first_and_no_sooner_than_it_asks) {
    AUTO(courier) struct courier courier = {.options = &world.options, .archive = &world.archive};
    add_packs("ab");
    for (int i = 0; i < 10; i++)
        assert_in_range(answer(&courier, SEND_TRY_AGAIN, 0), 0, 64);
    answer(&courier, SEND_TRY_AGAIN, 500 * SECOND);
    assert_in_range(answer(&courier, SEND_ACCEPTED, 0), 500, 532);
    assert_string_equal(unsent_titles(), "b");
}

TEST(a_pack_that_cannot_be_read_stays_and_one_that_is_packed_twice_is_sent_once) {
    AUTO(courier) struct courier courier = {.options = &world.options, .archive = &world.archive};
    add_packs("a");
    answer(&courier, SEND_ACCEPTED, 0);
    add_packs("ab");
    assert_string_equal(unsent_titles(), "b");
    world.runs_jobs = true;
    courier_step(&courier, world.now);
    courier_step(&courier, world.now);
    assert_int_equal(times_said("packs wait"), 1);
    assert_string_equal(unsent_titles(), "b");
}

/* --- Packing, and the rescue */

/* A letter for each round: 'g' is a good recording, and 'b' one that cannot be read. The first is `age` old. */
static void make_workspace(struct workspace *workspace, const char *kinds, uint64_t age) {
    struct error error;
    assert_true(workspace_init(workspace, &world.archive, &error));
    buffer_append(&workspace->notes, "Shop\0", sizeof "Shop\0");
    uint64_t wall_clock_offset = clock_wall() - age;
    for (uint64_t number = 1; *kinds; kinds++, number++) {
        AUTO_FREE char *path = workspace_recording(workspace, number);
        AUTO_CLOSE int fd = creat(path, 0600);
        AUTO(roster) struct roster roster = {0};
        if (*kinds == 'g')
            assert_true(roster_begin(&roster, fd, path, getpid(), &error));
        else
            assert_int_equal(ftruncate(fd, 100000), 0);
        vector_push(&workspace->rounds,
                    (struct round){{(number - 1) * MINUTE, number * MINUTE}, wall_clock_offset, number, 0});
    }
    workspace->named_until = UINT64_MAX;
    assert_true(workspace_save(workspace, &error));
}

static enum packing_news try_packing(struct packing *packing, int outcome, int system_code) {
    while (!packing_is_due(packing, world.now))
        world.now += SECOND;
    struct error error;
    assert_true(packing_start(packing, world.now, &error));
    assert_int_equal(packing_collect(packing, world.now, &error), PACKING_NO_NEWS);
    end_last_child(outcome, 0, "trouble");
    world.children.items[world.children.count - 1].result.error.system_code = system_code;
    return packing_collect(packing, world.now, &error);
}

TEST(a_round_outlasts_a_full_disk_a_failed_fork_and_a_killed_packer) {
    AUTO(workspace) struct workspace workspace;
    make_workspace(&workspace, "gg", 0);
    struct packing packing;
    packing_init(&packing, &workspace, (struct workspace_packing){0});
    world.cannot_fork = true;
    assert_false(packing_start(&packing, world.now, &(struct error){0}));
    assert_false(packing_is_due(&packing, world.now));
    world.cannot_fork = false;
    for (int i = 0; i < 20; i++)
        assert_int_equal(try_packing(&packing, PACKING_FAILED, ENOSPC), PACKING_FAILED);
    assert_int_equal(try_packing(&packing, ERRAND_CRASHED, 0), PACKING_FAILED);
    assert_int_equal(workspace.rounds.count, 2);
    assert_int_equal(count_files(".monitor/*/round-1"), 1);
    assert_int_equal(try_packing(&packing, PACKING_WRITTEN, 0), PACKING_WRITTEN);
    assert_int_equal(count_files(".monitor/*/round-1"), 0);
    assert_true(packing_is_due(&packing, world.now));
}

static void make_pass(struct rescue *rescue) {
    world.runs_jobs = true;
    rescue_look_soon(rescue);
    rescue_step(rescue, world.now);
    rescue_step(rescue, world.now);
}

TEST(a_round_that_keeps_failing_is_set_aside_with_its_names_and_packed_later) {
    AUTO(workspace) struct workspace workspace;
    make_workspace(&workspace, "gg", 0);
    AUTO_FREE char *copy = must_format("%s/java-jit-1", workspace.folder);
    AUTO_FREE char *dump = must_format("%s/jit-1.dump", copy);
    struct error error;
    assert_true(file_make_folders(copy, &error) && output_save(dump, "code", 4, &error));
    struct packing packing;
    packing_init(&packing, &workspace, (struct workspace_packing){0});
    for (int i = 0; i < 3; i++)
        try_packing(&packing, ERRAND_CRASHED, 0);
    assert_int_equal(workspace.rounds.items[0].number, 2);
    assert_true(packing_is_due(&packing, world.now));
    assert_int_equal(count_files(".monitor/*/java-jit-1/jit-1.dump"), 2);

    struct rescue rescue;
    rescue_init(&rescue, &world.options, &world.archive);
    make_pass(&rescue);
    assert_int_equal(count_files("*-Shop-*.jvmprof"), 1);
    assert_int_equal(count_files(".monitor/unsent/*"), 1);
    assert_int_equal(count_files(".monitor/jvm-*"), 1);
    assert_int_equal(count_files(".monitor/*/round-2"), 1);
}

static void abandon(const char *kinds, uint64_t age) {
    AUTO(workspace) struct workspace workspace;
    make_workspace(&workspace, kinds, age);
}

TEST(what_cannot_be_packed_stays_until_a_limit_says_otherwise_and_the_oldest_goes_first) {
    abandon("bgb", 2 * DAY);
    abandon("gggb", DAY);
    abandon("gb", 8 * DAY);
    struct rescue rescue;
    rescue_init(&rescue, &world.options, &world.archive);
    make_pass(&rescue);
    assert_int_equal(count_files("*.jvmprof"), 5);
    assert_int_equal(count_files(".monitor/*/round-[134]"), 3);
    assert_int_equal(count_files(".monitor/jvm-*"), 2);

    world.options.max_size = 150000;
    make_pass(&rescue);
    assert_int_equal(count_files(".monitor/*/round-*"), 1);
    assert_int_equal(count_files(".monitor/*/round-4"), 1);
    assert_int_equal(times_said("cannot be packed yet"), 1);
    assert_int_equal(times_said("is deleting periods"), 1);
}

TEST(a_backlog_is_cut_only_by_the_limits) {
    AUTO(workspace) struct workspace workspace;
    make_workspace(&workspace, "bbbbbb", DAY);
    struct workspace_limits limits = {2 * DAY, 1000000, folder_tree_size(world.archive.own_folder)};
    assert_int_equal(workspace_expire(&workspace, 2, &limits), 0);
    limits.keep = DAY - MINUTE / 2;
    assert_int_equal(workspace_expire(&workspace, 2, &limits), 1);
    limits.max_size = 450000;
    assert_int_equal(workspace_expire(&workspace, 2, &limits), 1);
    limits.max_size = 1;
    assert_int_equal(workspace_expire(&workspace, 2, &limits), 2);
    assert_int_equal(count_files(".monitor/*/round-[56]"), 2);
}

TEST(a_rescue_that_is_killed_is_repeated_after_growing_pauses) {
    abandon("g", 0);
    struct rescue rescue;
    rescue_init(&rescue, &world.options, &world.archive);
    rescue_step(&rescue, world.now);
    for (uint64_t pause = 10 * SECOND; pause < 100 * SECOND; pause *= 2) {
        end_last_child(ERRAND_CRASHED, 0, "Killed");
        rescue_step(&rescue, world.now);
        rescue_step(&rescue, world.now + pause - 1);
        assert_int_equal(rescue.errand.pid, 0);
        world.now += pause;
        rescue_step(&rescue, world.now);
        assert_int_not_equal(rescue.errand.pid, 0);
    }
    end_last_child(ERRAND_CRASHED, 0, "Killed");
    make_pass(&rescue);
    assert_int_equal(count_files("*.jvmprof"), 1);
    assert_int_equal(count_files(".monitor/jvm-*"), 0);
}

#define IN_WORLD(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_WORLD(each_jvm_has_a_pause_of_its_own_which_grows_and_shrinks),
        IN_WORLD(a_jvm_that_does_not_answer_is_tried_for_as_long_as_it_lives_with_one_warning),
        IN_WORLD(a_jvm_is_left_alone_only_if_it_refuses_for_good_or_its_agent_is_detached),
        IN_WORLD(at_the_end_only_a_crashed_follower_is_cleaned_up_after),
        IN_WORLD(a_pack_is_crossed_off_only_when_it_is_accepted_or_refused_for_its_content),
        IN_WORLD(hours_of_wrong_credentials_lose_no_pack_and_are_told_once),
        IN_WORLD(a_pack_that_always_fails_holds_up_no_other_and_is_still_tried),
        IN_WORLD(a_refusal_in_plain_text_is_for_the_content_only_if_it_is_repeated_after_another_pack_was_taken),
        IN_WORLD(a_receiver_that_is_away_gets_the_oldest_pack_first_and_no_sooner_than_it_asks),
        IN_WORLD(a_pack_that_cannot_be_read_stays_and_one_that_is_packed_twice_is_sent_once),
        IN_WORLD(a_round_outlasts_a_full_disk_a_failed_fork_and_a_killed_packer),
        IN_WORLD(a_round_that_keeps_failing_is_set_aside_with_its_names_and_packed_later),
        IN_WORLD(what_cannot_be_packed_stays_until_a_limit_says_otherwise_and_the_oldest_goes_first),
        IN_WORLD(a_backlog_is_cut_only_by_the_limits),
        IN_WORLD(a_rescue_that_is_killed_is_repeated_after_growing_pauses),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
