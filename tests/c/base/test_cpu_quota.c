/* A container's CPU quota, read from folders laid out as Linux's control groups are. */
#include "base/cpu_quota.h"
#include "base/sizes.h"
#include "base/text.h"
#include "testing.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { PATH_ROOM = 128, MOST_FILES = 5 };

typedef struct {
    const char *name, *text; /* a folder has no text */
} File;

static const struct {
    size_t cpus;
    File files[MOST_FILES];
} cases[] = {
    {SIZE_MAX, {{"cpu.max", "100000 100000\n"}}},
    {SIZE_MAX, {{"groups", "0::/\n"}}},
    {SIZE_MAX, {{"groups", "0::/\n"}, {"cpu.max", "max 100000\n"}}},
    {SIZE_MAX, {{"groups", "0::/\n"}, {"cpu.max", "100000 0\n"}}},
    {SIZE_MAX, {{"groups", "no colons\n\n"}, {"cpu.max", "100000 100000\n"}}},
    {2, {{"groups", "0::/\n"}, {"cpu.max", "200000 100000\n"}}},
    {3, {{"groups", "0::/"}, {"cpu.max", "200001 100000"}}},
    {1, {{"groups", "0::/\n"}, {"cpu.max", "1000 100000\n"}}},
    /* The strictest group counts, wherever it is, and a container may not see its own path. */
    {2, {{"groups", "0::/a\n"}, {"cpu.max", "8 1"}, {"a", NULL}, {"a/cpu.max", "2 1"}}},
    {3,
     {{"groups", "0::/a/b\n"},
      {"a", NULL},
      {"a/cpu.max", "3 1"},
      {"a/b", NULL},
      {"a/b/cpu.max", "max 1"}}},
    {4, {{"groups", "0::/hidden:from/view\n"}, {"cpu.max", "4 1"}}},
    {SIZE_MAX, {{"groups", "0::/ab\n"}, {"a", NULL}, {"a/cpu.max", "2 1"}}},
    /* Version 1 */
    {2,
     {{"groups", "5:memory:/\n4:cpuacct,cpu:/docker/x\n"},
      {"cpu", NULL},
      {"cpu/cpu.cfs_quota_us", "150000\n"},
      {"cpu/cpu.cfs_period_us", "100000\n"}}},
    {SIZE_MAX,
     {{"groups", "4:cpu:/\n"},
      {"cpu", NULL},
      {"cpu/cpu.cfs_quota_us", "-1\n"},
      {"cpu/cpu.cfs_period_us", "100000\n"}}},
    {SIZE_MAX,
     {{"groups", "4:cpuset:/\n"},
      {"cpu", NULL},
      {"cpu/cpu.cfs_quota_us", "1\n"},
      {"cpu/cpu.cfs_period_us", "1\n"}}},
};

static void create(const char *path, const char *text) {
    if (!text) {
        assert_int_equal(mkdir(path, S_IRWXU), 0);
        return;
    }
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

static size_t quota_among(const File *files) {
    char root[] = "/tmp/taut-test-XXXXXX";
    char paths[MOST_FILES + 1][PATH_ROOM];
    assert_non_null(mkdtemp(root));
    size_t count = 0;
    for (; count < MOST_FILES && files[count].name; count++) {
        print_to(paths[count], PATH_ROOM, "%s/%s", root, files[count].name);
        create(paths[count], files[count].text);
    }
    print_to(paths[count], PATH_ROOM, "%s/groups", root);
    size_t quota = cpu_quota(paths[count], root);
    while (count-- > 0)
        assert_int_equal(remove(paths[count]), 0);
    assert_int_equal(remove(root), 0);
    return quota;
}

static void the_quota_is_the_least_of_the_process_s_groups(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        if (quota_among(cases[i].files) != cases[i].cpus)
            fail_msg("case %zu gives %zu", i, quota_among(cases[i].files));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_quota_is_the_least_of_the_process_s_groups),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
