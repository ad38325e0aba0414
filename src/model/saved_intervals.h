/* The part of a saved model that prediction intervals need. */
#pragma once

#include "base/json_writer.h"
#include "model/predictor.h"

#include <jansson.h>

/* A model of up to so many columns always has it. The entries of its inverse are the most that a
 * wider one may have, which keeps a file under half of what may be loaded. */
enum { WIDEST_SAVED_INTERVALS = 2000 };

/* Whether it has intervals, and they are small enough to save. */
bool intervals_can_be_saved(const Predictor *predictor);

taut_status intervals_write(JsonWriter *json, const Predictor *predictor);

/* Returns TAUT_BAD_MODEL, without a message, if they are damaged. */
taut_status intervals_read(Arena *arena, const json_t *intervals, Predictor *predictor,
                           taut_error *error);
