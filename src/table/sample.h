/* What the first cells of a column of text look like, and the type and convention that follow.
 * Files and frames share these rules. */
#pragma once

#include "table/quantity.h"
#include "table/roles.h"
#include "table/written_date.h"

enum { MOST_UNITS = 6 };

typedef struct {
    int count;
    int kinds; /* of unit; more than MOST_UNITS if they were too many to tell apart */
    char units[MOST_UNITS][UNIT_CAPACITY];
    int magnitudes, attached, code_like, priced; /* 5K, 5kg, 5C, $5K */
    bool fractions;
} QuantityTally;

typedef struct {
    int count, seasons;
    int styles[DATE_STYLES];
    uint32_t firsts, lasts; /* a bit for each WrittenDate.first and .last */
    bool short_years[100], has_short_years;

    /* To tell whether ISO dates have day and month swapped: how many could have, and the distance
     * from each date to the next, as they stand and swapped. */
    int swappable;
    double latest[2], distance[2];
} DateTally;

typedef struct {
    int values; /* cells that are not missing */
    int evidence[UNCLEAR_COMMA + 1];
    int numbers, bounds, placeholders;
    unsigned shown;
    int percentages, amounts; /* among the numbers other than 0 */
    NumberSymbol currency, separator;
    NumberTally tally;
    int durations;
    const char *clock_unit; /* of the first */
    bool odd_durations;     /* which are not the slots of a timetable */
    QuantityTally *quantities;
    DateTally *dates;

    int distinct, words; /* the latter are the distinct cells that are not numbers */
    uint32_t *hashes;    /* of those: an open-addressed set */

    /* For the source to count. */
    int cells, empty, missing_words, unquoted;
} Sample;

typedef struct {
    const MissingTokens *missing;
    const char *date_format;
    Arena *arena;      /* which remembers a failure to allocate */
    size_t hash_slots; /* a power of two, and more than any sample's distinct cells */
} SampleRules;

/* Adds a trimmed cell that is not missing to a sample that began as zeros. */
void sample_add(Sample *sample, Text text, const SampleRules *rules);

/* The decimal mark that most of them need, or 0. */
static inline char own_mark(const Sample *sample) {
    if (sample->evidence[NEEDS_COMMA] > sample->evidence[NEEDS_POINT])
        return ',';
    return sample->evidence[NEEDS_POINT] ? '.' : '\0';
}

static inline int sample_count_style(const Sample *sample, DateStyle style) {
    return sample->dates ? sample->dates->styles[style] : 0;
}

/* By the cells alone: numbers that stand for dates count as numbers. */
ColumnType sample_type(const Sample *sample);

/* Whether what would be read as a two-digit year may be the day. */
bool sample_has_unclear_years(const Sample *sample);

typedef struct {
    int first, last;
} YearRun;

/* What its two-digit years stand for; zeros if it has none. */
YearRun sample_short_years(const Sample *sample);

/* Whether a spreadsheet took the days up to 12 for months, and left the other dates as text. */
bool sample_has_swapped_dates(const Sample *sample);

/* Sets the type of a column that has its name, its role, and its convention but for the mark, the
 * format and the missing words. */
void sample_decide(const Sample *sample, ColumnInfo *column);
