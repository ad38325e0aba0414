/* A design is a formula bound to a table's columns. It says what each row is made of:
 *
 *   values   the numbers: every term without a factor (the dense part), then the target, then the
 *            numeric parts of terms such as x:g
 *   cells    for each grouping (a factor, or several crossed), the level that the row is in
 *
 * A term with a factor is a block: one column for each cell of a grouping, in which a row has a
 * single entry, 1 or a value. Those columns are never built. Nor are contrasts chosen here; a
 * Layout does that once the levels are known. Several formulas can share one design, and so one
 * set of passes. */
#pragma once

#include "design/program.h"
#include "formula/formula.h"

/* Every split is a cut on a key. */
typedef enum {
    KEY_NONE,   /* 0 */
    KEY_TIME,   /* a column's value; seconds for a date */
    KEY_ROW,    /* the row's number, from 0 */
    KEY_RANDOM, /* a hash of the seed and the row's number, in [0, 1) */
    KEY_GROUP,  /* a hash of the seed and a column's label, in [0, 1) */
} KeyKind;

typedef struct {
    KeyKind kind;
    const char *column;
    uint64_t seed;
} KeySpec;

typedef struct {
    const char **items;
    size_t count;
} Names;

/* All that a design is built from. The same spec gives the same design in any process. */
typedef struct {
    Names formulas; /* with the same left side */
    Schema schema;
    Names dot; /* what `.` stands for; if `items` is NULL, design_build decides and fills it in */
    const char *where;
    const char *weights;
    const char *cluster; /* a column to give as Rows.clusters */
    const char *by;      /* a column to give as Rows.categories */
    KeySpec key;
    bool predicting;      /* there is no target, and a row that cannot be computed is no error */
    bool refuse_missing;  /* a missing cell is an error, not a dropped row */
    bool formulas_in_utc; /* their dates' own clocks are ignored, as in a model of format 1 */
} DesignSpec;

enum { NO_INDEX = -1 };

/* Memory and time grow with the square of the columns and of the blocks. */
enum {
    MOST_DESIGN_COLUMNS = 8000,
    MOST_LEVELS = MOST_DESIGN_COLUMNS,
    MOST_BLOCKS = 1000,
    MOST_CATEGORIES = 100000,
};

typedef struct {
    const char *label;
    Slot slot;
    /* A power of two that every pass sees the value multiplied by. It is 1 unless the value's
     * square would leave a double's range. */
    double scale;
} Value;

typedef enum {
    FACTOR_COLUMN,  /* the source gives codes */
    FACTOR_LABELS,  /* the source gives text, so that rows which `where` leaves out add no levels */
    FACTOR_NUMBER,  /* the levels are the values of an expression */
    FACTOR_DATE,    /* the same, labelled as dates */
    FACTOR_CALENDAR /* month, weekday or hour: the codes are in calendar order */
} FactorKind;

typedef struct {
    const char *label;
    FactorKind kind;
    size_t input; /* a want for the first two kinds, otherwise a slot */
    const Calendar *calendar;
    const char *reference;
    bool by_value; /* labels that are numbers sort as numbers */
    Levels *levels;
} Factor;

typedef struct {
    const char *label;
    size_t *factors;
    size_t factor_count;
    /* For one factor, its levels. For several, their labels joined by CELL_SEPARATOR. */
    Levels *cells;
} Grouping;

#define CELL_SEPARATOR "\xff" /* not UTF-8, so in no label */

typedef struct {
    size_t grouping;
    int value; /* the row's entry, or NO_INDEX for 1 */
} Block;

/* A formula's variable: a factor, or one or more numbers (poly has several). */
typedef struct {
    int factor; /* or NO_INDEX */
    size_t width;
    const Slot *slots;
    const char *const *labels;
} BoundVariable;

typedef struct {
    int grouping; /* or NO_INDEX if the term has no factor */
    /* For each combination of the term's numbers, the first varying fastest: a block if the term
     * has a factor, otherwise a dense value. */
    size_t *parts;
    size_t part_count;
} BoundTerm;

typedef struct {
    const char *text;
    Terms terms;
    BoundVariable *variables;
    BoundTerm *bound_terms;
} BoundFormula;

typedef struct {
    DesignSpec spec;
    Program program;
    BoundFormula *formulas;
    bool *mentioned; /* for each column: whether a formula or `weights` names it */

    Value *values;
    size_t dense_count; /* the target is values[dense_count] */
    size_t value_count;
    Factor *factors;
    size_t factor_count;
    Grouping *groupings;
    size_t grouping_count;
    Block *blocks;
    size_t block_count;

    /* Slots, or NO_INDEX. The key's input is a want for KEY_GROUP, unless it is a date. */
    int where, weights, key_input;
    bool key_is_date;
    bool learnt; /* see design_stop_learning */

    /* ColumnRequests, or NO_INDEX. */
    int cluster, by;

    /* The wants and steps that decide whether a row counts in a split (`where`, the target and the
     * key) come first, so that passes which look for cuts can stop there. */
    size_t key_request_count, key_step_count;

    /* Passes need not check that number cells are finite: an earlier one has, or this one's sums
     * will tell. */
    bool numbers_trusted;
} Design;

/* The design lives in `arena`, with its own copy of `spec`. `notes` may be NULL. */
taut_status design_build(Arena *arena, const DesignSpec *spec, Notes *notes, Design **design,
                         taut_error *error);

static inline const Value *design_target(const Design *design) {
    return &design->values[design->dense_count];
}

static inline bool design_needs_row_numbers(const Design *design) {
    return design->spec.key.kind == KEY_ROW || design->spec.key.kind == KEY_RANDOM;
}

/* The design's dictionaries in a fixed order; NULL past the last. */
Levels *design_dictionary(const Design *design, size_t index);

/* From now on rows are only predicted, so no number of new levels is an error. */
void design_stop_learning(Design *design);

/* Gives `design` the scales and the factors' codes of another with the same formulas. */
taut_status design_adopt(Design *design, const Design *fitted, taut_error *error);

/* Carries the spec, the scales and the dictionaries as they stand, with their codes. */
taut_status design_transfer(Wire *wire, Design **design, taut_error *error);
