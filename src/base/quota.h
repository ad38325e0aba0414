/* A container's limits. More threads than its CPUs are throttled, and finish later. A process that
 * passes its memory is killed. */
#pragma once

#include <stddef.h>

/* Where Linux's control groups are described. */
typedef struct {
    const char *membership; /* the file that lists the process's groups */
    const char *root;       /* where they are mounted */
} ControlGroups;

/* Each is SIZE_MAX if there is no limit. */
size_t cpu_quota(ControlGroups groups);    /* rounded up */
size_t memory_quota(ControlGroups groups); /* in bytes */
