/* Reading a hypothesis, such as "a = b, 2*c = 1". */
#pragma once

#include "model/model.h"

typedef struct {
    /* Each is its left side less its right: a weight for some of the model's coefficients, at least
     * one, and in the column after them a constant. */
    Sparse rows;
    Text *texts;
} Restrictions;

taut_status restrictions_parse(Arena *arena, const taut_model *model, const char *text,
                               Restrictions *restrictions, taut_error *error);
