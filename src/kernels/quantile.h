#pragma once

#include <stddef.h>

typedef struct {
    size_t lanes;
} QuantileKernels;
