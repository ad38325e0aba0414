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
    /* Of OP_IMPUTE, its place in Program.imputed. Of OP_SPLINE, its place in Program.splines; a
     * spline's columns are consecutive steps, each with its number as `constant`. */
    size_t index;
} Step;

static inline bool step_reads_cells(const Step *step) {
    return step->operation == OP_COLUMN || step->on_labels;
}

static inline bool step_has_two_operands(const Step *step) {
    Operation operation = step->operation;
    return (operation >= OP_ADD && operation <= OP_OR) || operation == OP_PMIN ||
           operation == OP_PMAX || operation == OP_FILL;
}

typedef struct {
    const char *label;
    Slot slot;
    bool is_indicator; /* x[missing] */
} Value;

/* ns(x, DF) */
typedef struct {
    const char *label;
    Value argument; /* before it is imputed */
    size_t df;
    size_t first_knot; /* of its df + 1, among all the program's */
} Spline;

/* Why a column is requested, which decides what a missing cell in it means. */
typedef enum {
    USE_CONDITION = 1, /* the condition may hold all the same */
    USE_SPLIT = 2,     /* the target or the key: the row does not even count in a split */
    USE_FIT = 4,       /* the row is dropped */
    USE_OUTPUT = 8,    /* nothing */
    USE_FILLED = 16,   /* fill() stands in for it */
    USE_IMPUTED = 32,  /* a mean or a level does */
} Use;

typedef struct {
    Arena *arena;
    const Schema *schema;
    size_t trained_columns, variant; /* as in DesignSpec */
    Use use;                         /* of what is being compiled */
    bool in_fill; /* likewise: it is fill()'s first argument, so its cells are USE_FILLED */
    bool in_utc;  /* likewise: every date's own clock is taken to be UTC */

    ColumnRequest *requests;
    unsigned *uses; /* for each request */
    size_t request_count;
    uint32_t *requests_by_column; /* for each column and way to read it, the request plus 1 */

    const Expression **lags; /* the calls that look back, but for those inside others */
    size_t lag_count;

    Step *steps;
    size_t step_count, step_capacity;

    /* The steps that depend on what a fit has learnt: see learnt.h. */
    Value *imputed; /* the numbers that are filled in, with their gaps still in them */
    size_t imputed_count, imputed_capacity;
    Spline *splines;
    size_t spline_count, spline_capacity, knot_count;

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

/* A number, with the fit's mean of it wherever a missing cell leaves it unknown. */
taut_status program_impute(Program *program, Value number, Slot *slot, taut_error *error);

/* Fills in a slot for each column of a spline, which is of the number in `argument`. */
taut_status program_add_spline(Program *program, Spline spline, Slot argument, Slot *slots,
                               taut_error *error);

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
