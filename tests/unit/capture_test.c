/* What attaching reads of other processes and programs, and the copying of a file that is being written. */
#include <elf.h>
#include <fcntl.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "base/procfs.h"
#include "capture/jvm/flag_table.h"
#include "capture/jvm/identity.h"
#include "capture/jvm/jattach.h"
#include "capture/sharing/mirror.h"
#include "capture/sharing/renewal.h"
#include "format/agent_request.h"
#include "format/counters.h"
#include "tests/unit/support.h"

static void fill(int fd, const void *data, size_t size, size_t offset) {
    assert_int_equal(pwrite(fd, data, size, (off_t)offset), size);
    assert_int_equal(ftruncate(fd, (off_t)(offset + size)), 0);
}

static long status_in(const char *output) {
    struct jattach_answer answer;
    return jattach_parse(output, &answer) ? jattach_agent_status(&answer) : -2;
}

TEST(each_jattach_and_jdk_gives_the_agents_status) {
    assert_int_equal(status_in("Connected to remote JVM\nResponse code = 0\nreturn code: 0\n\n"), 0);
    assert_int_equal(status_in("Connected to remote JVM\nResponse code = 0\n1002\n\n"), 1002);
    assert_int_equal(status_in("Connected to remote JVM\nJVM response code = 0\nreturn code: 3\n\n"), 3);
    assert_int_equal(status_in("JVM response code = 0\n/a.so was not loaded.\n"), -1);
    assert_int_equal(status_in("JVM response code = -1\n0\n"), -1);
    assert_int_equal(status_in("Response code = Error reading response: Success\n"), -2);
}

TEST(any_output_of_jattach_and_any_maps_are_read_within_their_bounds) {
    static const char *const pieces[] = {"Response code = ", "0", "-",     "\n",
                                         "return code: ",    " ", "/a.so", "1-2 r 0 0 7 "};
    uint64_t seed = 1;
    AUTO(buffer) struct buffer text = {0};
    for (int round = 0; round < 20000; round++) {
        AUTO_FREE char *exact = strdup(random_text(&seed, &text, pieces, ARRAY_LENGTH(pieces), 10));
        if (status_in(exact) >= 0)
            assert_contains(exact, "Response code = ");
        const char *rest = exact;
        for (struct procfs_mapping mapping; procfs_next_mapping(&rest, "/a.so", &mapping);) {
            assert_true(mapping.path >= exact && mapping.path + mapping.path_length <= rest);
            assert_null(memchr(mapping.path, '\n', mapping.path_length));
        }
    }
}

TEST(a_request_comes_back_as_it_was_sent_or_not_at_all) {
    uint64_t seed = 2;
    for (int round = 0; round < 5000; round++) {
        struct agent_request sent = {(enum agent_sender)(1 + random_below(&seed, 3)),
                                     (uint32_t)random_below(&seed, UINT32_MAX), random_below(&seed, UINT64_MAX)};
        AUTO(buffer) struct buffer text = {0};
        agent_request_append(&text, &sent);
        size_t length = text.size;
        buffer_append_text(&text, "quiet");
        struct agent_request read;
        assert_int_equal(agent_request_parse(&read, buffer_text(&text)), length);
        assert_memory_equal(&read, &sent, sizeof sent);
        text.data[random_below(&seed, length)] = random_below(&seed, 2) ? 0 : 'x';
        assert_int_equal(agent_request_parse(&read, buffer_text(&text)), 0);
        assert_int_equal(read.sender, AGENT_SENDER_OTHER);
    }
}

static void append_counter(struct buffer *file, const char *name, const char *value) {
    uint32_t value_offset = 20 + (uint32_t)strlen(name) + 1;
    BUFFER_APPEND(file, uint32_t, value_offset + (uint32_t)strlen(value) + 1, 20, 0, 0, value_offset);
    buffer_append_string(file, name);
    buffer_append_string(file, value);
}

TEST(a_counter_is_found_by_its_name_and_damage_is_survived) {
    AUTO(buffer) struct buffer file = {0};
    BUFFER_APPEND(&file, uint8_t, 0xca, 0xfe, 0xc0, 0xc0);
    BUFFER_APPEND(&file, uint32_t, 0, 0, 0, 0, 0, 32, 2);
    append_counter(&file, "arguments", "wanted");
    append_counter(&file, "wanted", "0100");
    assert_string_equal(counters_find_text(cursor_over(file.data, file.size), "wanted"), "0100");
    assert_null(counters_find_text(cursor_over(file.data, file.size), "want"));
    uint64_t seed = 3;
    for (int round = 0; round < 20000; round++) {
        size_t size;
        AUTO_FREE uint8_t *damaged = random_damage(&seed, &file, &size);
        const char *text = counters_find_text(cursor_over(damaged, size), "wanted");
        if (text)
            assert_true(text + strlen(text) < (const char *)damaged + size);
    }
}

enum { BASE = 4096 };

static uint64_t put(struct buffer *image, const void *data, size_t size) {
    buffer_append(image, data, size);
    return BASE + image->size - size;
}

static uint64_t put_text(struct buffer *image, const char *text) {
    return put(image, text, strlen(text) + 1);
}

#define PUT_WORDS(image, ...) put(image, (uint64_t[]){__VA_ARGS__}, sizeof((uint64_t[]){__VA_ARGS__}))

/* A libjvm.so as it is mapped at BASE, with the flags On and Off, and the string flags Path and NoPath. */
static void build_library(struct buffer *image) {
    put(image, &(Elf64_Ehdr){.e_ident = ELFMAG "\2", .e_phoff = sizeof(Elf64_Ehdr), .e_phnum = 1}, sizeof(Elf64_Ehdr));
    put(image, &(Elf64_Phdr){0}, sizeof(Elf64_Phdr));
    uint64_t values = put(image, "\1", 2), type = put_text(image, "JVMFlag");
    uint64_t strings = PUT_WORDS(image, 0x7f0000001000, 0);
    uint64_t flags = PUT_WORDS(image, values, put_text(image, "On"), values + 1, put_text(image, "Off"), strings,
                               put_text(image, "Path"), strings + 8, put_text(image, "NoPath"));
    uint64_t statics = PUT_WORDS(image, flags, 4);
    uint64_t fields =
        PUT_WORDS(image, type, put_text(image, "flags"), 1, statics, type, put_text(image, "numFlags"), 1, statics + 8,
                  type, put_text(image, "_name"), 0, 8, type, put_text(image, "_addr"), 0, 0, 0);
    const struct {
        const char *name;
        uint64_t value;
    } exports[] = {
        {"gHotSpotVMStructs", fields},
        {"gHotSpotVMStructEntryArrayStride", 32},
        {"gHotSpotVMStructEntryFieldNameOffset", 8},
        {"gHotSpotVMStructEntryIsStaticOffset", 16},
        {"gHotSpotVMStructEntryOffsetOffset", 24},
        {"gHotSpotVMStructEntryAddressOffset", 24},
        {"gHotSpotVMTypes", PUT_WORDS(image, type, 16, 0)},
        {"gHotSpotVMTypeEntryArrayStride", 16},
        {"gHotSpotVMTypeEntrySizeOffset", 8},
    };
    Elf64_Sym symbols[ARRAY_LENGTH(exports)];
    for (size_t i = 0; i < ARRAY_LENGTH(exports); i++) {
        symbols[i] = (Elf64_Sym){.st_name = (uint32_t)(put_text(image, exports[i].name) - BASE)};
        symbols[i].st_value = PUT_WORDS(image, exports[i].value) - BASE;
    }
    uint64_t table = put(image, symbols, sizeof symbols), hash = put(image, (uint32_t[]){0, ARRAY_LENGTH(symbols)}, 8);
    uint64_t dynamic = PUT_WORDS(image, DT_SYMTAB, table, DT_STRTAB, BASE, DT_HASH, hash - BASE, DT_NULL, 0);
    buffer_patch(image, sizeof(Elf64_Ehdr), &(Elf64_Phdr){.p_type = PT_DYNAMIC, .p_vaddr = dynamic - BASE},
                 sizeof(Elf64_Phdr));
}

TEST(flags_are_read_from_memory_and_damage_is_survived) {
    AUTO(buffer) struct buffer image = {0};
    build_library(&image);
    AUTO_CLOSE int memory = memfd_create("memory", 0);
    fill(memory, image.data, image.size, BASE);
    assert_int_equal(flag_table_read(memory, BASE, "On"), FLAG_ON);
    assert_int_equal(flag_table_read(memory, BASE, "Off"), FLAG_OFF);
    assert_int_equal(flag_table_read(memory, BASE, "Of"), FLAG_UNKNOWN);
    assert_int_equal(flag_table_read_string(memory, BASE, "Path"), FLAG_ON);
    assert_int_equal(flag_table_read_string(memory, BASE, "NoPath"), FLAG_OFF);
    uint64_t seed = 4;
    for (int round = 0; round < 1000; round++) {
        size_t size;
        AUTO_FREE uint8_t *damaged = random_damage(&seed, &image, &size);
        fill(memory, damaged, size, BASE);
        assert_int_equal(flag_table_read(memory, BASE, "Absent"), FLAG_UNKNOWN);
    }
}

TEST(a_mirror_follows_appends_and_writes_that_are_taken_back) {
    enum { LARGEST_WRITE = 400000, ROUNDS = 40 };
    AUTO(mirror) struct mirror mirror = {.original = memfd_create("original", 0), .copy = memfd_create("copy", 0)};
    AUTO_FREE uint8_t *wanted = malloc(LARGEST_WRITE * ROUNDS);
    AUTO_FREE uint8_t *found = malloc(LARGEST_WRITE * ROUNDS + 1);
    uint64_t seed = 5;
    size_t size = 0, last_start = 0;
    for (int round = 0; round < ROUNDS; round++) {
        size_t start = random_below(&seed, 2) ? size : last_start;
        size = start + random_below(&seed, random_below(&seed, 2) ? LARGEST_WRITE : 100);
        memset(wanted + start, round + 1, size - start);
        fill(mirror.original, wanted + start, size - start, start);
        last_start = start;
        assert_true(mirror_update(&mirror, size));
        assert_int_equal(pread(mirror.copy, found, size + 1, 0), size);
        assert_int_equal(memcmp(found, wanted, size), 0);
    }
}

static void assert_holds(int fd, const char *text) {
    char found[64] = "";
    assert_int_equal(pread(fd, found, sizeof found - 1, 0), strlen(text));
    assert_string_equal(found, text);
}

static int file_with(const char *text) {
    int fd = memfd_create("file", 0);
    fill(fd, (const uint8_t *)text, strlen(text), 0);
    return fd;
}

TEST(a_mirror_appends_a_renewed_file_without_its_header_until_it_forgets_the_old) {
    AUTO(mirror) struct mirror mirror = MIRROR_OF(file_with("headold"), 4);
    mirror.copy = file_with("HEAD");
    assert_true(mirror_update(&mirror, 7));
    mirror_follow(&mirror, file_with("headnew,torn"));
    assert_true(mirror_update(&mirror, 12));
    assert_holds(mirror.copy, "HEADoldnew,torn");
    fill(mirror.original, (const uint8_t *)"er", 2, 7);
    assert_true(mirror_update(&mirror, 9));
    assert_holds(mirror.copy, "HEADoldnewer");
    mirror_follow(&mirror, file_with("Headthird"));
    assert_true(mirror_update(&mirror, 7));
    assert_holds(mirror.copy, "HEADoldnewerthi");
    AUTO(buffer) struct buffer inserted = {0};
    buffer_append_text(&inserted, "+");
    int moved = file_with("");
    assert_true(mirror_fill(&mirror, moved, &inserted, mirror_present_start(&mirror)));
    mirror_adopt(&mirror, moved, &inserted, mirror_present_start(&mirror));
    assert_true(mirror_update(&mirror, 9));
    assert_holds(mirror.copy, "HEAD+third");
}

#define ID "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
#define POD "3f1c0a52-7b1e-4c59-9d0a-5e2f8a6b4c11"

TEST(a_container_and_its_pod_are_known_by_their_control_group) {
    static const char *const cases[][3] = {
        {"0::/system.slice/docker-" ID ".scope\n", ID, ""},
        {"4:cpu:/docker/" ID "\n0::/\n", ID, ""},
        {"0::/machine.slice/libpod-" ID ".scope/container\n", ID, ""},
        {"0::/kubepods/burstable/pod" POD "/" ID "\n", ID, POD},
        {"0::/../../kubepods-pod3f1c0a52_7b1e_4c59_9d0a_5e2f8a6b4c11.slice/cri-containerd-" ID ".scope\n", ID, POD},
        {"0::/user.slice/user-1000.slice/session-3.scope\n", "", ""},
        {"0::/" ID "0/pod" POD "0", "", ""},
        {"", "", ""},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        struct identity identity = {0};
        identity_read_groups(&identity, cases[i][0]);
        assert_string_equal(identity.container, cases[i][1]);
        assert_string_equal(identity.pod, cases[i][2]);
    }
    uint64_t seed = 17;
    for (int round = 0; round < 2000; round++) {
        AUTO_FREE char *damaged = strdup(cases[4][0]);
        damaged[random_below(&seed, strlen(damaged))] = (char)random_below(&seed, 128);
        struct identity identity = {0};
        identity_read_groups(&identity, damaged);
        assert_true(!*identity.container || (strlen(identity.container) == 64 && strstr(damaged, identity.container)));
        assert_true(!*identity.pod || strlen(identity.pod) == 36);
    }
}

TEST(files_are_renewed_at_four_times_their_size_and_after_ten_minutes_at_twice) {
    struct renewal renewal = {.least_size = 10 << 20, .least_time = 50 * SECOND};
    assert_int_equal(renewal_due_size(&renewal, 649 * SECOND), 41 << 20);
    assert_int_equal(renewal_due_size(&renewal, 650 * SECOND), 21 << 20);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(files_are_renewed_at_four_times_their_size_and_after_ten_minutes_at_twice),
        cmocka_unit_test(each_jattach_and_jdk_gives_the_agents_status),
        cmocka_unit_test(any_output_of_jattach_and_any_maps_are_read_within_their_bounds),
        cmocka_unit_test(a_request_comes_back_as_it_was_sent_or_not_at_all),
        cmocka_unit_test(a_counter_is_found_by_its_name_and_damage_is_survived),
        cmocka_unit_test(flags_are_read_from_memory_and_damage_is_survived),
        cmocka_unit_test(a_mirror_follows_appends_and_writes_that_are_taken_back),
        cmocka_unit_test(a_mirror_appends_a_renewed_file_without_its_header_until_it_forgets_the_old),
        cmocka_unit_test(a_container_and_its_pod_are_known_by_their_control_group),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
