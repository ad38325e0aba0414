/* The options of a penalty, and what a model reports and saves of one. */
#pragma once

#include "base/json_writer.h"
#include "model/model.h"

/* Replaces the settings' loss by one for each penalty that the options list, and refuses the
 * options that cannot go with them. */
taut_status penalties_parse(const taut_options *options, Settings *settings, taut_error *error);

/* Whether any of the job's fits tunes its penalty. */
bool settings_tune(const Settings *settings);

/* The key that divides the tuning folds, in a job that has no split to give one. */
KeySpec tuning_key(const Job *job);

/* It does nothing if the model has no penalty. Only a result has the path. */
void penalty_write(JsonWriter *json, const taut_model *model, bool with_path);
