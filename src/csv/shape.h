/* Tells the number kernel what to expect of a column. */
#pragma once

#include "csv/csv.h"

#define BARE_NUMBERS ((NumberShape){.words = 1, .missing = {"NA", 2}})

void expect_notation(NumberShape *shape, const Notation *notation);

/* A column mostly has one way to say missing, which the kernel can look out for. */
void expect_missing_word(NumberShape *shape, Text word);

/* Converts as the kernel does under the loosest shape, and widens `shape` if many fields need it.
 */
uint64_t shape_convert(NumberShape *shape, const Fields *fields, double *high, double *low);
