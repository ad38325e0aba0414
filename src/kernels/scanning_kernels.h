#pragma once

#include "kernels/scanning_codes.h"
#include "kernels/scanning_dates.h"
#include "kernels/scanning_numbers.h"
#include "kernels/scanning_separators.h"

static const ScanningKernels scanning_kernels = {find_separators, count_lines, convert_numbers,
                                                 convert_dates, find_codes};
