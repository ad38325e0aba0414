/* Finds the first values of each column. */
#pragma once

#include "csv/csv.h"

/* Fills a zeroed sample for each column. */
taut_status csv_take_samples(const CsvSource *csv, Sample *samples, Arena *scratch,
                             taut_error *error);
