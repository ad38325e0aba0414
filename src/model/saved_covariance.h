/* The part of a saved model that tests, and intervals for the mean, need. */
#pragma once

#include "base/json_writer.h"
#include "model/loader.h"

taut_status covariance_write(JsonWriter *json, const taut_model *model);

/* After the predictor. A model may have none. */
taut_status load_covariance(const Loader *loader);
