/* Formulas and conditions as trees. This layer sees no data. */
#pragma once

#include "base/arena.h"
#include "base/dd.h"
#include "formula/span.h"

typedef enum {
    OP_NUMBER,
    OP_STRING,
    OP_COLUMN,
    OP_DOT,

    OP_NEGATE,
    OP_NOT,

    OP_ADD,
    OP_SUBTRACT,
    OP_MULTIPLY,
    OP_DIVIDE,
    OP_POWER,
    OP_INTERACT, /* a:b */
    OP_LESS,
    OP_LESS_EQUAL,
    OP_GREATER,
    OP_GREATER_EQUAL,
    OP_EQUAL,
    OP_NOT_EQUAL,
    OP_AND,
    OP_OR,

    /* Functions. The argument is `left`. */
    OP_IDENTITY, /* I(x) */
    OP_LOG,
    OP_LOG1P,
    OP_LOG2,
    OP_LOG10,
    OP_EXP,
    OP_SQRT,
    OP_ABS,
    OP_SIN,
    OP_COS,
    OP_PMIN, /* these three have a second, `right` */
    OP_PMAX,
    OP_FILL,
    OP_LAG, /* these two have a `span`, which `text` spells */
    OP_MOVING_MEAN,
    OP_YEAR,
    OP_DAY,
    OP_WEEK,
    OP_QUARTER,
    OP_MONTH,
    OP_WEEKDAY,
    OP_HOUR,
    OP_POLY,    /* the degree is `number` */
    OP_SPLINE,  /* ns(); its degrees of freedom are `number` */
    OP_FOURIER, /* the count of pairs is `number`; the period is `span` if `text` spells one */
    OP_FACTOR,  /* the reference level, if one is given, is `text` */

    /* Steps that --impute adds to a program. No formula has them. */
    OP_IMPUTE,
    OP_IS_MISSING,
} Operation;

typedef struct Expression {
    Operation operation;
    struct Expression *left, *right; /* a unary operation has only `left` */
    Dd number;
    TimeSpan span;
    const char *text; /* a column's name without backticks, or a string without quotes */
    Text source;      /* as it was typed, with any parentheses around it */
    int parentheses;  /* how many pairs */
} Expression;

/* Its value comes from other rows than its own. */
static inline bool looks_back(Operation operation) {
    return operation == OP_LAG || operation == OP_MOVING_MEAN;
}

/* Parses --where's language: arithmetic, comparisons, &, | and !. Messages call it `subject`. */
taut_status expression_parse(Arena *arena, const char *subject, const char *text,
                             Expression **expression, taut_error *error);

/* The same for something whose values are to be levels. Of factor(x), it gives x. */
taut_status expression_parse_factor(Arena *arena, const char *subject, const char *text,
                                    Expression **expression, taut_error *error);

/* The expression as R would print it, which names its coefficient: `I(a * b)`, `log(x)`. A bare
 * column has no backticks, numbers stay as they were typed, and factor() leaves out its reference.
 * NULL if memory runs out. */
const char *expression_label(Arena *arena, const Expression *expression);

/* False for NULL. */
bool expression_uses_a_column(const Expression *expression);

/* Whether its value depends on that column in its own row, and not only through a lag. */
bool expression_needs_now(const Expression *expression, const char *column);

/* Whether it is a number as typed, with or without a sign. */
bool expression_is_number(const Expression *expression);

/* Calls `visit` on each OP_COLUMN node, left to right. It may respell the node's name. */
typedef taut_status ColumnVisitor(void *context, Expression *column, taut_error *error);
taut_status expression_visit_columns(Expression *expression, ColumnVisitor *visit, void *context,
                                     taut_error *error);
