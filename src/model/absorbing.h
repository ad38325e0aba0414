/* The options that can go with absorbed effects, and what a model saves of them. */
#pragma once

#include "base/json_writer.h"
#include "model/model.h"

/* If the design has absorbed effects, has the loss use the estimator for them, or refuses. */
taut_status loss_suit_design(const Job *job, const Design *design, Loss *loss);

/* A few long lists, since a million objects would take gigabytes to read. Nothing without any. */
taut_status effects_write(JsonWriter *json, const taut_model *model);
