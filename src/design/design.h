/* A design is a formula bound to a table's columns. It says what each row is made of:
 *
 *   values   the numbers: every term without a factor (the dense part), then the target, then the
 *            numeric parts of terms such as x:g
 *   cells    for each grouping (a factor, or several crossed), the level that the row is in
 *
 * A term with a factor is a block: one column for each cell of a grouping, in which a row has a
 * single entry, 1 or a value. Those columns are never built. Nor are contrasts chosen here; a
 * Layout does that once the levels are known.
 *
 * A design never changes once it is built. Its dictionaries gain labels, but a code says nothing of
 * which rows had it. Whatever a fit learns from its rows is in that fit's own Layout. */
#pragma once

#include "design/program.h"
#include "formula/formula.h"

/* Every split is a cut on a key. */
typedef enum {
    KEY_NONE,   /* 0 */
    KEY_TIME,   /* a column's value; seconds for a date */
    KEY_CLOCK,  /* a date's seconds on its own clock */
    KEY_ROW,    /* the row's number, from 0 */
    KEY_RANDOM, /* a hash of the seed and the row's number, in [0, 1) */
    KEY_GROUP,  /* a hash of the seed and a column's label, in [0, 1) */
} KeyKind;

typedef struct {
    KeyKind kind;
    const char *column;
    uint64_t seed;
    Dd origin;     /* taken off KEY_TIME, whose integers may have more digits than a double */
    bool optional; /* a row without this KEY_TIME is kept, with the key UNDATED */
} KeySpec;

static const double UNDATED = -1e300;

typedef struct {
    const char **items;
    size_t count;
} Names;

/* All that a design is built from. The same spec gives the same design in any process. */
typedef struct {
    const char *formula;
    Schema schema;
    size_t trained_columns; /* so many of the first have the conventions of a model's own table */
    Names dot; /* what `.` stands for; if `items` is NULL, design_build decides and fills it in */
    const char *where;
    const char *weights;
    const char *time, *series; /* what lags go by: a column, and a list of them */
    size_t variant;            /* as in ColumnRequest */
    const char *cluster;       /* a column, or two between a comma: see clusters.h */
    const char *each;          /* columns, between commas, whose levels to give as Rows.each */
    const char *by;            /* a column or an expression, to give as Rows.categories */
    KeySpec key, second_key;   /* see Subset */
    bool applied;              /* the rows are not fitted, so no number of new levels is an error */
    bool predicting;     /* there is no target, and a row that cannot be computed is no error */
    bool refuse_missing; /* a missing cell is an error, not a dropped row */
    bool impute;         /* a missing cell in a feature is filled in, or is a level */
    Names indicators;    /* the columns that have a term x[missing]: see indicators.h */
    bool clusters_are_times;
    bool formula_in_utc; /* its dates' own clocks are ignored, as in a model of format 1 */
} DesignSpec;

enum { NO_INDEX = -1 };

/* Memory and time grow with the square of the columns and of the blocks. */
enum {
    MOST_DESIGN_COLUMNS = 8000,
    MOST_LEVELS = MOST_DESIGN_COLUMNS,
    MOST_BLOCKS = 1000,
    MOST_CATEGORIES = 100000,
    MOST_EACH_LEVELS = 1 << 20,
};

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
    size_t request; /* of the first two kinds */
    Slot slot;      /* of the others */
    const Calendar *calendar;
    const char *reference;
    Names categories; /* in their order, if the column has one */
    bool by_value;    /* labels that are numbers sort as numbers */
    Levels *levels;
} Factor;

static inline bool factor_is_of_column(const Factor *factor) {
    return factor->kind == FACTOR_COLUMN || factor->kind == FACTOR_LABELS;
}

typedef struct {
    const char *label;
    size_t *factors;
    size_t factor_count;
    /* For one factor, its levels. For several, their labels joined by CELL_SEPARATOR. */
    Levels *cells;
} Grouping;

/* Under --impute, the level of a missing cell. No other label is empty. */
#define MISSING_LABEL ((Text){"", 0})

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
    int input; /* a slot or, for KEY_GROUP of anything but dates, a request */
    bool is_date;
} BoundKey;

/* See each.h. */
typedef struct {
    const char *label; /* "shop" or "shop and aisle" */
    size_t *requests;
    size_t count;   /* 0 without --each */
    Levels *levels; /* as Grouping.cells */
} EachColumns;

typedef struct Design {
    DesignSpec spec;
    const struct Design *sibling; /* whose columns' dictionaries it shares, or NULL */
    Program program;
    Terms terms;
    BoundVariable *variables; /* for each of the terms' variables */
    BoundTerm *bound_terms;
    bool *mentioned; /* for each column: whether the formula, `weights` or `each` names it */

    Value *values;
    size_t dense_count; /* the target is values[dense_count] */
    size_t value_count;
    Factor *factors;
    size_t factor_count;
    Grouping *groupings;
    size_t grouping_count;
    size_t absorbed_count; /* so many more groupings follow those, and have no blocks */
    Block *blocks;
    size_t block_count;
    Value *gaps; /* the columns and lags that imputed numbers are computed from */
    size_t gap_count;

    int where, weights;                /* slots, or NO_INDEX */
    size_t clusters[2], cluster_count; /* requests */
    const Factor *by;                  /* or NULL; it is not among `factors` */
    BoundKey key, second_key;
    EachColumns each;
    size_t time, *series, series_count; /* columns */

    /* The requests and steps that decide whether a row counts in a split (`where`, the target and
     * the keys) come first, so that passes which look for cuts can stop there. */
    size_t key_request_count, key_step_count;
} Design;

/* Where a design is built, and what with. */
typedef struct {
    Arena *arena;
    /* Optional. Designs that share a scan convert a column of levels once if they are siblings. */
    const Design *sibling;
    Notes *notes; /* optional */
} DesignSite;

/* The design has its own copy of `spec`. */
taut_status design_build(DesignSite site, const DesignSpec *spec, const Design **design,
                         taut_error *error);

static inline const Value *design_target(const Design *design) {
    return &design->values[design->dense_count];
}

/* The absorbed ones too. */
static inline size_t design_all_groupings(const Design *design) {
    return design->grouping_count + design->absorbed_count;
}

static inline const Grouping *design_absorbed(const Design *design, size_t index) {
    return &design->groupings[design->grouping_count + index];
}

/* The time and the series are part of a model only where its terms depend on them. */
static inline const char *design_own_time(const Design *design) {
    return design->program.lag_count > 0 ? design->spec.time : NULL;
}

static inline const char *design_own_series(const Design *design) {
    return design->program.lag_count > 0 || design->spec.dot.count > 0 ? design->spec.series : NULL;
}

static inline bool key_is_of_row_numbers(KeySpec key) {
    return key.kind == KEY_ROW || key.kind == KEY_RANDOM;
}

bool design_has_date_column(const Design *design, const char *name);

/* Whether a request is for the weights or the clusters, which cannot be imputed. */
bool design_needs_cell(const Design *design, size_t request);

/* The design's dictionaries in a fixed order; NULL past the last. */
Levels *design_dictionary(const Design *design, size_t index);

/* A design for applying fits of `fitted` to other rows. It has the same formula and codes; `spec`
 * says what else to read, and has the schema. */
taut_status design_apply(Arena *arena, const Design *fitted, DesignSpec spec, const Design **design,
                         taut_error *error);

/* Carries the spec and the dictionaries as they stand, with their codes. */
taut_status design_transfer(Wire *wire, const Design **design, taut_error *error);
