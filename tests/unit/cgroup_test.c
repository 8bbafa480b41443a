/* Finding the folder of a control group among the mounts of a host or a container. */
#include "capture/perf/cgroup.h"

#include "tests/unit/support.h"

#define OTHER "20 1 8:1 / / rw shared:1 - ext4 /dev/sda1 rw\n"
#define UNIFIED(root) OTHER "30 20 0:26 " root " /sys/fs/cgroup ro,nosuid shared:4 - cgroup2 cgroup2 rw\n"
#define SPLIT(root, name) "31 20 0:27 " root " /sys/fs/cgroup/" name " rw - cgroup cgroup rw," name "\n"

static void assert_path(const char *groups, const char *mounts, const char *expected) {
    AUTO_FREE char *path = cgroup_find_path(groups, mounts);
    assert_string_equal(path ? path : "none", expected);
}

TEST(a_group_is_found_below_the_root_of_a_mount) {
    assert_path("0::/system.slice/shop.service\n", UNIFIED("/"), "/sys/fs/cgroup/system.slice/shop.service");
    assert_path("0::/a/b:c,d\n", UNIFIED("/a"), "/sys/fs/cgroup/b:c,d");
    assert_path("0::/ab\n", UNIFIED("/a"), "none");
    assert_path("0::/a\\x2db c\n", UNIFIED("/a\\134x2db\\040c"), "/sys/fs/cgroup");
}

TEST(a_group_outside_our_namespace_is_found_only_in_its_own_containers_mounts) {
    const char *groups = "0::/../../pod7.slice/cri-containerd-9.scope\n";
    assert_path(groups, UNIFIED("/"), "none");
    assert_path(groups, UNIFIED("/.."), "none");
    assert_path(groups, UNIFIED("/../../pod7.slice/cri-containerd-9.scope"), "/sys/fs/cgroup");
}

TEST(the_hierarchy_that_has_the_controller_counts) {
    const char *mounts = UNIFIED("/") SPLIT("/docker/9", "memory") SPLIT("/docker/9", "perf_event");
    assert_path("5:memory:/docker/9\n4:perf_event:/docker/9\n0::/other\n", mounts, "/sys/fs/cgroup/perf_event");
    assert_path("5:memory:/docker/9\n0::/other\n", mounts, "/sys/fs/cgroup/other");
    assert_path("5:memory:/docker/9\n", mounts, "none");
    assert_path("", "", "none");
    assert_path("0::/a\n", " - cgroup2 ", "none");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_group_is_found_below_the_root_of_a_mount),
        cmocka_unit_test(a_group_outside_our_namespace_is_found_only_in_its_own_containers_mounts),
        cmocka_unit_test(the_hierarchy_that_has_the_controller_counts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
