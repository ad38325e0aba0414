/* What the first values of each column look like. */
#pragma once

#include "csv/csv.h"

typedef struct {
    int values; /* cells that are not missing */
    int evidence[UNCLEAR_COMMA + 1];
    int styles[DATE_STYLES];
    int numbers, dates, seasons;
    unsigned shown;
    int percentages, amounts; /* among the numbers other than 0 */
    NumberSymbol currency, separator;
    uint32_t firsts, lasts; /* a bit for each WrittenDate.first and .last */

    int distinct;
    uint32_t *hashes; /* of the distinct words: an open-addressed set */
    int unquoted;

    uint64_t unit;    /* the hash of the first one */
    int measurements; /* with that unit */
    bool fractions;
} Sample;

/* The decimal mark that most of them need, or 0. */
static inline char own_mark(const Sample *sample) {
    if (sample->evidence[NEEDS_COMMA] > sample->evidence[NEEDS_POINT])
        return ',';
    return sample->evidence[NEEDS_POINT] ? '.' : '\0';
}

/* Fills a zeroed sample for each column. */
taut_status csv_take_samples(const CsvSource *csv, Sample *samples, Arena *scratch,
                             taut_error *error);
