/* From a formula's text to its terms, by R's rules. */
#pragma once

#include "base/notes.h"
#include "formula/expression.h"

typedef struct {
    Expression *target;   /* the left side: arithmetic */
    Expression *features; /* the right side, not yet expanded */
    Expression *absorbed; /* what follows |, or NULL */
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
    bool absorbs; /* effects after | take the intercept's place */
    const Expression *target;
    const char *idle_removal; /* a variable that - takes out although nothing put it in, or NULL */
} Terms;

/* Expands the right side, with `.` standing for the columns named in `dot`. */
taut_status formula_expand(Arena *arena, const Formula *formula, const char *const *dot,
                           size_t dot_count, Terms *terms, taut_error *error);

/* The terms after |: each is a factor, or several crossed. */
taut_status formula_expand_absorbed(Arena *arena, const Formula *formula, Terms *terms,
                                    taut_error *error);

/* Two slips that R's notation allows. They are not errors of formula_expand, because saved models
 * must load, and because `fit` has uses for log(x) ~ x.
 *
 * A feature computed from the target's only column makes a held-out error meaningless. */
taut_status terms_refuse_leak(const Terms *terms, taut_error *error);

/* profit ~ revenue - cost is profit ~ revenue. `notes` may be NULL. */
void terms_note_idle_removal(const Terms *terms, Notes *notes);

/* R's coding rule: whether the factor at `position` in term `term` gets a column for every level,
 * rather than dropping its reference. `is_factor` has an entry for each variable. */
bool terms_code_fully(const Terms *terms, const bool *is_factor, size_t term, size_t position);
