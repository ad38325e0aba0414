/* The part of a saved model that prediction intervals need. */
#pragma once

#include "base/json_writer.h"
#include "model/fit.h"

#include <jansson.h>

/* A model of up to so many columns always has it. The entries of its inverse are the most that a
 * wider one may have, which keeps a file under half of what may be loaded. */
enum { WIDEST_SAVED_INTERVALS = 2000 };

/* Whether the fit has intervals, and they are small enough to save. */
bool intervals_can_be_saved(const Fit *fit);

taut_status intervals_write(JsonWriter *json, const Fit *fit);

/* Returns TAUT_BAD_MODEL, without a message, if they are damaged. */
taut_status intervals_read(Arena *arena, const json_t *intervals, Fit *fit, taut_error *error);
