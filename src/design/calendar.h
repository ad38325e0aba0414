/* The parts of a date that formulas can ask for. */
#pragma once

#include "formula/expression.h"

/* The levels of a part that is a factor, such as month(), whose values count from `first`. */
typedef struct {
    const char *const *labels;
    size_t count;
    int first;
} Calendar;

/* NULL for any other operation. */
const Calendar *calendar_of(Operation operation);

/* The value of the level called `label`. */
taut_status calendar_value(const Calendar *calendar, const char *label, Dd *value,
                           taut_error *error);

static inline bool is_date_part(Operation operation) {
    return operation == OP_YEAR || operation == OP_DAY || calendar_of(operation);
}

/* One thread's cache: tables hold the same days over and over, and working out a date is slow. */
typedef struct KnownDay KnownDay;

KnownDay *known_days_new(Arena *arena);

/* A date that is missing or out of range gives NaN. */
void calendar_take_parts(KnownDay *days, Operation operation, const double *seconds, size_t rows,
                         double *out);
