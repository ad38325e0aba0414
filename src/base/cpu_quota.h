/* A container's limit on CPU time. More threads than that are throttled, and finish later. */
#pragma once

#include <stddef.h>

/* The CPUs that Linux's control groups allow, rounded up, or SIZE_MAX. `membership` is the file
 * that lists the process's groups, and `root` is where they are mounted. */
size_t cpu_quota(const char *membership, const char *root);
