/* The folds that tune a penalty. They divide one fit's own rows, by cuts on the key of the job's
 * split, so they are of its kind. The rows between two cuts are a segment. */
#pragma once

#include "model/job.h"
#include "scan/kept_rows.h"

/* A backtest has a cut before each window, and another before the window's gap. */
enum { TUNING_FOLDS = 10, MOST_SEGMENTS = 2 * TUNING_FOLDS + 1 };

typedef uint32_t SegmentSet; /* a bit for each */

static inline bool set_has(SegmentSet set, size_t segment) {
    return set >> segment & 1;
}

/* A zeroed one has no folds, and one segment. */
typedef struct {
    size_t cut_count;
    double cuts[MOST_SEGMENTS - 1]; /* the least key of each segment but the first */
    size_t count;
    SegmentSet train[TUNING_FOLDS], test[TUNING_FOLDS];
} TuningFolds;

static inline size_t segment_of(const TuningFolds *folds, double key) {
    size_t segment = 0;
    for (size_t i = 0; i < folds->cut_count; i++)
        segment += folds->cuts[i] <= key;
    return segment;
}

/* For each of a group's fits. Finding the cuts may take scans of the keys. */
taut_status folds_of_group(Job *job, const FitGroup *group, TuningFolds *folds);

/* The same for rows in memory. */
taut_status folds_of_rows(Arena *arena, const Job *job, const Design *design, RowList rows,
                          TuningFolds *folds, taut_error *error);
