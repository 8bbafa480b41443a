/* The space that the agent takes, and a recorder's copy of files that are trimmed and renewed. */
#include <elf.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/free_space.h"
#include "base/memory.h"
#include "base/period.h"
#include "capture/sharing/dump_copy.h"
#include "format/agent_folder.h"
#include "format/elf_strip.h"
#include "format/jitdump_reader.h"
#include "format/sidecar_reader.h"
#include "jvmti_agent.h"
#include "tests/unit/support.h"

#define MB (UINT64_C(1) << 20)

enum { RECORD_ID = 99, RECORD_SIZE = 100000, SEAT = 63 };

static char folder[32];
static struct error error;

static int make_folder(UNUSED void **state) {
    strcpy(folder, "/tmp/disk-test.XXXXXX");
    return !mkdtemp(folder);
}

static int remove_folder(UNUSED void **state) {
    AUTO_FREE char *command = must_format("rm -r %s", folder);
    return system(command); // NOLINT(cert-env33-c)
}

static void put_file(const char *group, const char *name, const char *text) {
    AUTO_FREE char *parent = must_format("%s%s", folder, group);
    AUTO_FREE char *path = must_format("%s/%s", parent, name);
    assert_true(file_make_folders(parent, &error));
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    assert_true(file_write_all(fd, path, text, strlen(text), &error));
}

TEST(the_tightest_ancestor_of_a_version_2_group_counts_and_its_page_cache_does_not) {
    const char *membership = "0::/pod/app\n";
    put_file("/pod/app", "memory.max", "max\n");
    assert_int_equal(free_space_in_memory(membership, folder, 0), UINT64_MAX);
    put_file("/pod", "memory.max", "335544320\n");     /* 320 MB */
    put_file("/pod", "memory.current", "104857600\n"); /* 100 MB */
    assert_int_equal(free_space_in_memory(membership, folder, 5 * MB), 15 * MB);
    put_file("/pod", "memory.current", "335544320\n");
    assert_int_equal(free_space_in_memory(membership, folder, 5 * MB), 0);
    put_file("/pod", "memory.stat", "file 99999999\nshmem 9999999\ninactive_file 10485760\nactive_file 3145728\n");
    assert_int_equal(free_space_in_memory(membership, folder, 5 * MB), 3 * MB);
}

TEST(a_version_1_group_is_found_where_a_container_has_mounted_it) {
    const char *membership = "5:cpu:/docker/1\n4:memory:/docker/1\n0::/\n";
    put_file("/memory", "memory.limit_in_bytes", "9223372036854771712\n");
    assert_int_equal(free_space_in_memory(membership, folder, 0), UINT64_MAX);
    put_file("/memory", "memory.limit_in_bytes", "4294967296\n");
    put_file("/memory", "memory.usage_in_bytes", "4294967296\n");
    put_file("/memory", "memory.stat", "cache 1\ninactive_file 1\ntotal_inactive_file 41943040\ntotal_active_file 0\n");
    assert_int_equal(free_space_in_memory(membership, folder, 0), 8 * MB);
}

static int open_original(const struct agent_files *files, bool is_dump) {
    AUTO_FREE char *name = must_format(is_dump ? AGENT_FOLDER_DUMP : AGENT_FOLDER_SIDECAR, agent_files_pid(files));
    AUTO_FREE char *path = must_format("%s/%s", agent_files_folder(files), name);
    return open(path, O_RDONLY | O_CLOEXEC);
}

static void start_copy(struct dump_copy *copy, const struct agent_files *files, unsigned seat) {
    dump_copy_init(copy, open_original(files, true), open_original(files, false), seat);
    copy->dump.copy = memfd_create("dump", 0);
    copy->sidecar.copy = memfd_create("sidecar", 0);
    assert_true(dump_copy_update(copy));
}

static void follow(struct dump_copy *copy, const struct agent_files *files) {
    assert_true(dump_copy_update(copy));
    assert_true(dump_copy_follow(copy, open_original(files, true), open_original(files, false)));
    assert_true(dump_copy_update(copy));
}

/* Their timestamps are their numbers. */
static void append_records(struct agent_files *files, uint64_t first, uint64_t count) {
    static uint8_t payload[RECORD_SIZE - sizeof(struct jitdump_prefix)];
    for (uint64_t number = first; number < first + count; number++) {
        memset(payload, (int)(number % 255 + 1), sizeof payload);
        struct jitdump_prefix prefix = {RECORD_ID, RECORD_SIZE, number};
        struct iovec parts[] = {{&prefix, sizeof prefix}, {payload, sizeof payload}};
        assert_int_equal(agent_files_append(files, AGENT_FILE_DUMP, parts, 2, &error), APPEND_WRITTEN);
    }
}

/* `wanted` has each run of numbers, such as " 1-3 7-7". */
static void assert_has_records(const struct dump_copy *copy, const char *wanted) {
    AUTO(file_view) struct file_view file;
    struct record_reader reader;
    assert_true(file_view_init_open(&file, copy->dump.copy, "", &error));
    assert_true(record_reader_init(&reader, &jitdump_format, "", cursor_over(file.data, file.size), &error));
    assert_int_equal(reader.header.reserved, 0);
    AUTO(buffer) struct buffer runs = {0};
    struct record record;
    enum record_status status;
    size_t last = 0;
    while ((status = record_next(&reader, &record, &error)) == RECORD_FOUND) {
        assert_null(memchr(record.payload.at, 0, cursor_left(&record.payload)));
        if (!last)
            buffer_printf(&runs, " %zu", (size_t)record.timestamp);
        else if (record.timestamp != last + 1)
            buffer_printf(&runs, "-%zu %zu", last, (size_t)record.timestamp);
        last = record.timestamp;
    }
    assert_int_equal(status, RECORD_END);
    buffer_printf(&runs, "-%zu", last);
    assert_string_equal(buffer_text(&runs), wanted);
}

/* The time in which readers name no code; until UINT64_MAX if it has not ended. */
static struct period find_gap(const struct dump_copy *copy) {
    AUTO(file_view) struct file_view file;
    struct record_reader reader;
    struct sidecar_state state;
    assert_true(file_view_init_open(&file, copy->sidecar.copy, "", &error));
    assert_true(sidecar_reader_init(&reader, &state, "", cursor_over(file.data, file.size), &error));
    if (state.stop_reason == SIDECAR_WRITE_FAILED)
        return (struct period){state.stop_time, UINT64_MAX};
    for (struct sidecar_record record; sidecar_next(&reader, &record, &error) == RECORD_FOUND;)
        if (record.common.id == SIDECAR_GAP)
            return (struct period){record.numbers[0], record.common.timestamp};
    return (struct period){0};
}

static uint64_t space_used(const struct dump_copy *copy) {
    struct stat file;
    assert_int_equal(fstat(copy->dump.original, &file), 0);
    return (uint64_t)file.st_blocks * 512;
}

TEST(only_what_every_reader_has_copied_is_trimmed) {
    AUTO(agent_files) struct agent_files files;
    assert_true(agent_files_init(&files, folder, 0, &error));
    assert_false(agent_files_set_readers(&files, 1 | UINT64_C(1) << SEAT));
    AUTO(dump_copy) struct dump_copy quick, slow;
    start_copy(&quick, &files, 0);
    start_copy(&slow, &files, SEAT);
    for (uint64_t number = 1; number <= 300; number++) {
        append_records(&files, number, 1);
        assert_true(dump_copy_update(&quick));
        if (number % 30 == 0)
            assert_true(dump_copy_update(&slow));
        assert_in_range(space_used(&quick), 0, 5 * MB);
    }
    assert_has_records(&quick, " 1-300");
    assert_has_records(&slow, " 1-300");
    assert_int_equal(find_gap(&slow).until, 0);
    assert_true(agent_files_set_readers(&files, 0));
    append_records(&files, 301, 100);
    assert_in_range(space_used(&quick), 100 * RECORD_SIZE, UINT64_MAX);
}

TEST(a_reader_that_is_left_behind_marks_a_gap_until_new_files_are_complete) {
    AUTO(agent_files) struct agent_files files;
    assert_true(agent_files_init(&files, folder, 0, &error));
    agent_files_set_readers(&files, 1);
    AUTO(dump_copy) struct dump_copy copy, late;
    start_copy(&copy, &files, 0);
    append_records(&files, 1, 3);
    uint64_t before = agent_files_now(&files);
    assert_true(dump_copy_update(&copy));
    uint64_t after = agent_files_now(&files);
    append_records(&files, 4, 1);
    assert_true(mirror_update(&copy.dump, copy.dump.size + 77)); /* as if it came in the middle of a write */
    append_records(&files, 5, 200);
    assert_in_range(space_used(&copy), 0, 6 * MB);
    assert_true(dump_copy_update(&copy));
    assert_true(dump_copy_is_behind(&copy));
    assert_in_range(find_gap(&copy).from, before, after);
    start_copy(&late, &files, 1);

    assert_true(agent_files_renew(&files));
    append_records(&files, 1000, 2);
    follow(&copy, &files);
    assert_int_equal(find_gap(&copy).until, UINT64_MAX);
    uint64_t complete = agent_files_now(&files);
    assert_true(dump_copy_end_gap(&copy));
    assert_in_range(find_gap(&copy).from, before, after);
    assert_in_range(find_gap(&copy).until, complete, agent_files_now(&files));
    assert_has_records(&copy, " 1-3 1000-1001");
    follow(&late, &files);
    assert_has_records(&late, " 1000-1001");
    assert_int_equal(find_gap(&late).until, 0);
}

TEST(files_that_came_and_went_unseen_are_a_gap) {
    AUTO(agent_files) struct agent_files files;
    assert_true(agent_files_init(&files, folder, 0, &error));
    AUTO(dump_copy) struct dump_copy copy;
    start_copy(&copy, &files, 0);
    assert_true(agent_files_renew(&files));
    follow(&copy, &files);
    assert_int_equal(find_gap(&copy).until, 0);
    assert_true(agent_files_renew(&files));
    uint64_t unseen = agent_files_now(&files);
    assert_true(agent_files_renew(&files));
    follow(&copy, &files);
    assert_int_equal(find_gap(&copy).until, UINT64_MAX);
    assert_in_range(find_gap(&copy).from, 1, unseen);
}

TEST(the_agent_waits_only_once_for_a_reader_that_has_stopped) {
    AUTO(agent_files) struct agent_files files;
    assert_true(agent_files_init(&files, folder, 0, &error));
    agent_files_set_readers(&files, 1);
    AUTO(dump_copy) struct dump_copy copy;
    start_copy(&copy, &files, 0);
    append_records(&files, 1, 40);
    assert_false(dump_copy_has_trimmed_originals(&copy));
    agent_files_await_readers(&files);
    assert_in_range(space_used(&copy), 0, MB);
    append_records(&files, 41, 40);
    assert_in_range(space_used(&copy), 0, 2 * MB); /* it no longer holds anything back */
}

TEST(a_stripped_library_keeps_its_segments_and_a_cut_one_is_copied_whole) {
    AUTO(buffer) struct buffer original = {0}, stripped = {0};
    assert_true(file_read("/proc/self/exe", &original, &error));
    elf_strip_debug(&stripped, cursor_over(original.data, original.size));
    assert_in_range(stripped.size, sizeof(Elf64_Ehdr), original.size - 1);
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)stripped.data;
    const Elf64_Phdr *segments = (const Elf64_Phdr *)(stripped.data + header->e_phoff);
    for (size_t i = 0; i < header->e_phnum; i++)
        if (segments[i].p_offset)
            assert_memory_equal(stripped.data + segments[i].p_offset, original.data + segments[i].p_offset,
                                segments[i].p_filesz);
    buffer_clear(&stripped);
    elf_strip_debug(&stripped, cursor_over(original.data, original.size / 2));
    assert_int_equal(stripped.size, original.size / 2);
}

#define IN_FOLDER(test) cmocka_unit_test_setup_teardown(test, make_folder, remove_folder)

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_FOLDER(the_tightest_ancestor_of_a_version_2_group_counts_and_its_page_cache_does_not),
        IN_FOLDER(a_version_1_group_is_found_where_a_container_has_mounted_it),
        IN_FOLDER(only_what_every_reader_has_copied_is_trimmed),
        IN_FOLDER(a_reader_that_is_left_behind_marks_a_gap_until_new_files_are_complete),
        IN_FOLDER(files_that_came_and_went_unseen_are_a_gap),
        IN_FOLDER(the_agent_waits_only_once_for_a_reader_that_has_stopped),
        cmocka_unit_test(a_stripped_library_keeps_its_segments_and_a_cut_one_is_copied_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
