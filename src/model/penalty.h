/* The options of a penalty. */
#pragma once

#include "model/model.h"

/* The name of each LambdaRule but LAMBDA_GIVEN, which stands for any other name. */
extern const char *const LAMBDA_RULES[];
LambdaRule lambda_rule_named(const char *name);

/* NULL if there is none of that name. */
const Estimator *penalty_named(Text name);

/* Replaces the settings' loss by one for each penalty that the options list, and refuses the
 * options that cannot go with them. */
taut_status penalties_parse(const taut_options *options, Settings *settings, taut_error *error);

/* Whether any of the job's fits tunes its penalty. */
bool settings_tune(const Settings *settings);

/* The key that divides the tuning folds, in a job that has no split to give one. */
KeySpec tuning_key(const Job *job);
