/* Expressions compiled to a list of steps, each of which computes a whole column of a batch. */
#pragma once

#include "design/calendar.h"
#include "table/source.h"

enum { MOST_LAGS = 500 };

/* The step that computes a column. Equal expressions share one. */
typedef size_t Slot;

typedef struct {
    Operation operation;
    size_t left, right; /* slots; but OP_COLUMN takes the numbers of request `left` */
    Dd constant;        /* of OP_NUMBER; or the period of a sine or cosine, if it is not 2 pi */
    /* A comparison of the labels of request `left` with `text` or, if that is NULL, request
     * `right`. */
    bool on_labels;
    const char *text;
} Step;

/* Why a column is wanted, which decides what a missing cell in it means. */
typedef enum {
    USE_CONDITION = 1, /* the condition may hold all the same */
    USE_SPLIT = 2,     /* the target or the key: the row does not even count in a split */
    USE_FIT = 4,       /* the row is dropped */
    USE_OUTPUT = 8,    /* nothing */
    USE_FILLED = 16,   /* fill() stands in for it */
} Use;

typedef struct {
    Arena *arena;
    const Schema *schema;
    size_t trained_columns, variant; /* as in DesignSpec */
    Use use;                         /* of what is being compiled */
    bool in_utc;                     /* likewise: every date's own clock is taken to be UTC */

    ColumnRequest *requests;
    unsigned *uses; /* for each request */
    size_t request_count;
    uint32_t *requests_by_column; /* for each column and way to read it, the request plus 1 */

    const Expression **lags; /* the calls that look back, but for those inside others */
    size_t lag_count;

    Step *steps;
    size_t step_count, step_capacity;

    /* Run with low words in every pass. Differences would otherwise lose digits unnoticed, and a
     * comparison or a level could come out one way in one pass and another way in the next. */
    bool always_precise;
} Program;

taut_status program_init(Program *program, Arena *arena, const Schema *schema, taut_error *error);

size_t program_request(Program *program, size_t column, ColumnForm form);
taut_status program_add(Program *program, Step step, Slot *slot, taut_error *error);

/* A number column's values, or a date column's seconds. */
taut_status program_load(Program *program, size_t column, Slot *slot, taut_error *error);

/* A batch has no other rows to look at, so a lag or a moving mean is a column of the source. */
taut_status program_load_lag(Program *program, const Expression *call, Slot *slot,
                             taut_error *error);

/* A date column's seconds on its own clock: a sale at 00:30+02:00 belongs to that day. */
taut_status program_load_local(Program *program, size_t column, Slot *slot, taut_error *error);

/* ---- compile.c ------------------------------------------------------------------------------ */

/* A number for each row. Dates count days. */
taut_status program_compile(Program *program, const Expression *expression, Slot *slot,
                            taut_error *error);

/* One of fourier()'s columns: the sine and then the cosine of each harmonic. */
taut_status program_compile_wave(Program *program, const Expression *fourier, size_t index,
                                 Slot *slot, taut_error *error);

/* A number that is to be compared, or made a level. */
taut_status program_compile_exactly(Program *program, const Expression *expression, Slot *slot,
                                    taut_error *error);
