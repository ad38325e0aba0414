/* Things that a user should know about a result. */
#pragma once

#include "base/arena.h"

typedef enum {
    NOTE_ALIASED,
    NOTE_COLLINEAR,
    NOTE_DROPPED_ROWS,
    NOTE_IMPUTED,
    NOTE_LEFT_OUT,
    NOTE_UNSEEN_LEVEL,
    NOTE_SIMILAR_LEVELS,
    NOTE_NA_LEVEL,
    NOTE_TOTALS_ROW,
    NOTE_SKIPPED_LINES,
    NOTE_NOT_UNIQUE,
    NOTE_NO_STD_ERRORS,
    NOTE_OVERFIT,
    NOTE_DRIFT,
    NOTE_HIDDEN_TIME,
    NOTE_LEAK,
    NOTE_NO_SKILL,
    NOTE_POOR_COVERAGE,
    NOTE_FEW_ROWS,
    NOTE_BIASED,
    NOTE_EXTRAPOLATION,
    NOTE_SENTINEL,
    NOTE_FEW_CLUSTERS,
    NOTE_NO_TEST,
    NOTE_AUTOCORRELATED,
    NOTE_NAIVE_WINS,
    NOTE_HIDDEN_ROWS,
    NOTE_CODE_AS_NUMBER,
    NOTE_MISSING_SEASONS,
    NOTE_STALE_MODEL,
    NOTE_SHEET,
    NOTE_FILES,
    NOTE_SWAPPED_DATES,
    NOTE_UNFITTED_LEVELS,
    NOTE_TRANSFORMED,
    NOTE_NO_INTERVALS,
    NOTE_KNOWN_LAGS,
    NOTE_BROKEN_LAGS,
    NOTE_SINGLETONS,
} NoteCode;

typedef struct {
    Arena *arena;
    taut_note *items;
    size_t count, capacity;
} Notes;

/* Adds a note unless the same one is there. A failure to allocate stays with the arena. */
void notes_add(Notes *notes, NoteCode code, const char *format, ...) PRINTF_LIKE(3);

/* Adds those of `from` that have the code. */
void notes_copy(Notes *notes, const Notes *from, NoteCode code);
