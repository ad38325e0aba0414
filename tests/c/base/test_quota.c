/* A container's quotas, read from folders laid out as Linux's control groups are. */
#include "base/quota.h"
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

typedef struct {
    size_t quota;
    File files[MOST_FILES];
} Case;

static const Case cpu_cases[] = {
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

static const Case memory_cases[] = {
    {SIZE_MAX, {{"groups", "0::/\n"}, {"memory.max", "max\n"}, {"cpu.max", "2 1"}}},
    {1 << 30,
     {{"groups", "0::/a\n"}, {"memory.max", "1073741824\n"}, {"a", NULL}, {"a/memory.max", "max"}}},
    {4096,
     {{"groups", "5:memory:/\n4:cpu:/x\n"},
      {"memory", NULL},
      {"memory/memory.limit_in_bytes", "4096\n"}}},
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

static size_t quota_among(const File *files, size_t (*find)(ControlGroups)) {
    char root[] = "/tmp/taut-test-XXXXXX";
    char paths[MOST_FILES + 1][PATH_ROOM];
    assert_non_null(mkdtemp(root));
    size_t count = 0;
    for (; count < MOST_FILES && files[count].name; count++) {
        print_to(paths[count], PATH_ROOM, "%s/%s", root, files[count].name);
        create(paths[count], files[count].text);
    }
    print_to(paths[count], PATH_ROOM, "%s/groups", root);
    size_t quota = find((ControlGroups){paths[count], root});
    while (count-- > 0)
        assert_int_equal(remove(paths[count]), 0);
    assert_int_equal(remove(root), 0);
    return quota;
}

static void the_quota_is_the_least_of_the_process_s_groups(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT_OF(cpu_cases); i++)
        assert_int_equal(quota_among(cpu_cases[i].files, cpu_quota), cpu_cases[i].quota);
    for (size_t i = 0; i < COUNT_OF(memory_cases); i++)
        assert_int_equal(quota_among(memory_cases[i].files, memory_quota), memory_cases[i].quota);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_quota_is_the_least_of_the_process_s_groups),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
