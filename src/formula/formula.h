/* From a formula's text to its terms, by R's rules. */
#pragma once

#include "formula/expression.h"

typedef struct {
    Expression *target;   /* the left side: arithmetic */
    Expression *features; /* the right side, not yet expanded */
    bool has_dot;
} Formula;

taut_status formula_parse(Arena *arena, const char *text, Formula *formula, taut_error *error);

/* A column or a function call on the right side. */
typedef struct {
    const Expression *expression;
    const char *label;
} Variable;

/* A product of variables. */
typedef struct {
    size_t *variables; /* indices into Terms.variables, ascending */
    size_t count;
} Term;

typedef struct {
    Variable *variables; /* in order of first mention; some may be in no term */
    size_t variable_count;
    Term *terms; /* main effects first, then pairs, and so on */
    size_t count;
    bool intercept;
} Terms;

/* Expands the right side, with `.` standing for the columns named in `dot`. */
taut_status formula_expand(Arena *arena, const Formula *formula, const char *const *dot,
                           size_t dot_count, Terms *terms, taut_error *error);

/* R's coding rule: whether the factor at `position` in term `term` gets a column for every level,
 * rather than dropping its reference. `is_factor` has an entry for each variable. */
bool terms_code_fully(const Terms *terms, const bool *is_factor, size_t term, size_t position);
