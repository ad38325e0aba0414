#include "base/quota.h"

#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>

enum { LONGEST_PATH = 1024 };

typedef struct {
    const char *name;
    size_t (*quota_in)(const char *folder, bool version_2);
} Controller;

/* The first two numbers in a file. Whatever is absent, or a word such as "max", is 0. */
static void read_numbers(const char *folder, const char *name, long numbers[2]) {
    char text[LONGEST_PATH + 32];
    print_to(text, sizeof text, "%s/%s", folder, name);
    FILE *file = fopen(text, "re");
    char *rest = file ? fgets(text, sizeof text, file) : NULL;
    for (size_t i = 0; i < 2; i++)
        numbers[i] = rest ? strtol(rest, &rest, 10) : 0;
    if (file)
        (void)fclose(file);
}

/* Version 2 has the quota and its period in one file, and version 1 in two. */
static size_t cpus_in(const char *folder, bool version_2) {
    long numbers[3];
    read_numbers(folder, version_2 ? "cpu.max" : "cpu.cfs_quota_us", numbers);
    if (!version_2)
        read_numbers(folder, "cpu.cfs_period_us", numbers + 1);
    return numbers[0] > 0 && numbers[1] > 0 ? (size_t)((numbers[0] - 1) / numbers[1] + 1)
                                            : SIZE_MAX;
}

static size_t memory_in(const char *folder, bool version_2) {
    long numbers[2];
    read_numbers(folder, version_2 ? "memory.max" : "memory.limit_in_bytes", numbers);
    return numbers[0] > 0 ? (size_t)numbers[0] : SIZE_MAX;
}

/* A line is "NUMBER:CONTROLLERS:PATH". Each group from the process's own to the root can limit. */
static size_t quota_of_group(const char *line, const char *root, Controller controller) {
    Text path = {line, strcspn(line, "\n")};
    Text controllers;
    for (size_t field = 0; field < 2; field++)
        if (!text_split(&path, ':', &controllers))
            return SIZE_MAX;
    bool version_2 = controllers.length == 0;
    bool governs = version_2;
    for (Text name; !governs && text_split(&controllers, ',', &name);)
        governs = text_equal(name, text_of(controller.name));
    size_t least = SIZE_MAX;
    for (size_t end = path.length + 1; governs && end-- > 0;) {
        if (end < path.length && path.bytes[end] != '/')
            continue;
        char folder[LONGEST_PATH];
        print_to(folder, sizeof folder, "%s/%s%.*s", root, version_2 ? "." : controller.name,
                 (int)end, path.bytes);
        least = size_min(least, controller.quota_in(folder, version_2));
    }
    return least;
}

static size_t least_quota(ControlGroups groups, Controller controller) {
    FILE *file = fopen(groups.membership, "re");
    if (!file)
        return SIZE_MAX;
    size_t least = SIZE_MAX;
    for (char line[LONGEST_PATH]; fgets(line, sizeof line, file);)
        least = size_min(least, quota_of_group(line, groups.root, controller));
    (void)fclose(file);
    return least;
}

size_t cpu_quota(ControlGroups groups) {
    return least_quota(groups, (Controller){"cpu", cpus_in});
}

size_t memory_quota(ControlGroups groups) {
    return least_quota(groups, (Controller){"memory", memory_in});
}
